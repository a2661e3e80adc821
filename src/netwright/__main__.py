"""The command as a process of its own, which can be set up to start quickly."""

import atexit
import gc
import sys

from netwright.cli import main

GC_THRESHOLD = 50_000  # new objects between collections; importing and tracing make millions


def launch() -> None:
    """Run the command on the process's arguments."""
    gc.set_threshold(GC_THRESHOLD)
    atexit.register(gc.freeze)  # a last sweep over JAX's and pandas's objects takes 0.3 s
    sys.set_lazy_imports_filter(_may_wait)
    sys.set_lazy_imports("all")
    main()


def _may_wait(importer: str | None, imported: str, names: tuple[str, ...] | None) -> bool:
    """Whether to put an import off. Scikit-learn alone asks for most of SciPy, and uses little."""
    user, used = (importer or "").partition(".")[0], imported.partition(".")[0]
    return user in ("netwright", "sklearn") and used != user


if __name__ == "__main__":
    launch()
