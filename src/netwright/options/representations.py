"""The options of the estimators that learn from inputs alone."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, get_args

from netwright.options.checks import (
    MANY,
    NON_NEGATIVE,
    RATE,
    SHARE,
    check_choice,
    check_range,
    forbid,
)
from netwright.options.images import check_image_size
from netwright.options.mlp import ActivationName, ColumnOptions, MLPOptions

CorruptionKind = Literal["gaussian", "masking"]
SparsityKind = Literal["kl", "l1"]

SPARSITY_TARGET = 0.05


@dataclass(kw_only=True, eq=False, repr=False)
class CodeOptions(ColumnOptions):
    """A short code for each row or image.

    Parameters
    ----------
    n_components
        The numbers in a code.
    standardize
        Divide each number and date by its standard deviation. By default PCA does so if a table
        has categories or dates, and a tuned autoencoder unless the columns share one range.
    image_size
        The pixels along the longer side, or the height and width, that images are brought to.
    """

    n_components: int | None = field(default=None, kw_only=False)
    standardize: bool | None = None
    image_size: int | Sequence[int] | None = None

    def _check_code(self) -> None:
        check_range(self, MANY, "n_components")
        check_choice(self, "standardize", (True, False, None))
        check_image_size(self.image_size)


@dataclass(kw_only=True, eq=False, repr=False)
class AutoencoderOptions(CodeOptions, MLPOptions):
    """An encoder with these hidden layers, and a decoder with the same in reverse.

    Parameters
    ----------
    code_activation
        The code's activation. By default a sigmoid under KL sparsity, none in a tuned network with
        hidden layers, and otherwise that of the hidden layers.
    output_activation
        The reconstruction's activation, under the plain preset.
    tied
        The decoder uses the encoder's matrices, transposed.
    corruption
        Learn to undo noise: its standard deviation, or the share of the inputs that it masks.
    corruption_kind
        Gaussian noise, or masking with zeros.
    sparsity
        The strength of the penalty on an active code.
    sparsity_kind
        The KL divergence of each unit's mean activation from the target, or the code's L1 norm.
    sparsity_target
        The mean activation that KL sparsity pulls towards; by default 0.05.
    contraction
        The strength of the penalty on the squared norm of the encoder's Jacobian.
    """

    code_activation: ActivationName | None = None
    output_activation: ActivationName | None = None
    tied: bool = False
    corruption: float | None = None
    corruption_kind: CorruptionKind = "gaussian"
    sparsity: float | None = None
    sparsity_kind: SparsityKind = "kl"
    sparsity_target: float | None = None
    contraction: float | None = None

    @property
    def _has_kl(self) -> bool:
        return bool(self.sparsity) and self.sparsity_kind == "kl"

    @property
    def _is_shallow_by_default(self) -> bool:
        return self.preset == "plain" or self.activation == "identity"

    def _check(self) -> None:
        super()._check()
        self._check_code()
        for name in ("code_activation", "output_activation"):
            check_choice(self, name, (*get_args(ActivationName), None))
        check_choice(self, "tied", (True, False))
        check_choice(self, "corruption_kind", get_args(CorruptionKind))
        check_choice(self, "sparsity_kind", get_args(SparsityKind))
        check_range(self, RATE if self.corruption_kind == "masking" else NON_NEGATIVE, "corruption")
        check_range(self, NON_NEGATIVE, "sparsity", "contraction")
        check_range(self, SHARE, "sparsity_target")
        for name, usual in (("corruption", "gaussian"), ("sparsity", "kl")):
            if getattr(self, name) is None and getattr(self, f"{name}_kind") != usual:
                raise ValueError(f"{name}_kind has no effect without {name}; leave it out.")
        if self.sparsity is None or self.sparsity_kind != "kl":
            forbid(self, "sparsity_target", because="without KL sparsity")
        if self._has_kl and self.code_activation not in (None, "sigmoid"):
            raise ValueError("KL sparsity needs a code between 0 and 1: code_activation='sigmoid'.")
        if self.hidden_layer_sizes is None and self._is_shallow_by_default:
            forbid(self, "dropout", "hidden_noise", "norm", because="without hidden_layer_sizes")
        if self.preset == "tuned":
            forbid(self, "output_activation", because="on the tuned preset's centred values")
        if self.n_members not in (None, 1):
            raise ValueError("n_members must be 1: two autoencoders' codes cannot be averaged.")


@dataclass(kw_only=True, eq=False, repr=False)
class AnomalyOptions(MLPOptions):
    """Autoencoders that learn only from the ordinary rows of a table.

    Parameters
    ----------
    contamination
        The share of the training rows to flag. It sets the threshold, and changes no score.
    n_components
        The numbers in the autoencoders' codes.
    """

    contamination: float = 0.05
    n_components: int | None = None

    def _check(self) -> None:
        super()._check()
        check_range(self, MANY, "n_components")
        if self.contamination not in SHARE or self.contamination > 0.5:
            raise ValueError(
                f"contamination must be above 0 and at most 0.5, not {self.contamination!r}."
            )
