"""Train a good neural network on your own data.

The imports are lazy: JAX and scikit-learn take a second, which `--help` must not pay.
"""

from netwright.errors import (
    CheckpointError,
    DivergenceError,
    HostError,
    ModelFileError,
    NotLinearlySeparableError,
    ReadingWarning,
)
from netwright.version import __version__
lazy from netwright import explain, nn, optim, training
lazy from netwright.data.reader import read_table
lazy from netwright.data.streams import stream_table
lazy from netwright.estimators import (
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
lazy from netwright.linalg import eigendecomposition
lazy from netwright.training import join_hosts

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
    "__version__",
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
