"""The estimators, and their model files."""

import os

from netwright.estimators.base import NetworkEstimator
from netwright.estimators.captions import Captioner
from netwright.estimators.forecaster import Forecaster
from netwright.estimators.images import ImageClassifier
from netwright.estimators.language import LanguageModel
from netwright.estimators.mlp import MLPClassifier, MLPRegressor
from netwright.estimators.model_file import read_model
from netwright.estimators.seq2seq import Seq2Seq
from netwright.estimators.sequences import SequenceClassifier, SequenceRegressor

__all__ = [
    "ESTIMATORS",
    "Captioner",
    "Forecaster",
    "ImageClassifier",
    "LanguageModel",
    "MLPClassifier",
    "MLPRegressor",
    "Seq2Seq",
    "SequenceClassifier",
    "SequenceRegressor",
    "load",
]

ESTIMATORS: tuple[type[NetworkEstimator], ...] = (
    *(MLPClassifier, MLPRegressor),
    *(SequenceClassifier, SequenceRegressor, Forecaster, LanguageModel),
    *(Seq2Seq, ImageClassifier, Captioner),
)


def load(path: str | os.PathLike[str]) -> NetworkEstimator:
    """Open a model that `save` wrote. No code in the file is run.

    Raises
    ------
    ModelFileError
        If the file is damaged, is not a netwright model, or comes from a newer release.
    """
    return read_model(path, {kind.__name__: kind._restore for kind in ESTIMATORS})
