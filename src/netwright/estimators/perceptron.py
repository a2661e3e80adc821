"""The single-layer network, `y = f(w . x + b)`, trained one example at a time.

It works in float64 and keeps each update, so that a run can be checked by hand.
"""

from dataclasses import dataclass
from functools import partial
from typing import Any, Literal, Self

import jax
import jax.numpy as jnp
import numpy as np
import pandas as pd
from jaxtyping import Array
from numpy.typing import NDArray
from scipy import special
from sklearn.base import ClassifierMixin
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from netwright.data.frames import as_table
from netwright.data.schema import Schema
from netwright.data.table_vectors import TableVectors, Vectors, for_vectors
from netwright.data.targets import Classes
from netwright.errors import DivergenceError
from netwright.estimators.columns import TakesTables
from netwright.estimators.rows import check_rows
from netwright.estimators.saving import Model, all_or_nothing
from netwright.linalg import Floats
from netwright.nn import ACTIVATIONS
from netwright.options import ColumnOptions
from netwright.options.checks import COUNT, POSITIVE, check_choice, check_value
from netwright.training.compiling import compiled, round_up
from netwright.training.seeds import own_seed

MOST_TRACE_VALUES = 10**6
ROUNDING = 1e-12  # a sum that is 0 by hand may fall this share of its terms short in binary


@dataclass(kw_only=True, eq=False, repr=False)
class Perceptron(ColumnOptions, TakesTables, ClassifierMixin, Model):
    """One unit for two classes, or one for each of more. Numbers go in as given.

    Parameters
    ----------
    activation
        `f`. The step gives 1 from 0 up. A softmax has a unit for each class, even of two.
    rule
        "perceptron" is `w += lr (t - y) x`. "delta" is `w += lr (t - y) f'(net) x`, without `f'`
        under a softmax. By default the first for a step, and otherwise the second.
    init
        The starting (weights, biases), with weights shaped (units, inputs). By default zeros.
    max_epochs
        Training ends sooner after an epoch that changes nothing.
    shuffle
        Take the rows in a new order in each epoch.

    Attributes
    ----------
    coef_, intercept_
        The weights, shaped (units, inputs), and the biases.
    converged_
        Whether the last epoch had no mistake.
    history_
        Each epoch's mistakes and mean squared error, as they were met.
    trace_
        A row for each example presented, with the weights after it, up to a million numbers.
        None after loading.
    """

    activation: Literal["step", "sigmoid", "softmax"] = "step"
    rule: Literal["perceptron", "delta"] | None = None
    learning_rate: float = 0.1
    init: tuple[Any, Any] | None = None
    max_epochs: int = 100
    shuffle: bool = False
    random_state: Any = None

    trace_ = None  # type: pd.DataFrame | None
    _saved = (*Model._saved, "encoding_", "target_", "fill_", "weights_", "epochs_")

    @all_or_nothing
    def fit(self, X: Any, y: Any) -> Self:
        """Apply the rule to each row in turn, epoch after epoch."""
        self._check()
        rows = check_rows(as_table(X), y)
        if rows.y.ndim > 1:
            raise ValueError(f"y must have one column, not {rows.y.shape[1]}.")
        target = Classes.learn(rows.y, rows.target_names)
        schema = for_vectors(Schema.learn(rows.X, self, spot_row_numbers=False), "trend".__eq__)
        encoding, x = TableVectors.learn(schema, rows.X)
        fill = pd.DataFrame(x, copy=False).mean().fillna(0).to_numpy()
        t = np.eye(len(target.classes))[target.codes(rows.y)]
        t = t[:, 1:] if t.shape[1] == 2 and self.activation != "softmax" else t

        self.weights_, self.epochs_, steps = self._train(_with_ones(x, fill), t)
        self.trace_ = _trace_frame(steps, len(x), t.shape[1])
        self.encoding_, self.target_, self.fill_, self.reading_ = encoding, target, fill, None
        return self

    @property
    def classes_(self) -> NDArray[Any]:
        """The classes. Of two, the second is the one for which the unit fires."""
        return self.target_.classes

    @property
    def coef_(self) -> Floats:
        return self.weights_[:, :-1]

    @property
    def intercept_(self) -> Floats:
        return self.weights_[:, -1]

    @property
    def converged_(self) -> bool:
        return not self.epochs_[-1, 0]

    @property
    def history_(self) -> pd.DataFrame:
        index = pd.RangeIndex(1, len(self.epochs_) + 1, name="epoch")
        return pd.DataFrame(self.epochs_, index, ["mistakes", "squared_error"]).astype(
            {"mistakes": int}
        )

    def decision_function(self, X: Any) -> Floats:
        """Each class's net input; for two classes, how far the second leads."""
        net = self._net(X)
        return net if net.shape[1] > 2 else net[:, -1] - net[:, :-1].sum(1)

    def predict(self, X: Any) -> NDArray[Any]:
        """The class whose unit gets most; for a lone unit, whether it fires."""
        net = self._net(X)
        return self.classes_[net.argmax(1) if net.shape[1] > 1 else (net[:, 0] >= 0).astype(int)]

    @available_if(lambda self: self.activation != "step")
    def predict_proba(self, X: Any) -> Floats:
        """(rows, classes). Several sigmoids' outputs are divided by their sum."""
        net = self._net(X)
        if net.shape[1] == 1:
            return special.expit(np.c_[-net, net])
        return special.softmax(net if self.activation == "softmax" else special.log_expit(net), 1)

    def _check(self) -> None:
        check_choice(self, "activation", ("step", "sigmoid", "softmax"))
        check_choice(self, "rule", ("perceptron", "delta", None))
        check_value("learning_rate", self.learning_rate, POSITIVE)
        check_value("max_epochs", self.max_epochs, COUNT)
        if (self.activation, self.rule) == ("step", "delta"):
            raise ValueError("The delta rule needs a slope, and a step has none: use a sigmoid.")

    def _train(self, x: Floats, t: Floats) -> tuple[Floats, Floats, Floats]:
        """The weights, each epoch's figures, and the first steps."""
        w = self._first_weights(t.shape[1], x.shape[1])
        rng = np.random.default_rng(own_seed(self.random_state))
        rule = self.learning_rate, self.activation, self._has_slope
        room, epochs, steps = max(1, MOST_TRACE_VALUES // (w.size + 3 * len(w))), [], []
        spare = (0, round_up(len(x)) - len(x)), (0, 0)  # rows of zeros change no weight
        for epoch in range(self.max_epochs):
            order = rng.permutation(len(x)) if self.shuffle else np.arange(len(x))
            with jax.enable_x64():
                after, *met = jax.device_get(
                    _epoch(w, *(np.pad(a[order], spare) for a in (x, t)), *rule)
                )
            net, y, changes = (values[: len(x)] for values in met)
            if not np.isfinite(after).all():
                raise DivergenceError("Training diverged. Lower learning_rate, or scale X.")
            is_wrong = (net >= 0) != t[order] if len(w) == 1 else t[order, net.argmax(1)] == 0
            epochs.append((is_wrong.sum(), np.square(t[order] - y).sum(1).mean()))
            if n := min(len(x), max(0, room - epoch * len(x))):
                path = w + np.cumsum(changes[:n, :, None] * x[order[:n], None], 0)
                steps.append(np.c_[order[:n], net[:n], y[:n], t[order[:n]], path.reshape(n, -1)])
            w = after
            if not changes.any():
                break
        return w, np.array(epochs), np.vstack(steps)

    @property
    def _has_slope(self) -> bool:
        return self.activation == "sigmoid" and self.rule != "perceptron"

    def _first_weights(self, n_units: int, n_weights: int) -> Floats:
        if self.init is None:
            return np.zeros((n_units, n_weights))
        weights, biases = np.atleast_2d(self.init[0]), np.atleast_1d(self.init[1])
        needed = (n_units, n_weights - 1), (n_units,)
        if (weights.shape, biases.shape) != needed:
            raise ValueError(f"init needs (weights, biases) shaped {needed}.")
        return np.c_[weights, biases].astype(float)

    def _net(self, X: Any) -> Floats:
        check_is_fitted(self)
        self.encoding_.schema.check_width(table := as_table(X), self)
        return _net_input(_with_ones(self.encoding_(table), self.fill_), self.weights_)


def _with_ones(x: Vectors, fill: Floats) -> Floats:
    return np.c_[np.where(np.isnan(x), fill, x), np.ones(len(x))]


def _net_input(x: Any, w: Any) -> Any:
    net = x @ w.T
    return net * (abs(net) > ROUNDING * (abs(x) @ abs(w).T + abs(w).max()))


@partial(compiled, static_argnums=(4, 5))
def _epoch(w: Array, xs: Array, ts: Array, lr: float, activation: str, has_slope: bool) -> Any:
    """The weights after all examples; and each one's net input, output, and factor on `x`."""

    def present(w: Array, example: tuple[Array, Array]) -> tuple[Array, Any]:
        x, t = example
        y = ACTIVATIONS[activation](net := _net_input(x, w))
        change = lr * (t - y) * (y * (1 - y) if has_slope else 1)
        return w + jnp.outer(change, x), (net, y, change)

    w, steps = jax.lax.scan(present, w, (xs, ts))
    return w, *steps


def _trace_frame(steps: Floats, n_rows: int, n_units: int) -> pd.DataFrame:
    units = [""] if n_units == 1 else [f"[{unit}]" for unit in range(n_units)]
    weights = [*(f"w{n}" for n in range(1, (steps.shape[1] - 1) // n_units - 3)), "b"]
    names = [name + unit for name in ("net", "y", "t") for unit in units]
    names += [name + unit for unit in units for name in weights]
    trace = pd.DataFrame(steps, columns=["row", *names]).astype({"row": int})
    trace.insert(0, "epoch", 1 + np.arange(len(steps)) // n_rows)
    return trace
