"""Trained networks' forecasts from some origins, as numbers and as a long frame."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from netwright import nn
from netwright.data.forecasting import EncodedPanel
from netwright.data.panel import Panel, Slots
from netwright.data.roles import select
from netwright.data.times import like_column
from netwright.linalg import Floats
from netwright.training.predicting import mean_outputs

DOUBT = 3  # with so many independent forecasts and no gain, a network is half trusted


@dataclass(frozen=True, eq=False)
class Forecasts:
    """Each array is (origins, horizon), in the target's units."""

    panel: Panel
    slots: Slots
    median: Floats
    spread: Floats
    floor: Floats  # (origins, 1): no value is expected below it

    @staticmethod
    def by(
        members: Sequence[nn.ForecastNetwork],
        data: EncodedPanel,
        origins: Slots,
        lookback: int,
        trust: float,
    ) -> Forecasts:
        """The mean of the members' forecasts."""
        panel, members = data.panel, [member.trusting(trust) for member in members]
        outputs = mean_outputs(members, data.inputs(origins, lookback), lambda x: x.astype(float))
        floor, slots = data.floors(origins)[:, None], origins[:, None] + np.arange(panel.room)
        median = np.maximum(outputs[..., 0] + data.offsets(origins)[:, None], floor)
        return Forecasts(panel, slots, median, outputs[..., 1], floor)

    @property
    def origins(self) -> Slots:
        """Each forecast's first slot."""
        return self.slots[:, 0]

    @property
    def truth(self) -> Floats:
        """What happened, or NaN."""
        return self.panel.values[self.slots]

    @property
    def n_independent(self) -> float:
        """How many forecasts that do not overlap would cover the same known values."""
        return len(np.unique(self.slots[~np.isnan(self.truth)])) / self.panel.room

    def trust_over(self, guesses: Forecasts) -> float:
        """How far to go from `guesses` towards these: the more so, the more data or the more gain.

        On a lone short series, a network mostly learns noise.
        """
        own, plain = (np.nanmean(abs(f.median - self.truth), 1) + 1e-300 for f in (self, guesses))
        error_ratio = min(1, np.exp(np.log(own / plain).mean()))
        return float(1 - error_ratio * DOUBT / (DOUBT + self.n_independent))

    def table(self, given: pd.DataFrame, *columns: Mapping[str, Any]) -> pd.DataFrame:
        """A row for each origin and step: its series and time, typed as `given`, and `columns`."""
        table = self.panel.labels(self.slots.ravel())
        if time := self.panel.roles.time:
            table[time] = like_column(table[time], select(given, [time])[time])
        for name, values in (item for part in columns for item in part.items()):
            if name in table:
                raise ValueError(f"Column {name!r} would clash with one of the output; rename it.")
            table[name] = np.broadcast_to(values, self.slots.shape).ravel()
        return table
