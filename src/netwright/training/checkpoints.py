"""A run's state in a folder, from which the same run goes on after any kind of stop."""

import io
import json
import os
import zipfile
from collections.abc import Mapping
from pathlib import Path
from time import perf_counter
from typing import Any, NamedTuple

import equinox as eqx

from netwright.errors import CheckpointError
from netwright.files import write_atomically
from netwright.training import hosts
from netwright.training.state import Epoch, Place, StopReason, TrainingState

LEAST_PAUSE = 1.0  # seconds between two writes
MOST_SHARE = 0.02  # of the run's time that goes on writing

type Folder = str | os.PathLike[str]


def part_of(folder: Folder | None, name: str) -> Path | None:
    """The folder for one of several runs that make up a fit."""
    return None if folder is None else Path(folder, name)


def lasting_seed(folder: Folder, fresh: int) -> int:
    """The seed that was first kept in `folder`; `fresh` is kept if there is none."""
    path = _made(folder) / "netwright-seed"
    if not path.exists():
        write_atomically(path, b"%d\n" % fresh)
    if not (digits := path.read_bytes().strip()).isdigit():
        raise _refusal(folder, "is damaged")
    return int(digits)


class Saved(NamedTuple):
    """What a checkpoint held."""

    state: TrainingState
    ended_by: StopReason | None


class Checkpoint:
    """The file of the one run that has this `identity`: a text for each setting, and for the data.

    It is a zip, for the checksums, of JSON and of arrays in NumPy's format. Neither can hold code.
    Of several hosts, the first keeps it and hands it to the others.
    """

    def __init__(self, folder: Folder, identity: Mapping[str, str]) -> None:
        self._folder, self._identity = folder, identity
        self._path = _made(folder) / "netwright-state.zip" if hosts.is_first() else None
        self._due = 0.0

    def read(self, first: TrainingState, places: tuple[Place, ...]) -> Saved | None:
        """What was last written, if anything. `first` and `places` show the arrays' shapes."""
        own = self._path.read_bytes() if self._path and self._path.exists() else None
        if not hosts.opinions("the search for a checkpoint", own is not None)[0]:
            return None
        content = hosts.exchange("the checkpoint", own or b"")[0]
        try:
            with zipfile.ZipFile(io.BytesIO(content)) as archive:
                run, arrays = json.loads(archive.read("run.json")), archive.read("arrays")
            self._check_identity(run["identity"])
            like = first._replace(places=places if run["is_within_epoch"] else ())
            state = eqx.tree_deserialise_leaves(io.BytesIO(arrays), like)
            history = tuple(Epoch(*row) for row in run["history"])
            return Saved(state._replace(history=history), run["ended_by"])
        except CheckpointError:
            raise
        except Exception as error:  # each of the three formats has its own ways to fail
            raise _refusal(self._folder, "is damaged, or from another release") from error

    def offer(self, state: TrainingState) -> None:
        """Write `state`, unless the last write was a short while ago."""
        if perf_counter() >= self._due:
            self.write(state)

    def write(self, state: TrainingState, ended_by: StopReason | None = None) -> None:
        """Replace the file in one step."""
        if self._path is None:
            return
        began, content = perf_counter(), io.BytesIO()
        run = {
            "identity": self._identity,
            "history": state.history,
            "is_within_epoch": bool(state.places),
            "ended_by": ended_by,
        }
        with zipfile.ZipFile(content, "w") as archive:
            archive.writestr("run.json", json.dumps(run))
            with archive.open("arrays", "w", force_zip64=True) as file:
                eqx.tree_serialise_leaves(file, state._replace(history=()))  # type: ignore[arg-type]
        write_atomically(self._path, content.getvalue())
        self._due = perf_counter() + max(LEAST_PAUSE, (perf_counter() - began) / MOST_SHARE)

    def _check_identity(self, earlier: Mapping[str, Any]) -> None:
        if changed := [n for n, text in self._identity.items() if earlier.get(n, "None") != text]:
            differences = ", ".join(changed[:4]) + ", ..." * (len(changed) > 4)
            raise _refusal(self._folder, f"is from other data or settings ({differences})")


def _made(folder: Folder) -> Path:
    path = Path(folder)
    if path.exists() and not path.is_dir():
        raise CheckpointError(f"checkpoint must name a folder, and {folder} is a file.")
    path.mkdir(parents=True, exist_ok=True)
    return path


def _refusal(folder: Folder, reason: str) -> CheckpointError:
    return CheckpointError(
        f"The checkpoint in {folder} {reason}. To start afresh, delete it or name another folder."
    )
