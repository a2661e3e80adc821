"""The estimators, and their model files."""

import os

from netwright.estimators.anomalies import AnomalyDetector
from netwright.estimators.autoencoder import Autoencoder
from netwright.estimators.bagging import Bagging
from netwright.estimators.boosting import Boosting
from netwright.estimators.captions import Captioner
from netwright.estimators.forecaster import Forecaster
from netwright.estimators.images import ImageClassifier
from netwright.estimators.language import LanguageModel
from netwright.estimators.mlp import MLPClassifier, MLPRegressor
from netwright.estimators.model_file import read_model
from netwright.estimators.pca import PCA
from netwright.estimators.perceptron import Perceptron
from netwright.estimators.saving import Model
from netwright.estimators.seq2seq import Seq2Seq
from netwright.estimators.sequences import SequenceClassifier, SequenceRegressor
from netwright.estimators.thresholds import McCullochPitts, ThresholdNetwork

__all__ = [
    "ESTIMATORS",
    "PCA",
    "AnomalyDetector",
    "Autoencoder",
    "Bagging",
    "Boosting",
    "Captioner",
    "Forecaster",
    "ImageClassifier",
    "LanguageModel",
    "MLPClassifier",
    "MLPRegressor",
    "McCullochPitts",
    "Perceptron",
    "Seq2Seq",
    "SequenceClassifier",
    "SequenceRegressor",
    "ThresholdNetwork",
    "load",
]

ESTIMATORS: tuple[type[Model], ...] = (
    *(MLPClassifier, MLPRegressor),
    *(SequenceClassifier, SequenceRegressor, Forecaster, LanguageModel),
    *(Seq2Seq, ImageClassifier, Captioner),
    *(PCA, Autoencoder, AnomalyDetector, Bagging, Boosting, Perceptron),
)


def load(path: str | os.PathLike[str]) -> Model:
    """Open a model that `save` wrote. No code in the file is run.

    Raises
    ------
    ModelFileError
        If the file is damaged, is not a netwright model, or comes from a newer release.
    """
    return read_model(path, {kind.__name__: kind._restore for kind in ESTIMATORS})
