"""The five tables, and each contender's way from raw rows to predictions."""

import logging
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn import compose, ensemble, impute, metrics, neural_network, pipeline, preprocessing
from sklearn.model_selection import train_test_split

from benchmarks.harness import Turns, timed


@dataclass(frozen=True)
class Table:
    file: str
    target: str
    has_classes: bool = False
    left_out: tuple[str, ...] = ()
    separator: str = ","

    def split(self, folder: str) -> list[Any]:
        """A quarter of the rows for testing, stratified for classes."""
        path = Path(folder, "tables", self.file)
        frame = pd.read_csv(path, sep=self.separator, skipinitialspace=True)
        y = frame.pop(self.target).to_numpy()
        X, strata = frame.drop(columns=list(self.left_out)), y if self.has_classes else None
        return train_test_split(X, y, test_size=0.25, random_state=0, stratify=strata)


TABLES = {
    "adult": Table("adult.csv.gz", "income", True),
    "titanic": Table("titanic.csv", "Survived", True, ("PassengerId", "Name", "Ticket", "Cabin")),
    "california": Table("california_housing.csv.gz", "median_house_value"),
    "wine": Table("winequality-white.csv", "quality", separator=";"),
    "bikeshare": Table("bikeshare_hourly.csv", "bikers", left_out=("casual", "registered")),
}


def netwright_model(has_classes: bool, **options: Any) -> Any:
    from netwright import MLPClassifier, MLPRegressor

    return (MLPClassifier if has_classes else MLPRegressor)(verbose=False, **options)


def scikit_learn_mlp(has_classes: bool, **options: Any) -> Any:
    if has_classes:
        return _with_encoding(neural_network.MLPClassifier(early_stopping=True, **options))
    network = neural_network.MLPRegressor(early_stopping=True, **options)
    scaled = compose.TransformedTargetRegressor(network, transformer=preprocessing.StandardScaler())
    return _with_encoding(scaled)


def boosted_trees(has_classes: bool, **options: Any) -> Any:
    kinds = ensemble.HistGradientBoostingRegressor, ensemble.HistGradientBoostingClassifier
    return _with_encoding(kinds[has_classes](**options))


def realmlp(has_classes: bool, **options: Any) -> Any:
    import pytorch_lightning  # noqa: F401  (or the first fit would import it on the clock)
    import torch
    from pytabkit import RealMLP_TD_Classifier, RealMLP_TD_Regressor

    torch.set_flush_denormal(True)
    logging.disable(logging.INFO)
    if has_classes:
        network = RealMLP_TD_Classifier(val_metric_name="cross_entropy", use_ls=False, **options)
    else:
        network = RealMLP_TD_Regressor(**options)
    return _Filled(network)


MODELS: dict[str, Callable[..., Any]] = {
    "netwright": netwright_model,
    "RealMLP": realmlp,
    "scikit-learn MLP": scikit_learn_mlp,
    "boosted trees": boosted_trees,
}


def fits(model: str, table: str, folder: str, seed: int) -> Turns:
    """A cold fit, then the times to predict, then a warm fit for each message of options."""
    warnings.simplefilter("ignore")
    has_classes = TABLES[table].has_classes
    X, X_test, y, y_test = TABLES[table].split(folder)

    def fit(**options: Any) -> tuple[Any, dict[str, float]]:
        estimator = MODELS[model](has_classes, **options)
        seconds = timed(lambda: estimator.fit(X, y))
        if has_classes:
            loss = metrics.log_loss(y_test, estimator.predict_proba(X_test))
        else:
            loss = metrics.root_mean_squared_error(y_test, estimator.predict(X_test))
        return estimator, {"seconds": seconds, "loss": float(loss)}

    estimator, figures = fit(random_state=seed)
    if hasattr(estimator, "predict_interval"):
        lower, upper = estimator.predict_interval(X_test, level=0.9).T
        figures["coverage"] = float(np.mean((lower <= y_test) & (y_test <= upper)))
    yield figures

    one, many = X_test[:1], X_test.sample(100_000, replace=True, random_state=0)
    options = yield {
        "one": timed(lambda: estimator.predict(one), 31),
        "many": timed(lambda: estimator.predict(many), 5),
    }
    while True:
        options = yield fit(**options)[1]


def _with_encoding(model: Any) -> Any:
    numbers = pipeline.make_pipeline(
        impute.SimpleImputer(strategy="median"), preprocessing.StandardScaler()
    )
    levels = preprocessing.OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    encoding = compose.make_column_transformer(
        (numbers, compose.make_column_selector(dtype_include="number")), remainder=levels
    )
    return pipeline.make_pipeline(encoding, model)


class _Filled:
    """A model that takes no gaps in numbers, with medians filled in by the quickest means."""

    def __init__(self, model: Any) -> None:
        self._model = model

    def fit(self, X: pd.DataFrame, y: Any) -> None:
        numbers = X.select_dtypes("number")
        self._medians = numbers.loc[:, numbers.isna().any()].median().to_dict()
        self._model.fit(X.fillna(self._medians), y)

    def predict(self, X: pd.DataFrame) -> Any:
        return self._model.predict(X.fillna(self._medians))

    def predict_proba(self, X: pd.DataFrame) -> Any:
        return self._model.predict_proba(X.fillna(self._medians))
