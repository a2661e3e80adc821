"""One case for each estimator. An estimator joins the contract suite by adding one here."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, field

import jax
import numpy as np
import pandas as pd

from netwright import (
    PCA,
    AnomalyDetector,
    Autoencoder,
    Bagging,
    Boosting,
    Captioner,
    Forecaster,
    ImageClassifier,
    LanguageModel,
    MLPClassifier,
    MLPRegressor,
    Perceptron,
    Seq2Seq,
    SequenceClassifier,
    SequenceRegressor,
)
from netwright.estimators import origins
from netwright.estimators.base import NetworkEstimator
from netwright.estimators.searching import DecoderLoss
from netwright.training import Batch


def customers(n_rows, seed=0):
    """A table with every kind of column, and a number that depends on several of them."""
    rng = np.random.default_rng(seed)
    notes = ["asked about the invoice", "very happy with the service", "wants to leave soon"]
    X = pd.DataFrame(
        {
            "customer_id": 1000 + rng.permutation(n_rows),
            "spend": rng.normal(50, 10, n_rows),
            "age": np.where(rng.random(n_rows) < 0.1, np.nan, rng.integers(18, 80, n_rows)),
            "plan": rng.choice(["basic", "plus", "pro"], n_rows),
            "paperless": rng.random(n_rows) < 0.5,
            "joined": pd.Timestamp("2020-01-01")
            + pd.to_timedelta(rng.integers(0, 900, n_rows), "D"),
            "note": [f"{rng.choice(notes)} case{rng.integers(10**6)}" for _ in range(n_rows)],
        }
    )
    signal = (X.spend - 50) / 10 + 1.5 * (X.plan == "pro") - X.paperless
    return X, (signal + rng.normal(0, 0.2, n_rows)).rename("value")


def classes_of_customers(n_rows, seed=0):
    X, value = customers(n_rows, seed)
    return X, pd.cut(value, [-np.inf, -0.5, 0.5, np.inf], labels=["low", "mid", "top"]).astype(str)


def signals(n_rows, seed=0):
    """Two channels of 6 to 12 steps, with gaps, and a number that depends on their order."""
    rng = np.random.default_rng(seed)
    slopes, X = rng.normal(size=n_rows), []
    for slope in slopes:
        steps = rng.normal(0, 0.3, (rng.integers(6, 13), 2))
        steps[:, 0] += slope * np.linspace(-1, 1, len(steps))
        steps[rng.random(len(steps)) < 0.1, 1] = np.nan
        X.append(100 + 5 * steps)
    return X, pd.Series(slopes, name="slope")


def reviews(n_rows, seed=0):
    """Texts whose class hangs on a word, and on whether "not" comes just before it."""
    rng = np.random.default_rng(seed)
    filler = ["the", "film", "was", "really", "plot", "очень", "映画", "and", "it", "!"]
    is_good, is_negated, X = rng.random(n_rows) < 0.5, rng.random(n_rows) < 0.3, []
    for good, negated in zip(is_good, is_negated, strict=True):
        words = list(rng.choice(filler, rng.integers(2, 6)))
        verdict = rng.choice(["great", "Fine"] if good else ["dull", "awful"])
        words.insert(rng.integers(len(words)), f"not {verdict}" if negated else verdict)
        X.append(" ".join(words))
    is_slip = rng.random(n_rows) < 0.05
    return X, pd.Series(np.where(is_good ^ is_negated ^ is_slip, "good", "bad"), name="verdict")


def shops(n_rows, seed=0):
    """Daily sales, with a weekly pattern and a trend, in shops of 100 days or fewer each."""
    rng = np.random.default_rng(seed)
    shop, day = np.divmod(np.arange(n_rows), 100)
    size = rng.uniform(10, 1000, shop[-1] + 1)[shop]
    sales = size * (1 + 0.3 * (day % 7 > 4) + 0.004 * day + rng.normal(0, 0.04, n_rows))
    dates = pd.Timestamp("2024-01-01") + pd.to_timedelta(day, "D")
    return pd.DataFrame({"shop": 1000 * seed + shop, "date": dates, "sales": sales}), None


def sentences(n_rows, seed=0):
    rng = np.random.default_rng(seed)
    parts = (["the cat", "a dog", "my émigré"], ["sees", "likes"], ["us.", "rain.", "the zoo!"])
    return [" ".join(map(rng.choice, parts)) for _ in range(n_rows)], None


def reversals(n_rows, seed=0, noise=0.1):
    """Words of 2 to 5 letters; and the same backwards in capitals, or now and then any letters."""
    rng = np.random.default_rng(seed)
    X, other = (
        ["".join(rng.choice(list("abcdé"), n)) for n in lengths]
        for lengths in [2 + np.arange(n_rows) % 4] * 2
    )
    y = np.where(rng.random(n_rows) < noise, other, [word[::-1] for word in X])
    return X, pd.Series(y, name="backwards").str.upper()


def _bars(rng, n_rows):
    """12 x 12 pixels of noise, each with a bar somewhere; and which way it lies."""
    kinds, images = rng.integers(3, size=n_rows), rng.integers(0, 90, (n_rows, 12, 12))
    for kind, image in zip(kinds, images, strict=True):
        steps = np.outer([(0, 1), (1, 0), (1, 1)][kind], np.arange(-3, 3))
        image[tuple(rng.integers(5, 8, (2, 1)) + steps)] = 255
    return images.astype(np.uint8), np.array(["flat", "upright", "slanted"])[kinds]


def bars(n_rows, seed=0):
    rng = np.random.default_rng(seed)
    (X, y), other = _bars(rng, n_rows), _bars(rng, n_rows)[1]
    return X, pd.Series(np.where(rng.random(n_rows) < 0.1, other, y), name="way")


def rows_of_bars(n_rows, seed=0, noise=0.1):
    """One bar, or two side by side, and their names from left to right."""
    rng = np.random.default_rng(seed)
    (left, first), (right, second), (_, other) = (_bars(rng, n_rows) for _ in range(3))
    has_two = np.arange(n_rows) % 3 > 0
    first = pd.Series(np.where(rng.random(n_rows) < noise, other, first), name="caption")
    X = np.concatenate([left, np.where(has_two[:, None, None], right, right % 90)], 2)
    return X, first.mask(has_two, first + " " + second)


def parts(n_rows, seed=0):
    """Measures of parts that differ mainly in size, with gaps."""
    rng = np.random.default_rng(seed)
    size, noise = rng.uniform(1, 3, n_rows), rng.normal(0, 0.05, (4, n_rows))
    columns = {"length": size, "area": size**2, "weight": size**3, "turns": np.sin(3 * size)}
    X = pd.DataFrame(columns) * (1 + noise.T) * np.array([10, 100, 0.01, 1])
    X["area"] = X["area"].mask(rng.random(n_rows) < 0.05)
    return X.assign(grade=np.where(size > 2, "large", "small")), None


def faulty_parts(n_rows, seed=0):
    """The same, but every 25th has the length of a much larger or smaller one; and which."""
    X, is_faulty = parts(n_rows, seed)[0], np.arange(n_rows) % 25 == 24
    X.loc[is_faulty, "length"] = np.where(X["grade"] == "large", 12, 28)[is_faulty]
    return X, pd.Series(is_faulty.astype(int), name="faulty")


def two_clouds(n_rows, seed=0):
    rng = np.random.default_rng(seed)
    y = rng.integers(2, size=n_rows)
    return pd.DataFrame(rng.normal(4 * y[:, None], 1, (n_rows, 2)), columns=["a", "b"]), pd.Series(
        y
    )


@dataclass(frozen=True)
class Case:
    estimator: type
    data: Callable  # (rows, seed) -> X, y
    outputs: Callable  # (model, X) -> real numbers, a row for each example
    loss: Callable | None  # (model, X, y) -> the loss as `history_` reports it
    magnify: Callable | None  # X -> the same, with its numbers times 1,000 or its text changed
    good_score: float
    small: dict  # options for a quick fit
    needed: dict = field(default_factory=dict)  # options without a default
    score: Callable = lambda model, X, y: model.score(X, y)

    @property
    def name(self):
        return self.estimator.__name__

    @property
    def has_targets(self):
        return "y_val" in inspect.signature(self.estimator.fit).parameters

    @property
    def is_network(self):
        return issubclass(self.estimator, NetworkEstimator)

    def make(self, **options):
        """A quick estimator. Tests that change only rates share its compiled programs."""
        quick = {"n_members": 2, "max_epochs": 4} if self.is_network else {}
        quick |= {"random_state": 0} if hasattr(self.estimator, "random_state") else {}
        return self.estimator(**self.needed | quick | self.small | options)

    def validating(self, X, y):
        """The arguments of `fit` for validating on this data."""
        return {"X_val": X, "y_val": y} if self.has_targets else {"X_val": X}


def _probabilities(model, X):
    return model.predict_proba(X)


def _log_loss(model, X, y):
    probabilities = model.predict_proba(X)[np.arange(len(y)), np.searchsorted(model.classes_, y)]
    return -np.log(probabilities).mean()


def _scaled_squared_error(model, X, y):
    return np.mean(((model.predict(X) - y) / model.target_.spread[0]) ** 2)


def _magnify_table(X):
    return X.assign(spend=X.spend * 1000, age=X.age * 1000)


def _forecasts(model, X):
    return model.predict(X).sales.to_numpy() / X.groupby("shop").sales.mean().to_numpy().repeat(5)


def _forecast_loss(model, X, y):
    data, lookback = model._read(X), model.settings_["lookback"]
    starts = origins.validation_origins(data, data.panel.starts, lookback)
    examples = origins.examples_at(data, starts, lookback, data.panel.values)
    batch = Batch(jax.tree.map(lambda x: x[:], examples.data), starts > 0, None, None)
    values, is_known, _ = jax.jit(origins.ForecastLoss())(model.network_, batch)
    return np.asarray(values)[np.asarray(is_known)].mean()


def _cross_entropies(model, X):
    return np.array([model.cross_entropy(text) for text in X[:20]])


def _best_scores(model, X):
    return np.array([best.score for [best] in model.predict_n_best(X, 1)])


def _token_loss(model, X, y):
    inputs = model._encode(model.encoding_, model._accept(X))
    sides = [
        inputs.padded(8) if isinstance(model, Seq2Seq) else inputs,
        model.target_.encode(y).padded(8),
    ]
    batch = Batch(jax.tree.map(lambda x: x[:], sides), np.ones(len(y), bool), None, None)
    values, is_real, _ = jax.jit(DecoderLoss())(model.network_, batch)
    return np.asarray(values)[np.asarray(is_real)].mean()


def _reconstruction_loss(model, X, y):
    inputs = model._encode(model.encoding_, X)
    [x], weights = model._example_data(inputs, model._rows(X), model.target_)
    return np.average(model.network_.losses(x, None, None), weights=weights)


def _magnify_parts(X):
    return X.assign(turns=X.turns * np.where(X.index % 2, 1000, 1))


_SMALL_MLP = {"hidden_layer_sizes": (16,), "max_epochs": 8}

CASES = [
    Case(
        MLPClassifier,
        classes_of_customers,
        MLPClassifier.predict_proba,
        _log_loss,
        _magnify_table,
        good_score=0.8,
        small={"hidden_layer_sizes": (16,)},
    ),
    Case(
        MLPRegressor,
        customers,
        MLPRegressor.predict,
        _scaled_squared_error,
        _magnify_table,
        good_score=0.93,
        small={"hidden_layer_sizes": (16,)},
    ),
    Case(
        SequenceClassifier,
        reviews,
        SequenceClassifier.predict_proba,
        _log_loss,
        lambda X: [text.replace("not", "never") for text in X],
        good_score=0.88,
        small={"hidden_size": 8, "bidirectional": False, "input_noise": 0.0},
    ),
    Case(
        SequenceRegressor,
        signals,
        SequenceRegressor.predict,
        _scaled_squared_error,
        lambda X: [steps * 1000 for steps in X],
        good_score=0.93,
        small={"hidden_size": 8, "bidirectional": False, "cell": "lstm"},
    ),
    Case(
        Forecaster,
        shops,
        _forecasts,
        _forecast_loss,
        lambda X: X.assign(sales=X.sales * np.where(X.index % 2, 1000, 1)),
        good_score=-22,
        small={"hidden_size": 8, "lookback": 21},
        needed={"horizon": 5, "series": "shop"},
    ),
    Case(
        LanguageModel,
        sentences,
        _cross_entropies,
        lambda model, X, y: model.cross_entropy(X),
        lambda X: [text.upper() for text in X],
        good_score=-0.2,
        small={"hidden_size": 16, "truncate": 16},
    ),
    Case(
        Seq2Seq,
        reversals,
        _best_scores,
        _token_loss,
        lambda X: [word.replace("a", "z") for word in X],
        good_score=0.8,
        small={"hidden_size": 16, "bidirectional": False},
    ),
    Case(
        ImageClassifier,
        bars,
        ImageClassifier.predict_proba,
        _log_loss,
        lambda X: 255 - X,
        good_score=0.88,
        small={"channels": (8,), "augment": False},
    ),
    Case(
        Captioner,
        rows_of_bars,
        _best_scores,
        _token_loss,
        lambda X: 255 - X,
        good_score=0.88,
        small={"channels": (8,), "hidden_size": 16, "augment": False},
    ),
    Case(
        Autoencoder,
        parts,
        Autoencoder.transform,
        _reconstruction_loss,
        _magnify_parts,
        good_score=0.97,
        small={"hidden_layer_sizes": (16,), "n_members": 1},
    ),
    Case(
        AnomalyDetector,
        faulty_parts,
        AnomalyDetector.score_samples,
        _reconstruction_loss,
        _magnify_parts,
        good_score=0.95,
        small={"hidden_layer_sizes": (16,), "early_stopping": True},
        score=lambda model, X, y: model.evaluate(X, y).loc["roc_auc", "model"],
    ),
    Case(
        PCA, parts, PCA.transform, None, None, good_score=0.9, small={}, needed={"n_components": 2}
    ),
    Case(
        Bagging,
        customers,
        Bagging.predict,
        None,
        None,
        good_score=0.93,
        small={"estimator": MLPRegressor(**_SMALL_MLP), "n_estimators": 3},
        needed={"estimator": MLPRegressor()},
    ),
    Case(
        Boosting,
        classes_of_customers,
        _probabilities,
        None,
        None,
        good_score=0.8,
        small={"estimator": MLPClassifier(**_SMALL_MLP), "n_estimators": 3},
        needed={"estimator": MLPClassifier()},
    ),
    Case(
        Perceptron,
        two_clouds,
        Perceptron.decision_function,
        None,
        None,
        good_score=0.98,
        small={"shuffle": True},
    ),
]
