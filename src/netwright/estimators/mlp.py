"""Multilayer perceptrons for tables."""

from dataclasses import dataclass
from typing import Any, Self

import equinox as eqx
import numpy as np
import pandas as pd
from jaxtyping import PyTree
from sklearn.base import is_classifier
from sklearn.utils.validation import check_is_fitted

from netwright import nn
from netwright.data.frames import Table, as_table
from netwright.data.schema import Schema
from netwright.data.streams import TableStream
from netwright.data.tables import PlainEncoding, ScaledEncoding
from netwright.data.targets import Target, target_names
from netwright.estimators.answering import AnsweringEstimator
from netwright.estimators.columns import TakesTables
from netwright.estimators.fitting import Lesson
from netwright.estimators.heads import Classifier, Regressor
from netwright.estimators.incremental import Progress, learn_more
from netwright.estimators.recipes.tables import plain_table_recipe, tuned_table_recipe
from netwright.estimators.saving import all_or_nothing
from netwright.estimators.streaming import stream_answers, stream_lesson
from netwright.linalg import Floats
from netwright.options import MLPOptions
from netwright.training import Examples
lazy from netwright.estimators.scores import score_table

MOST_INDICATORS = 64  # a category with more levels is embedded
GAIN_SPEED = 20.0

type Encoding = ScaledEncoding | PlainEncoding


class TableEstimator(MLPOptions, TakesTables, AnsweringEstimator):
    """The part of `MLPClassifier` and `MLPRegressor` that deals with the table."""

    _architecture = ("n_members", "hidden_layer_sizes")
    _encoding_options = ("categorical", "numeric")
    _progress: Progress | None = None  # of `partial_fit`; no file holds it

    def evaluate(self, X: Any, y: Any) -> pd.DataFrame:
        """Scores on these rows, beside those of always predicting the training rows' average."""
        if not isinstance(X, TableStream):
            return super().evaluate(X, y)
        check_is_fitted(self)
        stream = X.labelled(y, is_classes=is_classifier(self))
        return score_table(self.target_, *stream_answers(self, stream))

    def _predict_decoded(self, X: Any) -> Floats:
        decode = super()._predict_decoded
        return np.concatenate(list(X.map(decode))) if isinstance(X, TableStream) else decode(X)

    def _lesson(
        self, X: Any, y: Any, weights: Any, X_val: Any, y_val: Any, groups: Any, parent: Self | None
    ) -> Lesson:
        if not isinstance(X, TableStream):
            return super()._lesson(X, y, weights, X_val, y_val, groups, parent)
        if weights is not None or groups is not None:
            raise ValueError("A stream takes neither sample_weight nor groups.")
        stream = X.labelled(y, is_classes=is_classifier(self))
        names = target_names(stream.sample.y) if parent is None else parent.target_.names
        return stream_lesson(self, stream, self._given_validation(X_val, y_val, names), parent)

    def _accept(self, X: Any) -> Table:
        return as_table(X)

    def _learn_schema(self, table: Table) -> Schema:
        return Schema.learn(table, self, spot_row_numbers=self.preset == "tuned")

    def _content(self, X: Table) -> PyTree:
        raw = self._learn_schema(X).read(X)  # copies count as such even under different row ids
        return raw.numbers, raw.codes

    def _learn_encoding(self, X: Table) -> tuple[Encoding, PyTree]:
        schema = self._learn_schema(X)
        raw = schema.read(X)
        encoding = (ScaledEncoding if self.preset == "tuned" else PlainEncoding).learn(schema, raw)
        return encoding, encoding(raw)

    def _encode(self, encoding: Encoding, X: Table) -> PyTree:
        encoding.schema.check_width(X, self)
        return encoding(encoding.schema.read(X))

    def _check_parent(self, parent: Self) -> None:
        super()._check_parent(parent)
        earlier = parent.settings_
        if self.preset == "tuned" and _gain_speed(self.optimizer) != _gain_speed(
            earlier["optimizer"]
        ):
            raise ValueError(
                f"The earlier model's column gains only suit optimizer={earlier['optimizer']!r} "
                "and rules like it."
            )

    def _recipe(self, examples: Examples, encoding: Encoding, target: Target) -> dict[str, Any]:
        if self.preset == "plain":
            return plain_table_recipe(self)
        return tuned_table_recipe(self, len(examples), encoding.width)

    def _build(
        self, settings: Self, encoding: Encoding, target: Target, rng: np.random.Generator
    ) -> nn.MLP | nn.TableMLP:
        sizes = [*settings._widths(), target.n_outputs]
        passed_on = ("activation", "init", "norm", "n_groups", "dropout", "input_dropout")
        options = {n: getattr(settings, n) for n in (*passed_on, "input_noise", "hidden_noise")}
        if isinstance(encoding, PlainEncoding):
            return nn.MLP([encoding.width, *sizes], rng=rng, **options)

        network = nn.TableMLP(
            encoding.width,
            len(encoding.schema.n_levels),
            _expansions(encoding, rng),
            sizes,
            gain_speed=_gain_speed(settings.optimizer),
            rng=rng,
            **options,
        )
        if not isinstance(settings.init, str) or getattr(settings, "class_weight", None):
            return network
        bias = target.baseline_outputs().astype(np.float32)  # spares rare classes a slow start
        return eqx.tree_at(lambda network: network.mlp.layers[-1].bias, network, bias)


@dataclass(kw_only=True, eq=False, repr=False)
class MLPClassifier(Classifier, TableEstimator):
    """A neural network that predicts classes from a raw frame, an array or a sparse matrix.

    Its parameters are the fields of `netwright.options.MLPOptions` and `ClassOptions`.
    """

    @all_or_nothing
    def partial_fit(self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None) -> Self:
        """Go on training with one pass over these rows, or `max_epochs` if that is set.

        The first call learns the encoding, and must be told all the `classes` that will come.
        """
        self._progress = learn_more(self, X, y, classes, sample_weight)
        return self


@dataclass(kw_only=True, eq=False, repr=False)
class MLPRegressor(Regressor, TableEstimator):
    """A neural network that predicts numbers from a raw frame, an array or a sparse matrix.

    Its parameters are the fields of `netwright.options.MLPOptions`.
    """

    @all_or_nothing
    def partial_fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Go on training with one pass over these rows, or `max_epochs` if that is set.

        The first call learns the encoding.
        """
        self._progress = learn_more(self, X, y, None, sample_weight)
        return self


def _gain_speed(optimizer: object) -> float:
    """Some rules scale a step by the gradient's size; under others, a speed would be squared."""
    return GAIN_SPEED if optimizer in ("adam", "rmsprop", "adagrad") else 1.0


def _expansions(
    encoding: ScaledEncoding, rng: np.random.Generator
) -> list[nn.Bins | nn.Embeddings]:
    """Ramps for the numbers, and indicators or embeddings for the categories."""
    units = {
        knots.column: nn.Bins.ramps(knots.values, knots.share_above) for knots in encoding.knots
    }
    embedded = {}
    for column, n_levels in enumerate(encoding.schema.n_levels, encoding.width):
        if n_levels > MOST_INDICATORS:
            embedded[column] = n_levels
        elif n_levels:
            units[column] = nn.Bins.indicators(n_levels)
    expansions: list[nn.Bins | nn.Embeddings] = [nn.Bins(units)] if units else []
    return [*expansions, nn.Embeddings(embedded, rng=rng)] if embedded else expansions
