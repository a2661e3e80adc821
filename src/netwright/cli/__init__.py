"""The `netwright` command. Each command imports JAX only when it runs, so `--help` is instant."""

import os
import sys
import warnings
from collections.abc import Sequence

from cyclopts import App, Parameter

from netwright import DivergenceError, HostError, ReadingWarning, __version__
from netwright.cli import commands, hosts, lab
from netwright.cli.terminal import note

app = App(
    name="netwright",
    help="Train a good neural network on your own data.",
    version=__version__,
    default_parameter=Parameter(consume_multiple=True, negative_iterable=()),
    result_action="return_none",
)
fit = App(name="fit", help="Train a model and save it.")
for task, command in commands.FITS.items():
    fit.command(command, name=task)
app.command(fit)
app.command(commands.predict)
app.command(commands.evaluate)
app.command(hosts.join)
app.command(commands.demo)
app.command(lab.lab)


def main(arguments: Sequence[str] | None = None) -> None:
    """Run a command. A user's mistake ends it with a short message and no traceback."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("always", ReadingWarning)  # its counts are part of the result
            warnings.showwarning = lambda message, *_, **__: note(f"Warning: {message}")
            app(arguments)
            sys.stdout.flush()
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except OSError as error:
        note(f"Error: {error.filename}: {error.strerror}." if error.filename else f"Error: {error}")
        sys.exit(1)
    except MemoryError:
        note("Error: There is not enough memory; try less data, or a smaller batch or network.")
        sys.exit(1)
    except (ValueError, DivergenceError, HostError) as error:
        note(f"Error: {error}")
        sys.exit(1)
