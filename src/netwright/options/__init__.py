"""Each estimator's parameters and their help, declared once for Python and the command line."""

from netwright.options.decoding import CaptionOptions, DecoderOptions, Seq2SeqOptions
from netwright.options.forecasting import ForecastOptions
from netwright.options.images import ImageOptions
from netwright.options.language import LanguageOptions
from netwright.options.mlp import ColumnOptions, MLPOptions
from netwright.options.network import ClassOptions, NetworkOptions
from netwright.options.recurrent import CellOptions, EncoderOptions, RecurrentOptions
from netwright.options.representations import AnomalyOptions, AutoencoderOptions, CodeOptions
from netwright.options.sequences import SequenceOptions
from netwright.options.training import TrainingOptions

__all__ = [
    "AnomalyOptions",
    "AutoencoderOptions",
    "CaptionOptions",
    "CellOptions",
    "ClassOptions",
    "CodeOptions",
    "ColumnOptions",
    "DecoderOptions",
    "EncoderOptions",
    "ForecastOptions",
    "ImageOptions",
    "LanguageOptions",
    "MLPOptions",
    "NetworkOptions",
    "RecurrentOptions",
    "Seq2SeqOptions",
    "SequenceOptions",
    "TrainingOptions",
]
