"""What a report shows of a forecaster."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from netwright.data.roles import as_long_frame
from netwright.estimators import Forecaster
from netwright.estimators.forecasts import Forecasts
from netwright.explain.evidence import Evidence
from netwright.explain.exhibits.exhibit import Exhibit
from netwright.explain.figures import unlabelled as figures

MOST_SERIES, N_HORIZONS, LEAST_STEPS = 4, 6, 40
LEVEL = 0.9


def exhibits(seen: Evidence) -> Iterator[Exhibit]:
    """A few series, with the forecast of their last horizon, and of the one to come."""
    model: Forecaster = seen.trial.model
    data, lookback = model._read(as_long_frame(seen.trial.X)), model.settings_["lookback"]
    panel = data.panel
    origins = {"forecast, a horizon ago": np.maximum(panel.ends - panel.room, panel.starts)}
    if not panel.roles.known_future:
        origins["forecast from now"] = panel.ends
    usable = np.flatnonzero(np.all([data.has_history(o, lookback) for o in origins.values()], 0))
    chosen = np.unique(
        usable[np.linspace(0, len(usable) - 1, MOST_SERIES).astype(int)] if len(usable) else []
    )
    if not len(chosen):
        return
    tables = {
        kind: _tables(model, Forecasts.by(model.members_, data, at[chosen], lookback, model.trust_))
        for kind, at in origins.items()
    }
    outlooks = {}
    for place, series in enumerate(chosen):
        n_steps = max(LEAST_STEPS, N_HORIZONS * panel.room)
        slots = np.arange(panel.starts[series], panel.ends[series])[-n_steps:]
        history = pd.Series(panel.values[slots], panel.times(slots))
        name = panel.name(series) if panel.roles.series else panel.roles.target
        outlooks[name] = figures.Outlook(history, {k: parts[place] for k, parts in tables.items()})

    caption = f"Shaded: the band for {LEVEL:.0%} of the values. " * (model.bands_ is not None)
    if seen.trial.standing != "held out":
        caption += "The model has seen the last horizon, so the earlier forecast may flatter."
    yield Exhibit("Forecasts", caption, figures.forecasts(outlooks))


def _tables(model: Forecaster, forecasts: Forecasts) -> list[pd.DataFrame]:
    bands = model._interval(forecasts, None if model.bands_ is None else LEVEL)
    columns = {"forecast": forecasts.median, **bands}
    return [
        pd.DataFrame(
            {n: values[row] for n, values in columns.items()}, forecasts.panel.times(slots)
        )
        for row, slots in enumerate(forecasts.slots)
    ]
