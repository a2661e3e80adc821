"""One network that forecasts one series or thousands."""

import dataclasses
from collections.abc import Sequence
from functools import partial
from time import perf_counter
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from netwright import nn
from netwright.data.forecasting import EncodedPanel, ForecastEncoding
from netwright.data.panel import Panel, Slots
from netwright.data.roles import Roles, as_long_frame, select
from netwright.data.seasons import find_season
from netwright.estimators import backtest, encoders, origins
from netwright.estimators.allowance import Allowance
from netwright.estimators.bands import Bands
from netwright.estimators.base import NetworkEstimator, Task
from netwright.estimators.folds import Folds, asks_for_validation, holds_out
from netwright.estimators.forecast_network import build_forecast_network
from netwright.estimators.forecasts import Forecasts
from netwright.estimators.recipes import forecasting as recipes
from netwright.estimators.saving import all_or_nothing
from netwright.options import ForecastOptions
from netwright.options.checks import forbid
from netwright.training import Member, Run
from netwright.training.checkpoints import part_of
from netwright.training.sources import Source

FIRST_STAGE_SHARE = 0.75  # of `max_time`, if a refit follows


class Forecaster(ForecastOptions, NetworkEstimator):
    """A neural network that forecasts the series of a long frame: a row for each series and time.

    Its parameters are the fields of `netwright.options.ForecastOptions`.

    Attributes
    ----------
    encoding_
        The columns' roles, the frequency, the season and the covariates' scalers.
    trust_
        The share of the networks' correction to the first guess that is applied.
    bands_
        What the intervals need; None if no steps were validated on.
    extent_
        Where each training series ended.
    validation_scores_
        As from `evaluate`, on the steps that chose the epoch, before any refit. None if there were
        none, or after loading.
    """

    encoding_: ForecastEncoding
    trust_: float
    bands_: Bands | None
    extent_: backtest.Extent
    validation_scores_: pd.DataFrame | None = None

    _saved = (*NetworkEstimator._saved, "encoding_", "trust_", "bands_", "extent_")
    _architecture = (*encoders.ENCODER_SHAPE, "lookback")
    _encoding_options = (
        *("target", "time", "series", "static", "past", "known_future"),
        *("horizon", "season", "calendar"),
    )

    @all_or_nothing
    def fit(
        self, X: Any, y: None = None, *, X_val: Any = None, tie_to: Forecaster | None = None
    ) -> Self:
        """Train on the series in `X`. If this fails, an earlier fit stays as it was.

        Parameters
        ----------
        X_val
            Later rows of the same series to validate on, in place of the last steps of `X`.
        tie_to
            A fitted forecaster of the same shape. This one takes over its encoding, and is pulled
            towards its parameters with `tie_strength`.
        """
        started = perf_counter()
        parent, seed = self._begin_fit(tie_to)
        if y is not None:
            raise ValueError("A forecaster takes its target as a column of X; leave y out.")
        panel, cuts = self._read_training(X, X_val, parent)
        encoding = self._learn_encoding(panel, cuts) if parent is None else parent.encoding_
        data = EncodedPanel(encoding, panel)
        defaults = recipes.forecast_recipe(self, cuts - panel.starts, encoding.season)
        defaults = self._inheriting(defaults, parent)
        defaults |= {"season": encoding.season, "calendar": bool(encoding.cycles)}

        lookback = self.lookback or defaults["lookback"]
        n_drawn = recipes.windows_per_epoch(self, int((cuts - panel.starts).sum()))
        held_out = origins.validation_origins(data, cuts, lookback)
        if not len(held_out) and (X_val is not None or asks_for_validation(self)):
            raise ValueError(f"There are too few steps to validate a horizon of {self.horizon} on.")
        folds: Folds[Source] = Folds.alike(
            self.n_members or defaults["n_members"],
            origins.TrainingWindows(data, cuts, lookback, n_drawn),
            origins.examples_at(data, held_out, lookback, panel.values) if len(held_out) else None,
            self.validation_fraction,
        )
        defaults["refit"] = X_val is None and bool(len(held_out)) and self.preset == "tuned"
        settings = self._settle(defaults, seed, folds)
        rng = Allowance(np.random.default_rng(seed))
        networks = [build_forecast_network(settings, encoding, rng) for _ in folds.training]
        run = settings._train_first(folds.members(self._starting_from(networks), tie_to), started)

        trust, bands, scores = 1.0 if parent is None else parent.trust_, None, None
        if self._is_warm and X_val is None:  # the members may know the last steps already
            bands = self.bands_
        elif len(held_out):
            trust, bands, scores = _validate(
                run.networks, data, held_out, lookback, encoding.season
            )
        if settings.refit:
            everything = origins.TrainingWindows(data, panel.ends, lookback, n_drawn)
            members = Folds.alike(len(networks), everything, None).members(run.networks, tie_to)
            run = settings._train_again(run, members)

        self.encoding_, self.extent_ = encoding, backtest.Extent.of(panel)
        self.trust_, self.bands_, self.validation_scores_ = trust, bands, scores
        self._keep_run(run, settings)
        return self

    def predict(self, history: Any, future: Any = None, level: float | None = None) -> pd.DataFrame:
        """The median forecast for the horizon after each series's last row, as a long frame.

        Parameters
        ----------
        history
            Rows of any series, seen in training or not.
        future
            The series, time and `known_future` columns for the steps to be forecast.
        level
            Adds `lower` and `upper`, which hold about this share of the true values.
        """
        check_is_fitted(self)
        if (future is None) == bool(known := self.encoding_.roles.known_future):
            raise ValueError(
                f"The model needs the future of {', '.join(map(repr, known))}; give it as future."
                if known
                else "future has no effect on a model without known_future columns; leave it out."
            )
        frame = as_long_frame(history)
        data = self._read(frame, future)
        panel = data.panel
        if not (usable := data.has_history(panel.ends, self.settings_["lookback"])).all():
            raise ValueError(
                f"There is no value of {panel.roles.target!r} in the last "
                f"{self.settings_['lookback']} steps of {panel.name(usable.argmin())}."
            )
        forecasts = Forecasts.by(
            self.members_, data, panel.ends, self.settings_["lookback"], self.trust_
        )
        values = {panel.roles.target: forecasts.median}
        return forecasts.table(frame, values, self._interval(forecasts, level))

    def backtest(
        self, X: Any, n_origins: int | None = None, *, level: float | None = None
    ) -> pd.DataFrame:
        """Forecasts of each series's last `n_origins` horizons, each from the rows before it.

        Beside the series and time, a row has its `steps_ahead`, the target, the `forecast` and the
        `seasonal_naive` one. By default the horizons are those that follow the training data.
        """
        frame = as_long_frame(X)
        forecasts = self._rolling(frame, n_origins)
        return forecasts.table(
            frame,
            {"steps_ahead": 1 + np.arange(forecasts.panel.room)},
            {forecasts.panel.roles.target: forecasts.truth},
            {"seasonal_naive": backtest.seasonal_naive(forecasts, self.encoding_.season)},
            {"forecast": forecasts.median},
            self._interval(forecasts, level),
        )

    def evaluate(self, X: Any, n_origins: int | None = None) -> pd.DataFrame:
        """The errors of `backtest`, beside those of the seasonal naive forecast."""
        return backtest.scores(self._rolling(as_long_frame(X), n_origins), self.encoding_.season)

    def score(self, X: Any, y: None = None) -> float:
        """Minus the mean absolute error of `backtest`, so that higher is better."""
        return -float(self.evaluate(X).loc["mae", "model"])

    def _task_on(self, X: Any, y: Any, most_examples: int) -> Task:
        data, lookback = self._read(as_long_frame(X)), self.settings_["lookback"]
        windows = origins.TrainingWindows(data, data.panel.ends, lookback, most_examples)
        return Task(Folds.alike(1, windows, None), origins.ForecastLoss(), lookback)

    def _read_training(self, X: Any, X_val: Any, parent: Self | None) -> tuple[Panel, Slots]:
        """The series, and where the steps of each that are not to be trained on begin."""
        frame = as_long_frame(X)
        roles = Roles.learn(frame, self) if parent is None else parent.encoding_.roles
        n_rows, held = len(frame), holds_out(self, has_given_validation=X_val is not None)
        if not held and self.refit:
            forbid(self, "refit", because="unless the last steps of X are validated on")
        if X_val is not None:
            parts = [select(part, roles.columns) for part in (frame, as_long_frame(X_val))]
            frame = pd.concat(parts, ignore_index=True)
        panel = Panel.read(frame, roles, self.horizon, parent and parent.encoding_.clock)

        if np.isnan(panel.values).all():
            raise ValueError(f"Column {roles.target!r} has no values.")
        cuts = panel.ends_after(panel.slots[panel.rows.index < n_rows])
        if X_val is not None and (cuts == panel.ends).all():
            raise ValueError("X_val must hold later rows than X, or other series.")
        if (longest := (cuts - panel.starts).max()) < self.horizon + 2:
            raise ValueError(
                f"A horizon of {self.horizon} needs a series of at least {self.horizon + 2} steps; "
                f"the longest, {panel.name((cuts - panel.starts).argmax())}, has {longest}."
            )
        return panel, origins.cut_tails(panel, self.validation_fraction) if held else cuts

    def _learn_encoding(self, panel: Panel, cuts: Slots) -> ForecastEncoding:
        if self.calendar and panel.clock.unit == "number":
            raise ValueError("calendar has no effect unless the times are dates; leave it out.")
        season = self.season or panel.clock.season
        season = season or find_season(
            [panel.values[a:b] for a, b in zip(panel.starts, cuts, strict=True)]
        )
        tuned = self.preset == "tuned"
        calendar = tuned if self.calendar is None else self.calendar
        return ForecastEncoding.learn(panel, cuts, int(season), calendar=calendar, scale=tuned)

    def _train_first(self, members: list[Member], started: float) -> Run:
        """With these settled options, leaving time for a refit."""
        max_time = self.max_time and self.max_time * (FIRST_STAGE_SHARE if self.refit else 1)
        return self._train_with(members, started, max_time=max_time)

    def _train_again(self, first: Run, members: list[Member]) -> Run:
        """`first`, with its networks trained for most of its epochs again, without validation."""
        n_epochs = recipes.refit_epochs(first.best_epoch)
        if not n_epochs or first.stop_reason == "interrupted":
            return first
        max_time = self.max_time and max(self.max_time - first.epochs[-1].seconds, 1e-3)
        changes = {"early_stopping": False, "patience": None, "max_time": max_time}
        checkpoint = part_of(self.checkpoint, "refit")
        second = self._train_with(
            members, None, max_epochs=n_epochs, checkpoint=checkpoint, **changes
        )
        return dataclasses.replace(first, networks=second.networks)

    def _train_with(self, members: list[Member], started: float | None, **changes: Any) -> Run:
        settings, loss = dataclasses.replace(self, **changes), origins.ForecastLoss()
        positions = 1 if self.preset == "tuned" else self.lookback
        return self._train(settings, members, loss, positions=positions, started=started)

    def _read(self, frame: pd.DataFrame, future: Any = None) -> EncodedPanel:
        encoding = self.encoding_
        panel = Panel.read(frame, encoding.roles, self.settings_["horizon"], encoding.clock)
        return EncodedPanel(encoding, panel, None if future is None else as_long_frame(future))

    def _rolling(self, frame: pd.DataFrame, n_origins: int | None) -> Forecasts:
        check_is_fitted(self)
        data, lookback = self._read(frame), self.settings_["lookback"]
        starts = backtest.rolling_origins(data, self.extent_, n_origins, lookback)
        return Forecasts.by(self.members_, data, starts, lookback, self.trust_)

    def _interval(self, forecasts: Forecasts, level: float | None) -> dict[str, Any]:
        if level is None:
            return {}
        if self.bands_ is None:
            raise ValueError(
                "Intervals are calibrated on validation steps, and this fit had none. Fit on more "
                "than two horizons, with validation_fraction or with X_val."
            )
        return dict(zip(("lower", "upper"), self.bands_.interval(forecasts, level), strict=True))

    def _rebuild(self, settings: Self, rng: np.random.Generator) -> nn.ForecastNetwork:
        return build_forecast_network(settings, self.encoding_, rng)


def _validate(
    networks: Sequence[nn.ForecastNetwork],
    data: EncodedPanel,
    starts: Slots,
    lookback: int,
    season: int,
) -> tuple[float, Bands, pd.DataFrame]:
    """How far to trust the networks over their first guess; and the bands and scores if so."""
    trusting = partial(Forecasts.by, networks, data, starts, lookback)
    trust = trusting(1).trust_over(trusting(0)) if networks[0].scales else 1.0
    forecasts = trusting(trust)
    bands = Bands.learn(forecasts, backtest.seasonal_naive(forecasts, season))
    return trust, bands, backtest.scores(forecasts, season)
