"""A fitted model in words, for the command and the report."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from netwright.data.forecasting import ForecastEncoding
from netwright.data.frames import take_rows
from netwright.data.notes import counted, listed
from netwright.data.pixels import ImageEncoding
from netwright.data.signals import SignalEncoding
from netwright.data.tokens import Characters, Subwords, WordList
from netwright.data.words import WordEncoding
from netwright.estimators.anomalies import AnomalyDetector
from netwright.estimators.base import NetworkEstimator
from netwright.estimators.ensemble import Ensemble
from netwright.estimators.recipes.images import augmentation
from netwright.linalg import Floats
from netwright.nn.image import Grid
from netwright.options import ImageOptions
from netwright.options.checks import as_counts

N_BLAMED = 3

_TOKENS = {Characters: "characters", Subwords: "subwords", WordList: "words"}
_ENDINGS = {
    "max_epochs": "",
    "early_stopping": ", stopped early",
    "max_time": ", stopped by the time budget",
    "interrupted": ", interrupted",
}
_BASELINES = {
    "Forecaster": "seasonal naive",
    "LanguageModel": "token frequencies",
    "Seq2Seq": "the source itself",
    "Captioner": "commonest caption",
    "AnomalyDetector": "chance",
    "PCA": "the mean",
}


def summary(model: Any) -> str:
    """What was trained, and for how long."""
    if isinstance(model, Ensemble):
        return (
            f"{counted(len(model.estimators_), 'member')}. The first: "
            f"{summary(model.estimators_[0])}"
        )
    if not isinstance(model, NetworkEstimator):
        return ""
    return (
        f"{counted(model.settings_['n_members'], 'network')} with {_shape(model.settings_)}; "
        f"kept epoch {model.best_epoch_} of {len(model.history_)}{_ENDINGS[model.stop_reason_]}"
    )


def baseline_of(model: Any) -> str:
    """A heading for the `baseline` column of the model's scores."""
    if (name := type(model).__name__) == "Autoencoder":
        return f"PCA of {model.n_components_}"
    return _BASELINES.get(name, "baseline")


def describe_inputs(model: Any) -> list[str]:
    """What the inputs were made into, unless they are a table's columns; and any texts to write."""
    encoding, lines = getattr(model.encoding_, "pixels", model.encoding_), []
    if isinstance(encoding, ImageEncoding):
        kind = {1: "grey", 3: "colour"}.get(encoding.channels, f"{encoding.channels} channels")
        asked = ImageOptions(augment=getattr(model, "settings_", {}).get("augment"))
        changes = listed(augmentation(asked, Grid(*encoding.shape)) or ["nothing"])
        size = f"{encoding.width} x {encoding.height}"
        lines.append(f"Seen as {size} pixels in {kind}; augmented by {changes}.")
    elif isinstance(encoding, SignalEncoding):
        channels, steps = (
            counted(len(encoding.fill), "channel"),
            counted(encoding.usual_length, "step"),
        )
        lines.append(f"A usual sequence has {steps} of {channels}.")
    elif isinstance(encoding, WordEncoding):
        words = counted(encoding.usual_length, "word")
        lines.append(
            f"A usual text has {words}; {len(encoding.hashes):,} words, parts and pairs are known."
        )
    elif isinstance(encoding, ForecastEncoding):
        lines.append(_forecasting(encoding, model.settings_))

    written = getattr(getattr(model, "target_", None), "vocabulary", None)
    for side, vocabulary in {
        "Sources" if written else "Texts": encoding,
        "Targets": written,
    }.items():
        if kind := _TOKENS.get(type(vocabulary), ""):
            lines.append(f"{side} are cut into {kind}, of {len(vocabulary):,} kinds.")
    return lines


def strangest_rows(model: AnomalyDetector, X: Any, scores: Floats, n_rows: int) -> pd.DataFrame:
    """The lowest of the rows' `scores`, with the columns most to blame."""
    worst = np.argsort(scores)[:n_rows]
    blamed = [
        ", ".join(f"{name} {share:.0%}" for name, share in shares.nlargest(N_BLAMED).items())
        for _, shares in model.column_shares(take_rows(X, worst)).iterrows()
    ]
    columns = {"score": scores[worst], "columns most to blame": blamed}
    return pd.DataFrame(columns, pd.Index(worst + 1, name="row"))


def _forecasting(encoding: ForecastEncoding, settings: Mapping[str, Any]) -> str:
    time = " and ".join(encoding.roles.time_columns)
    steps = f"{time}, in steps of {encoding.clock.describe()}" if time else "row"
    season = f"a season of {encoding.season}" if encoding.season > 1 else "no season"
    return (
        f"Forecasting {encoding.roles.target} by {steps}: {settings['horizon']:,} ahead, from the "
        f"last {settings['lookback']:,}, with {season}."
    )


def _shape(settings: Mapping[str, Any]) -> str:
    def sizes(name: str) -> list[int]:
        return list(map(int, as_counts(name, settings[name])))

    parts, cell = [], settings.get("cell", "").upper()
    if "hidden_layer_sizes" in settings:
        parts.append(f"hidden layers {sizes('hidden_layer_sizes')}")
    if "n_components" in settings:
        parts.append(f"a code of {settings['n_components']}")
    if "channels" in settings:
        parts.append(f"convolutions {sizes('channels')}")
    if "n_layers" in settings:
        kind = "transformer" if settings.get("encoder") == "transformer" else cell
        kind = f"bidirectional {kind}" if settings.get("bidirectional") else kind
        layers = counted(settings["n_layers"], f"{kind} layer")
        parts.append(f"{layers} of {settings['hidden_size']}")
    if "attention" in settings:
        parts.append(f"one {cell} decoder with {settings['attention'] or 'no'} attention")
    return " and ".join(parts)
