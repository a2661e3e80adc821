"""Texts in any script as sequences of words, each word as a few features that have vectors."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from typing import Any
from zlib import crc32

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from netwright.data.sequences import Texts
from netwright.training.ragged import Ragged

N_FEATURES = 5
LEAST_COUNT = 2  # so that the code for an unknown feature is trained too, on the rarest ones
MOST_FEATURES = 2**16 - 1
LEAST_TEXTS_TO_POOL = 200

# Thai, Lao, Myanmar, Khmer, kana and ideographs put no spaces between words. Their characters,
# like punctuation and emoji, are a word each. `\w` would cut Indic words at every vowel sign.
SPACELESS = r"\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3000-\u30ff\u3400-\u9fff"
_SIGNS = r"!-/:-@\[-`{-~\u00a1-\u00bf\u060c\u061f\u0964\u2010-\u2bff\U0001f000-\U0003ffff"
_WORD = re.compile(rf"[^\s{SPACELESS}{_SIGNS}]+|\S")
_SHAPES = {"Lu": "X", "Ll": "x", "Nd": "d"}


@dataclass(frozen=True, eq=False)
class WordEncoding:
    """A word is its letters, its start, its ending, its shape, and its pair with the word before.

    The parts let an unseen word resemble known ones. Features are kept as 32-bit hashes.
    """

    hashes: NDArray[np.uint32]  # in order; a feature's code is its place plus 1, or 0 if unknown
    usual_length: int

    @staticmethod
    def learn(texts: Texts) -> tuple[WordEncoding, Ragged]:
        """The encoding of the training texts, and those texts encoded."""
        features = _hashed_features(texts)
        counts = pd.Series(features.steps[: features.lengths.sum()].ravel()).value_counts()
        if counts.empty:
            raise ValueError("Every text is empty.")
        least = LEAST_COUNT if len(texts) >= LEAST_TEXTS_TO_POOL else 1
        hashes = np.sort(counts.index[counts >= min(least, counts.max())][:MOST_FEATURES])
        encoding = WordEncoding(hashes, int(np.median(features.lengths)))
        return encoding, encoding._codes(features)

    @property
    def n_codes(self) -> int:
        """A power of two, so that folds share their compiled programs."""
        return max(1024, 1 << len(self.hashes).bit_length())

    def __call__(self, texts: Any) -> Ragged:
        if isinstance(texts, Ragged):
            raise ValueError("The model was fitted on text, and X holds numbers.")
        return self._codes(_hashed_features(texts))

    def _codes(self, features: Ragged) -> Ragged:
        codes = pd.Index(self.hashes).get_indexer(features.steps.ravel()).astype(np.int32) + 1
        return Ragged(codes.reshape(-1, N_FEATURES), features.starts, features.lengths)


def _hashed_features(texts: Texts) -> Ragged:
    split = [_WORD.findall(unicodedata.normalize("NFKC", text)) for text in texts]
    # One spare word at the end, so that there is a step to pad with even if all texts are empty.
    places, words = pd.factorize(np.array([*chain.from_iterable(split), ""], object))
    hashes = np.array([list(_hashes(word)) for word in words], np.uint32)[places]
    sequences = Ragged.end_to_end(hashes, list(map(len, split)))
    before = np.roll(hashes[:, 0], 1)
    before[sequences.starts] = 0
    steps = np.column_stack([hashes, before * np.uint32(0x9E3779B1) + ~hashes[:, 0]])
    return Ragged(steps, sequences.starts, sequences.lengths)


def _hashes(word: str) -> Iterator[int]:
    folded = word.casefold()
    kinds = [unicodedata.category(character) for character in word[:12]]
    shape = re.sub(r"([Xx])\1\1+", r"\1\1\1", "".join(_SHAPES.get(kind, kind) for kind in kinds))
    for kind, text in enumerate((folded, folded[:4], folded[-3:], shape)):
        yield crc32(f"{kind}{text}".encode(errors="replace"))
