"""A recurrent language model."""

from time import perf_counter
from typing import Any, Self
from zlib import crc32

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from netwright import nn
from netwright.data import tokens
from netwright.data.splits import Indices, copy_units, split_rows
from netwright.data.tokens import END, UNKNOWN, Codes, Vocabulary, as_texts, encode_texts
from netwright.estimators import encoders
from netwright.estimators.allowance import Allowance
from netwright.estimators.base import NetworkEstimator, Task
from netwright.estimators.folds import Folds, asks_for_validation, holds_out
from netwright.estimators.next_token import RUN_UP, NextTokenLoss, sample, total_nats
from netwright.estimators.recipes.common import log_shares
from netwright.estimators.recipes.language import language_recipe, n_subwords
from netwright.estimators.saving import all_or_nothing
from netwright.options import LanguageOptions
from netwright.options.checks import NON_NEGATIVE, check_value, up_to
from netwright.training.running_text import RunningText
from netwright.training.seeds import own_seed

EMBEDDING_SIZE = 48
VALIDATION_FRACTION = 0.1
MANY_TEXTS = 50  # with fewer, each gives its end to validation, since each may be of its own kind
MOST_UNKNOWN = 0.2
LEAST_VALIDATION_TOKENS, MOST_VALIDATION_TOKENS = 100, 20_000


class LanguageModel(LanguageOptions, NetworkEstimator):
    """A network that learns to continue a text, one character or subword at a time.

    Its parameters are the fields of `netwright.options.LanguageOptions`.

    Attributes
    ----------
    encoding_
        The vocabulary.
    counts_
        How often each token occurs in the training text.
    """

    encoding_: Vocabulary
    counts_: NDArray[np.int64]

    _saved = (*NetworkEstimator._saved, "encoding_", "counts_")
    _digest: int | None = None  # of the training texts; no file holds it
    _architecture = encoders.ENCODER_SHAPE
    _encoding_options = ("tokens", "n_subwords")

    @all_or_nothing
    def fit(
        self, X: Any, y: None = None, *, X_val: Any = None, tie_to: LanguageModel | None = None
    ) -> Self:
        """Train on a string, or on a list of separate texts. If this fails, an earlier fit stays.

        Parameters
        ----------
        X_val
            Text to validate on, in place of the end of `X`.
        tie_to
            A fitted model of the same shape, whose vocabulary this one takes over, and towards
            whose parameters it is pulled with `tie_strength`.
        """
        started = perf_counter()
        parent, seed = self._begin_fit(tie_to)
        if y is not None:
            raise ValueError("A language model takes no y; give text to validate on as X_val.")
        rng = Allowance(np.random.default_rng(seed))
        texts = _some_text(X, "X")
        if self.shuffle:  # so that each lane, and the end, is like the rest
            texts = [texts[place] for place in rng.permutation(len(texts))]
        vocabulary = self._learn_vocabulary(texts) if parent is None else parent.encoding_
        codes = encode_texts(vocabulary, texts)
        if parent is not None and np.mean(codes == UNKNOWN) > MOST_UNKNOWN:
            raise ValueError("The earlier model's vocabulary lacks much of this text; fit afresh.")
        defaults = self._inheriting(language_recipe(self, len(codes), len(vocabulary)), parent)

        held_out, fraction = None, None
        if holds_out(self, has_given_validation=X_val is not None):
            codes, held_out, fraction = self._hold_out(texts, codes, rng)
        elif X_val is not None:
            held_out = encode_texts(vocabulary, _some_text(X_val, "X_val"))
        length = self.truncate or defaults["truncate"]
        folds = Folds.alike(
            self.n_members or defaults["n_members"],
            RunningText(codes, length),
            None if held_out is None else RunningText(held_out, length, RUN_UP),
            fraction,
        )
        settings = self._settle(defaults, seed, folds)
        counts = np.bincount(codes[1:], minlength=len(vocabulary))
        networks = [_build(settings, counts, rng) for _ in folds.training]
        run = self._train(
            settings,
            folds.members(self._starting_from(networks), tie_to),
            NextTokenLoss(),
            carry=networks[0].recurrent.start,
            positions=length,
            started=started,
        )
        self.encoding_, self._digest = vocabulary, _digest(texts)
        self.counts_ = counts + self.counts_ if self._is_warm else counts
        self._keep_run(run, settings)
        return self

    def generate(
        self,
        prompt: str = "",
        length: int = 500,
        *,
        temperature: float = 1.0,
        random_state: int | None = None,
    ) -> str:
        """`prompt`, followed by `length` sampled characters.

        A model trained on several texts stops sooner where it ends one. Below a `temperature` of 1
        the likelier tokens are favoured, and at 0 the likeliest is always taken.
        """
        check_is_fitted(self)
        if not isinstance(prompt, str):
            raise ValueError(f"prompt must be a string, not a {type(prompt).__name__}.")
        check_value("length", length, up_to(10**7))
        check_value("temperature", temperature, NON_NEGATIVE)
        allowed = self.counts_ > 0
        allowed[UNKNOWN] = False
        rng = np.random.default_rng(own_seed(random_state))

        drawn = np.empty(0, np.int32)
        given = encode_texts(self.encoding_, [prompt])
        for more in sample(self.members_, given, allowed, temperature, rng):
            ends = np.flatnonzero(more == END)
            drawn = np.append(drawn, more[: ends[0]] if len(ends) else more)
            # A token holds at least a byte; and the last character may still lack some.
            if len(ends) or (len(drawn) * 16 > length < len(self.encoding_.decode(drawn))):
                break
        return prompt + self.encoding_.decode(drawn)[:length]

    def predict(
        self,
        X: Any,
        length: int = 500,
        *,
        temperature: float = 1.0,
        random_state: int | None = None,
    ) -> list[str]:
        """`generate` for each prompt in `X`, with the seed counting up from `random_state`."""
        check_is_fitted(self)
        return [
            self.generate(prompt, length, temperature=temperature, random_state=seed)
            for seed, prompt in enumerate(as_texts(X), own_seed(random_state))
        ]

    def cross_entropy(self, text: Any) -> float:
        """The nats for each character that the model needs to spell out a text, or several."""
        return float(self.evaluate(text).loc["nats_per_character", "model"])

    def evaluate(self, X: Any) -> pd.DataFrame:
        """The cross-entropy, beside that of the tokens' frequencies in the training text."""
        check_is_fitted(self)
        texts = _some_text(X, "The text")
        codes = encode_texts(self.encoding_, texts)
        nats = {
            "model": total_nats(self.members_, codes),
            "baseline": -log_shares(self.counts_)[codes[codes != END]].sum(),
        }
        unknown = tokens.UNKNOWN_NATS * (codes == UNKNOWN).sum()
        rate = (pd.Series(nats) + unknown) / sum(map(len, texts))
        scores = {"nats_per_character": rate, "bits_per_character": rate / np.log(2)}
        return pd.DataFrame(scores).T.rename_axis("measure")

    def score(self, X: Any, y: None = None) -> float:
        """Minus the cross-entropy, so that higher is better."""
        return -self.cross_entropy(X)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array, tags.input_tags.string = False, True
        return tags

    def _was_fitted_on(self, texts: list[str]) -> bool:
        return self._digest == _digest(texts)

    def _task_on(self, X: Any, y: Any, most_examples: int) -> Task:
        length, codes = self.settings_["truncate"], encode_texts(self.encoding_, _some_text(X, "X"))
        folds = Folds.alike(1, RunningText(codes, length), None)
        return Task(folds, NextTokenLoss(), length, self.members_[0].recurrent.start)

    def _learn_vocabulary(self, texts: list[str]) -> Vocabulary:
        if self.tokens == "char":
            return tokens.Characters.learn(texts)
        return tokens.Subwords.learn(texts, self.n_subwords or n_subwords(sum(map(len, texts))))

    def _hold_out(
        self, texts: list[str], codes: Codes, rng: np.random.Generator
    ) -> tuple[Codes, Codes | None, float | None]:
        fraction = self.validation_fraction or min(
            VALIDATION_FRACTION, MOST_VALIDATION_TOKENS / len(codes)
        )
        is_many = len(texts) >= MANY_TEXTS
        held = _whole_texts(texts, codes, fraction, rng) if is_many else _endings(codes, fraction)
        if not asks_for_validation(self) and len(held) < LEAST_VALIDATION_TOKENS:
            return codes, None, None
        if len(codes) - len(held) < 2 or (codes[held] == END).all():
            raise ValueError("The text is too short to hold any of it out.")
        return np.delete(codes, held), codes[np.append(held[0] - 1, held)], fraction

    def _rebuild(self, settings: Self, rng: np.random.Generator) -> nn.LanguageNetwork:
        return _build(settings, self.counts_, rng)


def _build(
    settings: LanguageOptions, counts: NDArray[np.int64], rng: np.random.Generator
) -> nn.LanguageNetwork:
    size = EMBEDDING_SIZE * (1 if len(counts) < 500 else 2)
    recurrent = encoders.build_recurrent(settings, size, rng)
    head = nn.Dense.random(recurrent.width, len(counts), rng=rng, init=encoders.scheme(settings))
    if settings.preset == "tuned":  # spares the rare tokens a slow start
        head = nn.Dense(head.weight, log_shares(counts))
    embedding = nn.Embedding(len(counts), size, rng=rng)
    network = nn.LanguageNetwork(embedding, encoders.input_noise(settings), recurrent, head)
    return encoders.with_given_weights(settings, network)


def _endings(codes: Codes, fraction: float) -> Indices:
    """The places of each text's last tokens."""
    ends = np.flatnonzero(codes == END)[1:]
    ends = ends if len(ends) else np.array([len(codes)])
    cuts = ends - np.rint(fraction * (np.diff(ends, prepend=0) - 1)).astype(np.intp)
    return np.concatenate([np.arange(cut, end) for cut, end in zip(cuts, ends, strict=True)])


def _whole_texts(
    texts: list[str], codes: Codes, fraction: float, rng: np.random.Generator
) -> Indices:
    """The places of some texts' tokens, with those of their copies."""
    units = copy_units(pd.factorize(np.array(texts, object))[0])
    [split] = split_rows(units, None, fraction, 1, rng)
    owners = np.cumsum(codes[:-1] == END) - 1
    return 1 + np.flatnonzero(np.isin(owners, split.held_out))


def _digest(texts: list[str]) -> int:
    """The same in any order, and with any empty texts."""
    return sum(crc32(text.encode(errors="replace")) for text in texts)


def _some_text(X: Any, name: str) -> list[str]:
    texts = [text for text in as_texts(X, name) if text]
    if not texts:
        raise ValueError(f"{name} is empty.")
    return texts
