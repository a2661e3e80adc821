"""The options of the estimators for tables."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, get_args

from netwright.options.checks import as_counts, check_choice, forbid
from netwright.options.network import NetworkOptions

ActivationName = Literal["relu", "tanh", "sigmoid", "identity", "silu", "gelu"]


@dataclass(kw_only=True, eq=False, repr=False)
class ColumnOptions:
    """How a table's columns are read.

    Parameters
    ----------
    categorical
        Columns to read as categories, whatever they look like.
    numeric
        Columns to read as numbers, even if they look like codes or identifiers.
    """

    categorical: Sequence[str | int] | None = None
    numeric: Sequence[str | int] | None = None


@dataclass(kw_only=True, eq=False, repr=False)
class MLPOptions(ColumnOptions, NetworkOptions):
    """A multilayer perceptron on a table.

    Parameters
    ----------
    hidden_layer_sizes
        The units in each hidden layer.
    activation
        The hidden layers' activation.
    """

    hidden_layer_sizes: Sequence[int] | int | None = None
    activation: ActivationName = "relu"

    def _widths(self) -> tuple[int, ...]:
        """The hidden layers' sizes, with a bare number read as one layer."""
        sizes = self.hidden_layer_sizes
        return () if sizes is None else as_counts("hidden_layer_sizes", sizes)

    def _check(self) -> None:
        super()._check()
        check_choice(self, "activation", get_args(ActivationName))
        if self.hidden_layer_sizes is not None and not self._widths():
            forbid(self, "dropout", "hidden_noise", "norm", because="without a hidden layer")
        if self.norm == "instance":
            raise ValueError(
                "norm='instance' normalises over positions, and a table's row has none; "
                "use 'layer', 'group' or 'batch'."
            )
        if self.norm == "batch" and self.batch_size == 1:
            raise ValueError("norm='batch' needs a batch_size of at least 2.")
