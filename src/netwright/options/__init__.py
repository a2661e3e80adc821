"""Each estimator's parameters and their help, declared once for Python and the command line."""

from netwright.options.mlp import MLPOptions
from netwright.options.network import ClassOptions, NetworkOptions
from netwright.options.training import TrainingOptions

__all__ = ["ClassOptions", "MLPOptions", "NetworkOptions", "TrainingOptions"]
