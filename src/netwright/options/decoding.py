"""The options of the networks that write a text for a text or for an image."""

from dataclasses import dataclass
from typing import Literal, get_args

from netwright.options.checks import (
    MANY,
    NON_NEGATIVE,
    RATE,
    check_choice,
    check_range,
    up_to,
)
from netwright.options.images import ImageOptions
from netwright.options.recurrent import CellOptions, EncoderOptions

TokenKind = Literal["auto", "char", "word", "subword"]
ScoreName = Literal["additive", "dot", "scaled_dot"]
GazeName = Literal["soft", "hard"]

MOST_TOKENS = 4096  # in a source or a target
BEAM_SIZES = up_to(1000)
LENGTHS = up_to(MOST_TOKENS)


@dataclass(kw_only=True, eq=False, repr=False)
class DecoderOptions(CellOptions):
    """A recurrent decoder, and the search for its best output.

    Parameters
    ----------
    target_tokens
        What the outputs are made of: characters, words, or subwords learned from them.
    n_subwords
        The most subwords to learn.
    label_smoothing
        The share of each token's target that is spread over all tokens, in training.
    beam_size
        The beginnings kept at each step of the search; 1 is greedy.
    length_penalty
        Outputs are ranked by their log-probability over their length to this power.
    max_length
        The most tokens in an output. By default a limit learned from the training pairs.
    """

    target_tokens: TokenKind = "auto"
    n_subwords: int | None = None
    label_smoothing: float | None = None
    beam_size: int | None = None
    length_penalty: float | None = None
    max_length: int | None = None

    def _check(self) -> None:
        super()._check()
        check_choice(self, "target_tokens", get_args(TokenKind))
        check_range(self, MANY, "n_subwords")
        check_range(self, RATE, "label_smoothing")
        self._check_search()
        kinds = (self.target_tokens, getattr(self, "source_tokens", None))
        if self.n_subwords is not None and "subword" not in kinds:
            raise ValueError("n_subwords has no effect unless tokens are 'subword'; leave it out.")

    def _check_search(self) -> None:
        check_range(self, BEAM_SIZES, "beam_size")
        check_range(self, NON_NEGATIVE, "length_penalty")
        check_range(self, LENGTHS, "max_length")


@dataclass(kw_only=True, eq=False, repr=False)
class Seq2SeqOptions(DecoderOptions, EncoderOptions):
    """An encoder of text before the decoder.

    Parameters
    ----------
    attention
        How the decoder scores each source token. Without attention, it gets one fixed vector.
    source_tokens
        What the sources are cut into.
    bidirectional
        Read each source backwards as well.
    """

    attention: ScoreName | None = "additive"
    source_tokens: TokenKind = "auto"
    bidirectional: bool | None = None

    _only_recurrent = ("bidirectional",)  # the decoder has a cell either way

    def _check(self) -> None:
        super()._check()
        check_choice(self, "attention", (*get_args(ScoreName), None))
        check_choice(self, "source_tokens", get_args(TokenKind))
        check_choice(self, "bidirectional", (True, False, None))


@dataclass(kw_only=True, eq=False, repr=False)
class CaptionOptions(DecoderOptions, ImageOptions):
    """A CNN before the decoder.

    Parameters
    ----------
    attention
        Soft attention takes the regions' weighted mean; hard attention takes one region.
    """

    attention: GazeName = "soft"

    def _check(self) -> None:
        super()._check()
        check_choice(self, "attention", get_args(GazeName))
