"""The options of the estimators for sequences and texts with one target each."""

from dataclasses import dataclass
from typing import Literal, get_args

from netwright.options.checks import MANY, check_choice, check_range, forbid
from netwright.options.recurrent import EncoderOptions

PoolingName = Literal["last", "mean", "max", "all"]


@dataclass(kw_only=True, eq=False, repr=False)
class SequenceOptions(EncoderOptions):
    """A network that reads a whole sequence and gives one answer.

    Parameters
    ----------
    bidirectional
        Read each sequence backwards as well.
    truncate
        Train on chunks of this many steps: the state crosses from one to the next, and the
        gradient does not. The loss is taken at the end of each chunk.
    pooling
        What the answer is read from: the last output, the outputs' mean or maximum, or all three.
    """

    bidirectional: bool | None = None
    truncate: int | None = None
    pooling: PoolingName | None = None

    def _check(self) -> None:
        super()._check()
        check_choice(self, "bidirectional", (True, False, None))
        check_choice(self, "pooling", (*get_args(PoolingName), None))
        check_range(self, MANY, "truncate")
        if self.bidirectional:
            forbid(self, "truncate", because="with bidirectional, which reads from both ends")
        if self.encoder == "transformer":
            forbid(self, "bidirectional", "truncate", because="on a transformer")
            if self.pooling == "last":
                raise ValueError("pooling='last' needs a recurrent encoder; use 'mean' or 'max'.")
