"""The one training loop, for netwright's estimators and for your own Equinox modules."""

from netwright.options import TrainingOptions
from netwright.training.compiling import enable_compile_cache
from netwright.training.devices import count_cores_as_devices
from netwright.training.joining import join_hosts
from netwright.training.loop import Run, train, train_members
from netwright.training.sources import Examples, Stream, Windows
from netwright.training.state import TrainingState
from netwright.training.step import Batch, Losses
from netwright.training.trainee import Member

__all__ = [
    "Batch",
    "Examples",
    "Losses",
    "Member",
    "Run",
    "Stream",
    "TrainingOptions",
    "TrainingState",
    "Windows",
    "enable_compile_cache",
    "join_hosts",
    "train",
    "train_members",
]

count_cores_as_devices()  # now, since JAX fixes its devices at its first computation
