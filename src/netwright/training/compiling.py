"""How programs are compiled, and how to need fewer of them."""

import ctypes
import os
import platform
import threading
import weakref
from collections.abc import Callable
from functools import wraps
from operator import call
from typing import Any

import jax
from platformdirs import user_cache_path

CACHE_BYTES = 256 * 2**20
MOST_PROGRAMS = 128  # JAX would keep thousands, at several megabytes each
LONG_COMPILE_SECONDS = 0.25  # a shorter one frees too little to be worth handing back

_COUNTING = threading.Lock()
_holders: list[weakref.ref[Any]] = []  # for each program, the jitted function that holds it


def on_cpu() -> bool:
    """Whether JAX has found no accelerator."""
    return jax.default_backend() == "cpu"


def compiled(
    function: Callable[..., Any], *, threaded: bool = True, hasty: bool = False, **more: Any
) -> Callable[..., Any]:
    """`jax.jit`, letting a CPU use its widest vectors; XLA stops at 256 bits unless told.

    Unless `threaded`, a program keeps to one core, which is quicker when the others are busy. A
    `hasty` one is not optimised, which is quicker if it runs a few times only.
    """

    @wraps(function)
    def traced(*arguments: Any) -> Any:
        with _COUNTING:
            _holders[:] = [*filter(call, _holders), weakref.ref(jitted[on_cpu()])]
        # Unless told, an accelerator rounds what it multiplies to three digits or fewer.
        chosen = jax.config.jax_default_matmul_precision  # type: ignore[attr-defined]
        with jax.default_matmul_precision(chosen if on_cpu() else chosen or "highest"):
            return function(*arguments)

    def run(*arguments: Any) -> Any:
        if len(_holders) > MOST_PROGRAMS:
            _let_go()
        return jitted[on_cpu()](*arguments)  # asking at import would start JAX too soon

    options = {"xla_cpu_prefer_vector_width": 512, "xla_cpu_multi_thread_eigen": threaded}
    options |= {"xla_backend_optimization_level": 0} if hasty else {}
    jitted = {
        True: jax.jit(traced, compiler_options=options, **more),
        False: jax.jit(traced, **more),
    }
    return run


def _let_go() -> None:
    """Drop every program. Those still in use are compiled again."""
    with _COUNTING:
        holders, _holders[:] = {ref() for ref in _holders}, []
    for holder in filter(None, holders):
        holder.clear_cache()


def _hand_back_memory(event: str, duration_secs: float, **kwargs: str | int) -> None:
    """Glibc keeps the hundreds of megabytes that the compiler has freed, unless told."""
    if event.endswith("backend_compile_duration") and duration_secs > LONG_COMPILE_SECONDS:
        ctypes.CDLL(None).malloc_trim(0)


if platform.libc_ver()[0] == "glibc":
    jax.monitoring.register_event_duration_secs_listener(_hand_back_memory)


def round_up(size: int) -> int:
    """The next of a few sizes, a multiple of 32 at most a quarter larger: these share programs."""
    step = max(32, 1 << max(0, size.bit_length() - 3))
    return -(-size // step) * step


def enable_compile_cache() -> None:
    """Keep compiled programs on disk, so that later processes skip compiling.

    Whoever can write to the cache can run code, so it lives in a folder private to the user, and
    stays off if that cannot be had. A cache that JAX has been given already is left as it is.
    """
    config = jax.config.values
    if config["jax_compilation_cache_dir"] or not config["jax_enable_compilation_cache"]:
        return
    folder = user_cache_path("netwright") / "programs"
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        status = folder.stat()
    except OSError:
        return
    if os.name == "posix" and (status.st_uid != os.getuid() or status.st_mode & 0o077):
        return
    jax.config.update("jax_compilation_cache_dir", str(folder))
    jax.config.update("jax_compilation_cache_max_size", CACHE_BYTES)
    jax.config.update("jax_persistent_cache_min_compile_time_secs", 0)
