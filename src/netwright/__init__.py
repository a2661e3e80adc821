"""Train a good neural network on your own data."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from netwright.errors import (
    CheckpointError,
    DivergenceError,
    HostError,
    ModelFileError,
    NotLinearlySeparableError,
    ReadingWarning,
)

if TYPE_CHECKING:
    from netwright import explain, nn, optim, training
    from netwright.data.reader import read_table
    from netwright.data.streams import stream_table
    from netwright.estimators import (
        PCA,
        AnomalyDetector,
        Autoencoder,
        Bagging,
        Boosting,
        Captioner,
        Forecaster,
        ImageClassifier,
        LanguageModel,
        McCullochPitts,
        MLPClassifier,
        MLPRegressor,
        Perceptron,
        Seq2Seq,
        SequenceClassifier,
        SequenceRegressor,
        ThresholdNetwork,
        load,
    )
    from netwright.linalg import eigendecomposition
    from netwright.training import join_hosts

__version__ = "0.1.0"

__all__ = [
    "PCA",
    "AnomalyDetector",
    "Autoencoder",
    "Bagging",
    "Boosting",
    "Captioner",
    "CheckpointError",
    "DivergenceError",
    "Forecaster",
    "HostError",
    "ImageClassifier",
    "LanguageModel",
    "MLPClassifier",
    "MLPRegressor",
    "McCullochPitts",
    "ModelFileError",
    "NotLinearlySeparableError",
    "Perceptron",
    "ReadingWarning",
    "Seq2Seq",
    "SequenceClassifier",
    "SequenceRegressor",
    "ThresholdNetwork",
    "eigendecomposition",
    "explain",
    "join_hosts",
    "load",
    "nn",
    "optim",
    "read_table",
    "stream_table",
    "training",
]

# Imported on first use: JAX and scikit-learn take a second, which `--help` must not pay.
_PACKAGES = {"explain", "nn", "optim", "training"}
_HOMES = {  # or else the estimators
    "eigendecomposition": "linalg",
    "join_hosts": "training",
    "read_table": "data.reader",
    "stream_table": "data.streams",
}


def __getattr__(name: str) -> Any:
    if name in _PACKAGES:
        return import_module(f"{__name__}.{name}")
    if name in __all__:
        return getattr(import_module(f"{__name__}.{_HOMES.get(name, 'estimators')}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
