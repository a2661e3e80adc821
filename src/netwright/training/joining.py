"""Starting and ending a run on several hosts."""

import atexit
import os
import socket
import sys
from contextlib import suppress
from typing import NoReturn

import jax
from jax.extend.backend import register_backend_factory

from netwright import files
from netwright.options.checks import Range, check_value
from netwright.training import hosts

HEARTBEAT_SECONDS = 30  # of silence, after which JAX ends the other processes


def join_hosts(coordinator: str, n_hosts: int, host_index: int) -> None:
    """Wait for the other processes; from then on, they all train each network together.

    Call it before any fit, and then run the same program on the same data in every process. Each
    ends with the same model, and only host 0 writes files.

    Parameters
    ----------
    coordinator
        Host 0's address and a free port, as in "10.0.0.1:8476". Nobody who connects is
        authenticated, so it should be on a private network.
    n_hosts, host_index
        How many processes there are, and which this is, from 0.
    """
    check_value("n_hosts", n_hosts, Range("a whole number of at least 2", 2, whole=True))
    indices = Range(f"a whole number from 0 to {n_hosts - 1}", 0, n_hosts, whole=True)
    check_value("host_index", host_index, indices)
    own_address = _own_address(coordinator, must_listen=host_index == 0)
    jax.distributed.initialize(
        coordinator,
        int(n_hosts),
        int(host_index),
        cluster_detection_method="deactivate",
        heartbeat_timeout_seconds=HEARTBEAT_SECONDS,
        coordinator_bind_address=coordinator,  # JAX's default is every interface
    )
    atexit.register(_abandon_after_a_traceback)
    _send_gradients_from(own_address)
    hosts.connect(1)
    if host_index:
        files.leave_writing_to_another_process()


def abandon_hosts() -> NoReturn:
    """End this process as failed, at once. JAX would wait for the others, as they wait for it."""
    for stream in (sys.stdout, sys.stderr):
        with suppress(OSError, ValueError):
            stream.flush()
    os._exit(1)


def _abandon_after_a_traceback() -> None:
    if hasattr(sys, "last_value"):
        abandon_hosts()


def _own_address(coordinator: str, *, must_listen: bool) -> str:
    """The address from which this host reaches the coordinator. JAX crashes on a bad one."""
    name, _, port = coordinator.rpartition(":")
    if not (name and port.isdecimal() and 0 < int(port) < 2**16):
        raise ValueError(
            f"coordinator must be an address and a port, as in 10.0.0.1:8476, not {coordinator!r}."
        )
    try:
        family, *_, address = socket.getaddrinfo(name.strip("[]"), port)[0]
        if must_listen:
            socket.create_server(address, family=family).close()
        with socket.socket(family, socket.SOCK_DGRAM) as probe:
            probe.connect(address)  # looks up the route, and sends nothing
            return probe.getsockname()[0]
    except OSError as error:
        failure = "listen at" if must_listen else "reach"
        raise ValueError(f"This host cannot {failure} {coordinator}: {error.strerror}.") from None


def _send_gradients_from(address: str) -> None:
    """Have CPUs listen for each other at `address`, for which JAX has no public setting.

    It would take the one that the host's name stands for: often a public one, or loopback.
    """
    from jax._src import distributed, xla_bridge
    from jaxlib import _jax

    links = _jax.make_gloo_tcp_collectives(distributed.global_state.client, hostname=address)
    register_backend_factory("cpu", lambda: xla_bridge.make_cpu_client(links), fail_quietly=False)
