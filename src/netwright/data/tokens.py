"""Text as a row of token numbers, and back, with nothing lost on the way."""

import io
import math
import re
import sys
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
lazy import sentencepiece

END, UNKNOWN = 0, 1  # END stands before and after each text
N_SPECIAL = 2
MOST_CHARACTERS, MOST_WORDS = 8000, 30_000
UNKNOWN_NATS = math.log(sys.maxunicode + 1)  # to say which character an UNKNOWN was

_SAMPLE_CHARACTERS = 4 * 2**20  # subwords gain little from more
_LINE = 1000
_WORD = re.compile(r" ?[^\s!-/:-@\[-`{-~\xa1\xab\xbb\xbf\u2010-\u2027\u3001\u3002]+| ?\S|\s")
# SentencePiece writes a space as U+2581, so that character itself is escaped, with a private one.
_ESCAPES = {"\U0010fffd": "\U0010fffde", "\u2581": "\U0010fffds"}

type Codes = NDArray[np.int32]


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
    def learn(texts: Sequence[str]) -> Characters:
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
    def learn(texts: Sequence[str], most: int) -> Subwords:
        """Up to `most` subwords of `texts`, beside their characters and the 256 bytes."""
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
        text = self._processor.decode(codes.tolist())
        for character, escape in reversed(_ESCAPES.items()):
            text = text.replace(escape, character)
        return text

    @cached_property
    def _processor(self) -> Any:
        return sentencepiece.SentencePieceProcessor(model_proto=self.model.tobytes())


@dataclass(frozen=True, eq=False)
class WordList:
    """A token for each word and mark, with the space before it; others are UNKNOWN."""

    words: tuple[str, ...]

    @staticmethod
    def learn(texts: Sequence[str]) -> WordList:
        """The commonest words of `texts`."""
        counts = Counter(word for text in texts for word in _words(text))
        return WordList(tuple(sorted(word for word, _ in counts.most_common(MOST_WORDS))))

    def __len__(self) -> int:
        return N_SPECIAL + len(self.words)

    def encode(self, text: str) -> Codes:
        """The tokens of `text`."""
        return np.array([self._codes.get(word, UNKNOWN) for word in _words(text)], np.int32)

    def decode(self, codes: Codes) -> str:
        """The text of ordinary tokens."""
        return "".join(self.words[code - N_SPECIAL] for code in codes.tolist()).removeprefix(" ")

    @cached_property
    def _codes(self) -> dict[str, int]:
        return {word: code for code, word in enumerate(self.words, N_SPECIAL)}


type Vocabulary = Characters | Subwords | WordList


def spell(vocabulary: Vocabulary, codes: Codes) -> list[str]:
    """Each token as text, with a replacement character for an unknown one."""
    return ["\ufffd" if one == UNKNOWN else vocabulary.decode(one) for one in codes[:, None]]


def encode_texts(vocabulary: Vocabulary, texts: Sequence[str]) -> Codes:
    """One row of tokens, with END before each text and, if there are several, after the last."""
    end = np.array([END], np.int32)
    parts = [part for text in texts for part in (end, vocabulary.encode(text))]
    return np.concatenate([*parts, end] if len(texts) > 1 else parts)


def _words(text: str) -> list[str]:
    """With a space in front, so that the first word is the same token as anywhere else."""
    return _WORD.findall(f" {text}") if text else []


def _code_points(text: str) -> NDArray[np.uint32]:
    return np.frombuffer(text.encode("utf-32-le", "replace"), "<u4")


def _escaped(text: str) -> str:
    escaped = text.translate(str.maketrans(_ESCAPES))
    return escaped.encode(errors="replace").decode()  # a lone surrogate is no text
