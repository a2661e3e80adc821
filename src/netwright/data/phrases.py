"""The texts on either side of a decoder: which tokens suit them, and how long an output may be."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from netwright.data.tokens import END, UNKNOWN, Characters, Subwords, Vocabulary, WordList
from netwright.options.decoding import MOST_TOKENS, TokenKind
from netwright.training.ragged import Ragged

SAMPLE_TEXTS = 20_000
MOST_CHARACTERS = 16 * MOST_TOKENS  # a longer text is refused before any work on it

# Shares of the words that occur only once, and so about those of new text that will be unknown.
NEW_IN_A_CLOSED_SET, NEW_IN_A_LANGUAGE = 0.003, 0.2
LEAST_CHARACTERS_FOR_SUBWORDS = 20_000
SPARE_LENGTH = 1.25  # times the longest output seen


def learn_vocabulary(texts: Sequence[str], kind: TokenKind, n_subwords: int | None) -> Vocabulary:
    """Tokens of that kind, or of the kind that suits `texts`."""
    kind = suitable_tokens(texts) if kind == "auto" else kind
    if kind == "subword":
        most = n_subwords or int(np.clip(sum(map(len, texts)) ** 0.5, 100, 2000))
        return Subwords.learn(texts, most)
    return (Characters if kind == "char" else WordList).learn(texts)


def suitable_tokens(texts: Sequence[str]) -> TokenKind:
    """Words if new texts will bring no new ones; subwords for running language; else characters.

    Numbers count as new words however often they recur, since the next one may differ.
    """
    sample = list(dict.fromkeys(texts[:: -(-len(texts) // SAMPLE_TEXTS)]))
    counts = Counter(word for text in sample for word in text.split())
    n_words = counts.total()
    if n_words < 1.5 * len(sample):
        return "char"
    new = sum(n for word, n in counts.items() if n == 1 or sum(map(str.isdigit, word)) > 1)
    if new <= NEW_IN_A_CLOSED_SET * n_words:
        return "word"
    is_ample = sum(map(len, texts)) >= LEAST_CHARACTERS_FOR_SUBWORDS
    return "subword" if is_ample and new <= NEW_IN_A_LANGUAGE * n_words else "char"


def as_phrases(texts: Sequence[Any], noun: str) -> NDArray[np.object_]:
    """`texts` as an array, or a ValueError that names the first that cannot be one."""
    for row, text in enumerate(texts, 1):
        if not isinstance(text, str):
            raise ValueError(f"{noun} {row} is {text!r:.40}, not a string.")
        if len(text) > MOST_CHARACTERS:
            raise ValueError(_too_long(noun, row, f"{len(text):,} characters"))
    return np.array(texts, object)


def encode_phrases(vocabulary: Vocabulary, texts: Sequence[str], noun: str) -> Ragged:
    """Each text's tokens. An END follows each, and its length leaves that out."""
    end = np.array([END], np.int32)
    parts = [vocabulary.encode(text) for text in texts]
    lengths = np.fromiter(map(len, parts), np.int32)
    if lengths.max() > MOST_TOKENS:
        raise ValueError(_too_long(noun, lengths.argmax() + 1, f"{lengths.max():,} tokens"))
    steps = np.concatenate([piece for part in parts for piece in (part, end)])
    return Ragged(steps, np.cumsum(lengths + 1, dtype=np.intp) - lengths - 1, lengths)


@dataclass(frozen=True, eq=False)
class Wording:
    """What a decoder writes: its tokens, and up to `slope * size + slack` of them.

    A source's size is its number of characters, and an image's is 0.
    """

    names: tuple[str, ...]
    vocabulary: Vocabulary
    counts: NDArray[np.int64]  # of each token in the training targets
    slope: float
    slack: float

    @staticmethod
    def learn(
        texts: Sequence[str], sizes: NDArray[Any], vocabulary: Vocabulary, names: tuple[str, ...]
    ) -> Wording:
        """With a limit on length that leaves room beyond every training target."""
        tokens = encode_phrases(vocabulary, texts, "Target")
        if not tokens.lengths.any():
            raise ValueError("Every target is empty: there is nothing to learn.")
        ratios = tokens.lengths[sizes > 0] / sizes[sizes > 0]
        slope = SPARE_LENGTH * float(np.quantile(ratios, 0.95)) if len(ratios) else 0.0
        slack = 2 + max(0.0, float((SPARE_LENGTH * tokens.lengths - slope * sizes).max()))
        counts = np.bincount(tokens.steps, minlength=len(vocabulary))
        return Wording(names, vocabulary, counts, slope, math.ceil(slack))

    @property
    def may_write(self) -> NDArray[np.bool_]:
        """Which tokens an output may hold."""
        return (self.counts > 0) & (np.arange(len(self.counts)) != UNKNOWN)

    def encode(self, y: Sequence[str]) -> Ragged:
        """Each text's tokens, and then END."""
        tokens = encode_phrases(self.vocabulary, y, "Target")
        return Ragged(tokens.steps, tokens.starts, tokens.lengths + 1)

    def limits(self, sizes: NDArray[Any]) -> NDArray[np.int32]:
        """The most tokens to write for sources of these sizes."""
        return np.minimum(np.ceil(self.slope * sizes + self.slack), 2 * MOST_TOKENS).astype(
            np.int32
        )


def _too_long(noun: str, row: Any, size: str) -> str:
    return f"{noun} {row} has {size}; the limit is {MOST_TOKENS:,} tokens. Split it into sentences."
