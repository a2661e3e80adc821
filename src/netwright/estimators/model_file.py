"""The model file: one safetensors file with versioned JSON metadata and a checksum."""

import hashlib
import json
import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import safetensors.numpy

from netwright.errors import ModelFileError
from netwright.estimators.records import Tensors, from_record, to_record
from netwright.files import write_atomically
from netwright.version import __version__

FORMAT_VERSION = 1


def write_model(path: str | os.PathLike[str], estimator: str, state: Mapping[str, Any]) -> None:
    """Save an estimator's state under the name of its class."""
    tensors: Tensors = {}
    records = {name: to_record(value, tensors, name) for name, value in state.items()}
    model = json.dumps({"estimator": estimator, "state": records}, separators=(",", ":"))
    metadata = {
        "format": "netwright",
        "format_version": str(FORMAT_VERSION),
        "written_by": __version__,
        "model": model,
        "sha256": _checksum(model, tensors),
    }
    write_atomically(path, safetensors.numpy.save(tensors, metadata))


def read_model[Model](
    path: str | os.PathLike[str], builders: Mapping[str, Callable[[dict[str, Any]], Model]]
) -> Model:
    """Read a file, and hand its state to the builder for the estimator that it names."""
    Path(path).open("rb").close()  # a missing or unreadable file gets Python's own error
    try:
        with safetensors.safe_open(path, "numpy") as file:
            metadata = file.metadata() or {}
            _check_format(path, metadata)
            tensors = {name: file.get_tensor(name) for name in file.offset_keys()}
    except (safetensors.SafetensorError, TypeError) as error:
        raise ModelFileError(f"{path} is not a netwright model, or is damaged.") from error
    if metadata.get("sha256") != _checksum(metadata.get("model", ""), tensors):
        raise ModelFileError(f"{path} is damaged: its content does not match its checksum.")

    try:
        model = json.loads(metadata["model"])
        if model["estimator"] not in builders:
            raise _too_new(path, metadata)
        state = {name: from_record(record, tensors) for name, record in model["state"].items()}
        return builders[model["estimator"]](state)
    except ModelFileError:
        raise
    except Exception as error:  # a builder may meet anything in a file that was tampered with
        raise ModelFileError(f"{path} is damaged: its parts do not fit together.") from error


def _check_format(path: str | os.PathLike[str], metadata: Mapping[str, str]) -> None:
    version = metadata.get("format_version", "")
    if metadata.get("format") != "netwright" or not version.isdecimal():
        raise ModelFileError(f"{path} holds tensors, but is not a netwright model.")
    if int(version) > FORMAT_VERSION:
        raise _too_new(path, metadata)


def _too_new(path: str | os.PathLike[str], metadata: Mapping[str, str]) -> ModelFileError:
    return ModelFileError(
        f"{path} comes from a newer netwright ({metadata.get('written_by')}) than this one "
        f"({__version__}); upgrade to open it."
    )


def _checksum(model: str, tensors: Tensors) -> str:
    digest = hashlib.sha256(model.encode())
    for name, tensor in sorted(tensors.items()):
        digest.update(f"{name}{tensor.dtype.str}{tensor.shape}".encode())
        digest.update(tensor.tobytes())
    return digest.hexdigest()
