"""What the processes of a `jax.distributed` run tell each other; on one host, nothing.

Every host runs the same program on the same data, and so asks the same questions in the same
order. Whatever could differ between them, such as the clock, passes through `exchange`.
"""

import json
import re
import struct
import threading
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from typing import Any

import jax
import numpy as np
from jax.sharding import Mesh, NamedSharding, PartitionSpec

from netwright.errors import HostError
from netwright.training.compiling import round_up

_HEADER = struct.Struct("<IQ")  # the topic's checksum, and the content's length
_SHORT = 64  # bytes that travel with the header


def count() -> int:
    """The processes that train together."""
    return jax.process_count() if jax.distributed.is_initialized() else 1


def is_first() -> bool:
    """Whether this is the process that keeps the files."""
    return count() == 1 or jax.process_index() == 0


def first_devices(per_host: int) -> list[jax.Device]:
    """So many devices of each host, in the order of the hosts."""
    return [device for host in range(count()) for device in jax.local_devices(host)[:per_host]]


def exchange(topic: str, content: bytes) -> list[bytes]:
    """Every host's `content`, in order, once all have come to the same `topic`."""
    if count() == 1:
        return [content]
    if threading.current_thread() is not threading.main_thread():
        raise ValueError("Several hosts fit one model at a time, on the main thread; set n_jobs=1.")
    label = zlib.crc32(topic.encode())
    message = _HEADER.pack(label, len(content)) + content
    messages = _gather(message, _HEADER.size + _SHORT)
    labels, lengths = zip(*map(_HEADER.unpack_from, messages), strict=True)
    if set(labels) != {label}:
        raise HostError(f"The hosts are out of step at {topic}; run the same command on each.")
    if max(lengths) > _SHORT:
        messages = _gather(message, round_up(_HEADER.size + max(lengths)))
    return [text[_HEADER.size :][:n] for text, n in zip(messages, lengths, strict=True)]


def opinions(topic: str, value: Any) -> list[Any]:
    """Every host's `value`, which JSON must be able to hold."""
    if count() == 1:
        return [value]
    return list(map(json.loads, exchange(topic, json.dumps(value).encode())))


def check_alike(identity: Mapping[str, str]) -> None:
    """Raise on every host unless all have this text under each name."""
    first, *others = opinions("the start of training", identity)
    for host, other in enumerate(others, 1):
        if changed := [name for name in first if other.get(name) != first[name]]:
            changed = ["the data"] if "the data" in changed else changed[:4]  # the rest follows
            raise HostError(
                f"Hosts 0 and {host} differ in {', '.join(changed)}. Each needs the same options "
                "and all of the data, and takes its own share of each batch."
            )


def connect(n_devices: int) -> None:
    """Link so many devices of each host now, since a first message waits only 30 s for them."""
    _gather(b"", 1, n_devices)


@contextmanager
def noticing_losses() -> Iterator[None]:
    """Turn the failure of a message between hosts into a `HostError`."""
    try:
        yield
    except (jax.errors.JaxRuntimeError, ValueError) as error:
        if not re.search("(?i)gloo|nccl", str(error)):
            raise
        raise HostError(
            "Another host has stopped, or cannot be reached. With a checkpoint, the same command "
            "on every host goes on from there."
        ) from error


def _gather(message: bytes, size: int, n_devices: int = 1) -> list[bytes]:
    """The first `size` bytes of each host's message."""
    row = np.frombuffer(message[:size].ljust(size), np.uint8)
    with noticing_losses():
        return list(map(bytes, np.asarray(_gatherer(n_devices)(np.tile(row, (n_devices, 1))))))


@cache
def _gatherer(n_devices: int) -> Callable[[Any], jax.Array]:
    mesh = Mesh(first_devices(n_devices), ("rows",))
    to_all = jax.jit(lambda rows: rows, out_shardings=NamedSharding(mesh, PartitionSpec()))
    by_row = NamedSharding(mesh, PartitionSpec("rows"))
    return lambda rows: to_all(jax.make_array_from_process_local_data(by_row, rows))
