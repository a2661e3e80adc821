"""`netwright join`, which runs a `fit` command on several hosts."""

import atexit
import io
from contextlib import nullcontext, redirect_stdout
from typing import Annotated

from cyclopts import Parameter

from netwright.cli.terminal import note
lazy from netwright.training.joining import abandon_hosts, join_hosts


def join(
    *command: Annotated[str, Parameter(allow_leading_hyphen=True)],
    coordinator: str,
    n_hosts: int,
    host_index: int,
) -> None:
    """Train one model on several hosts, each with the same fit command and the same data.

    Parameters
    ----------
    command
        The command, such as: fit table churn.csv --target Churn.
    coordinator
        Host 0's address and a free port, such as 10.0.0.1:8476. Nobody who connects is
        authenticated, so it should be on a private network.
    n_hosts
        How many take part.
    host_index
        Which this is, from 0. Host 0 prints the results and writes the files.
    """
    from netwright.cli import app  # which imports this module

    if command[:1] != ("fit",) or len(command) < 3 or {"-h", "--help"} & set(command):
        raise ValueError("Only a fit runs on several hosts: follow the options with `fit ...`.")
    fit, arguments, _ = app.parse_args(command)  # a slip shows before the wait

    note(f"Host {host_index} of {n_hosts} is waiting for the others at {coordinator}.")
    join_hosts(coordinator, n_hosts, host_index)
    try:
        with redirect_stdout(io.StringIO()) if host_index else nullcontext():
            fit(*arguments.args, **arguments.kwargs)
    except BaseException:
        atexit.register(abandon_hosts)  # once the error has been shown
        raise
