"""The options of the networks that read one step after another."""

from dataclasses import dataclass
from typing import ClassVar, Literal, get_args

from netwright.options.checks import FEW, MANY, check_choice, check_range, forbid
from netwright.options.network import InitName, NetworkOptions

CellName = Literal["rnn", "gru", "lstm"]
RecurrentInitName = Literal[InitName, "identity"]
EncoderName = Literal["recurrent", "transformer"]


@dataclass(kw_only=True, eq=False, repr=False)
class CellOptions(NetworkOptions):
    """A recurrent cell.

    Parameters
    ----------
    cell
        The recurrent cell.
    hidden_size
        The units in each layer, and in each of its directions.
    activation
        The plain RNN cell's activation; by default tanh.
    recurrent_init
        The scheme for the starting weights from state to state; by default orthogonal.
    """

    cell: CellName | None = None
    hidden_size: int | None = None
    activation: Literal["tanh", "relu"] | None = None
    recurrent_init: RecurrentInitName | None = None

    def _check(self) -> None:
        super()._check()
        check_choice(self, "cell", (*get_args(CellName), None))
        check_choice(self, "activation", ("tanh", "relu", None))
        check_choice(self, "recurrent_init", (*get_args(RecurrentInitName), None))
        check_range(self, MANY, "hidden_size")
        if self.cell != "rnn":
            forbid(self, "activation", because="without cell='rnn'")
        if not isinstance(self.init, str | None):
            forbid(self, "recurrent_init", because="beside given weights")


@dataclass(kw_only=True, eq=False, repr=False)
class RecurrentOptions(CellOptions):
    """Stacked recurrent layers.

    Parameters
    ----------
    n_layers
        Layers, one on top of the other.
    """

    n_layers: int | None = None

    def _check(self) -> None:
        super()._check()
        check_range(self, FEW, "n_layers")


@dataclass(kw_only=True, eq=False, repr=False)
class EncoderOptions(RecurrentOptions):
    """Recurrent layers or a transformer.

    Parameters
    ----------
    encoder
        What reads the steps: recurrent layers, or self-attention.
    n_heads
        The transformer's attention heads.
    """

    encoder: EncoderName = "recurrent"
    n_heads: int | None = None

    _only_recurrent: ClassVar[tuple[str, ...]] = ("cell", "recurrent_init")

    def _check(self) -> None:
        super()._check()
        check_choice(self, "encoder", get_args(EncoderName))
        check_range(self, MANY, "n_heads")
        if self.encoder == "transformer":
            forbid(self, *self._only_recurrent, because="on a transformer")
        else:
            forbid(self, "n_heads", because="without encoder='transformer'")
