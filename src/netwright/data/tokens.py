"""Text as a row of token numbers, and back, with nothing lost on the way."""

import io
import math
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

END, UNKNOWN = 0, 1  # END stands before and after each text
N_SPECIAL = 2
MOST_CHARACTERS = 8000
UNKNOWN_NATS = math.log(sys.maxunicode + 1)  # to say which character an UNKNOWN was

_SAMPLE_CHARACTERS = 4 * 2**20  # subwords gain little from more
_LINE = 1000
# SentencePiece writes a space as U+2581, so that character itself goes by a private one.
_ESCAPE = str.maketrans("\u2581\U0010fffd", "\U0010fffd\u2581")

Codes = NDArray[np.int32]


def as_texts(X: Any, name: str = "X") -> list[str]:
    """A string, or any row of them, as a list."""
    if isinstance(X, str):
        return [X]
    if hasattr(X, "columns") or not hasattr(X, "__iter__"):
        raise ValueError(f"{name} must be a string or a list of them, not a {type(X).__name__}.")
    texts = list(X)
    for row, text in enumerate(texts, 1):
        if not isinstance(text, str):
            raise ValueError(f"Text {row} of {name} is a {type(text).__name__}, not a string.")
    return texts


@dataclass(frozen=True, eq=False)
class Characters:
    """A token for each character of the training text; any other is UNKNOWN."""

    points: NDArray[np.uint32]  # Unicode's, in order

    @staticmethod
    def learn(texts: Sequence[str]) -> "Characters":
        """The commonest characters of `texts`."""
        counts = np.bincount(_code_points("".join(texts)))
        commonest = np.argsort(-counts, kind="stable")[:MOST_CHARACTERS]
        return Characters(np.sort(commonest[counts[commonest] > 0]).astype(np.uint32))

    def __len__(self) -> int:
        return N_SPECIAL + len(self.points)

    def encode(self, text: str) -> Codes:
        """The tokens of `text`."""
        points = _code_points(text)
        places = np.searchsorted(self.points, points)
        is_known = self.points.take(places, mode="clip") == points
        return np.where(is_known, N_SPECIAL + places, UNKNOWN).astype(np.int32)

    def decode(self, codes: Codes) -> str:
        """The text of ordinary tokens."""
        return "".join(map(chr, self.points[codes - N_SPECIAL]))


@dataclass(frozen=True, eq=False)
class Subwords:
    """Byte-pair subwords by SentencePiece. A character that has none is spelled in bytes."""

    model: NDArray[np.uint8]  # SentencePiece's table of pieces

    @staticmethod
    def learn(texts: Sequence[str], most: int) -> "Subwords":
        """Up to `most` subwords of `texts`, beside their characters and the 256 bytes."""
        import sentencepiece

        lines = [text[at : at + _LINE] for text in texts for at in range(0, len(text), _LINE)]
        lines = lines[:: -(-sum(map(len, lines)) // _SAMPLE_CHARACTERS)]
        lines = [_escaped(line) for line in lines]
        if not any(map(str.strip, lines)):
            raise ValueError("The text has no words to learn subwords from.")
        model = io.BytesIO()
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=iter(lines),
            model_writer=model,
            model_type="bpe",
            vocab_size=N_SPECIAL + 257 + len(set().union(*lines)) + most,
            hard_vocab_limit=False,
            byte_fallback=True,
            user_defined_symbols=["\n"],
            normalization_rule_name="identity",
            add_dummy_prefix=False,
            remove_extra_whitespaces=False,
            eos_id=END,
            unk_id=UNKNOWN,
            bos_id=-1,
            minloglevel=2,
        )
        return Subwords(np.frombuffer(model.getvalue(), np.uint8))

    def __len__(self) -> int:
        return len(self._processor)

    def encode(self, text: str) -> Codes:
        """The tokens of `text`."""
        return np.array(self._processor.encode(_escaped(text)), np.int32)

    def decode(self, codes: Codes) -> str:
        """The text of ordinary tokens."""
        return self._processor.decode(codes.tolist()).translate(_ESCAPE)

    @cached_property
    def _processor(self) -> Any:
        import sentencepiece

        return sentencepiece.SentencePieceProcessor(model_proto=self.model.tobytes())


Vocabulary = Characters | Subwords


def encode_texts(vocabulary: Vocabulary, texts: Sequence[str]) -> Codes:
    """One row of tokens, with END before each text and, if there are several, after the last."""
    end = np.array([END], np.int32)
    parts = [part for text in texts for part in (end, vocabulary.encode(text))]
    return np.concatenate([*parts, end] if len(texts) > 1 else parts)


def _code_points(text: str) -> NDArray[np.uint32]:
    return np.frombuffer(text.encode("utf-32-le", "replace"), "<u4")


def _escaped(text: str) -> str:
    return text.translate(_ESCAPE).encode(errors="replace").decode()  # a lone surrogate is no text
