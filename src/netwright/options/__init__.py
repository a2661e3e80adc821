"""Each estimator's parameters and their help, declared once for Python and the command line."""

from netwright.options.forecasting import ForecastOptions
from netwright.options.language import LanguageOptions
from netwright.options.mlp import MLPOptions
from netwright.options.network import ClassOptions, NetworkOptions
from netwright.options.recurrent import EncoderOptions, RecurrentOptions
from netwright.options.sequences import SequenceOptions
from netwright.options.training import TrainingOptions

__all__ = [
    "ClassOptions",
    "EncoderOptions",
    "ForecastOptions",
    "LanguageOptions",
    "MLPOptions",
    "NetworkOptions",
    "RecurrentOptions",
    "SequenceOptions",
    "TrainingOptions",
]
