"""How programs are compiled, and how to need fewer of them."""

import os
from collections.abc import Callable
from functools import wraps
from typing import Any

import jax
from platformdirs import user_cache_path

CACHE_BYTES = 256 * 2**20


def on_cpu() -> bool:
    """Whether JAX has found no accelerator."""
    return jax.default_backend() == "cpu"


def compiled(
    function: Callable[..., Any], *, threaded: bool = True, **more: Any
) -> Callable[..., Any]:
    """`jax.jit`, letting a CPU use its widest vectors; XLA stops at 256 bits unless told.

    Unless `threaded`, a program keeps to one core, which is quicker when the others are busy.
    """
    options = {"xla_cpu_prefer_vector_width": 512, "xla_cpu_multi_thread_eigen": threaded}
    for_cpu = jax.jit(function, compiler_options=options, **more)
    for_accelerator = jax.jit(_in_full_precision(function), **more)
    # Chosen at each call: asking at import would start JAX before it could join other hosts.
    return lambda *arguments: (for_cpu if on_cpu() else for_accelerator)(*arguments)


def _in_full_precision(function: Callable[..., Any]) -> Callable[..., Any]:
    """Unless told, an accelerator rounds what it multiplies to three digits or fewer."""

    @wraps(function)
    def exact(*arguments: Any) -> Any:
        chosen = jax.config.jax_default_matmul_precision  # type: ignore[attr-defined]
        with jax.default_matmul_precision(chosen or "highest"):
            return function(*arguments)

    return exact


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
