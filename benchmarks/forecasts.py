"""Forecasts at the defaults: the monthly series of M3 beside NHITS, and single series."""

from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.harness import SEEDS, Setup, Turns, once, print_table, print_verdict, timed

M3_HORIZON, M3_SEASON = 18, 12

# name: (file, time, target, horizon, the baseline's season, horizons to test on)
SINGLES = {
    "airline": ("airline-passengers.csv", "Month", "Passengers", 12, 12, 3),
    "melbourne": ("daily-min-temperatures.csv", "Date", "Temp", 30, 365, 12),
    "etth1": ("ETTh1.csv.gz", "date", "OT", 24, 24, 60),
}


def load_m3(data: str) -> tuple[pd.DataFrame, pd.DataFrame]:
    table = pd.read_csv(Path(data, "forecasting", "m3_monthly.csv.gz"))
    history, test = (table[table["split"] == part] for part in ("train", "test"))
    return history.drop(columns="split"), test.drop(columns="split")


def _mase(history: pd.DataFrame, both: pd.DataFrame) -> float:
    scale = history.groupby("series")["value"].apply(lambda v: v.diff(M3_SEASON).abs().mean())
    errors = (both["value"] - both["forecast"]).abs().groupby(both["series"]).mean(skipna=False)
    return float((errors / scale).mean(skipna=False))


def netwright_m3(data: str, seed: int) -> Turns:
    from netwright import Forecaster

    (history, test), found = load_m3(data), []
    columns = {"series": "series", "time": "t", "target": "value"}
    model = Forecaster(horizon=M3_HORIZON, random_state=seed, verbose=False, **columns)
    seconds = timed(lambda: found.append(model.fit(history).predict(history, level=0.9)))
    both = test.merge(found[0].rename(columns={"value": "forecast"}), how="left")
    coverage = both["value"].between(both["lower"], both["upper"]).mean()
    yield {"seconds": seconds, "mase": _mase(history, both), "coverage": float(coverage)}


def nhits_m3(data: str) -> Turns:
    import torch
    from neuralforecast import NeuralForecast
    from neuralforecast.models import NHITS

    torch.set_flush_denormal(True)
    (history, test), found = load_m3(data), []
    quiet = {"enable_progress_bar": False, "logger": False, "enable_checkpointing": False}
    model = NeuralForecast(
        [NHITS(M3_HORIZON, 3 * M3_HORIZON, start_padding_enabled=True, **quiet)], freq=1
    )

    def forecast() -> None:
        model.fit(history, id_col="series", time_col="t", target_col="value")
        found.append(model.predict())

    seconds = timed(forecast)
    both = test.merge(found[0].rename(columns={"NHITS": "forecast"}), how="left")
    yield {"seconds": seconds, "mase": _mase(history, both)}


def netwright_single(data: str, name: str, seed: int) -> Turns:
    from netwright import Forecaster

    file, time, target, horizon, season, n_horizons = SINGLES[name]
    table = pd.read_csv(Path(data, "forecasting", file), parse_dates=[time])[[time, target]]
    first = len(table) - n_horizons * horizon
    model = Forecaster(horizon=horizon, random_state=seed, verbose=False)
    seconds = timed(lambda: model.fit(table[:first]))
    found = model.backtest(table, n_horizons, level=0.9).dropna(subset=target)
    values = table[target].to_numpy()  # no horizon here is longer than its season
    yield {
        "seconds": seconds,
        "mae": float((found["forecast"] - found[target]).abs().mean()),
        "naive": float(np.abs(values[first:] - values[first - season : -season]).mean()),
        "coverage": float(found[target].between(found["lower"], found["upper"]).mean()),
    }


def _mean_over_seeds(contender: Any, **given: Any) -> dict[str, float]:
    runs = [once(contender, seed=seed, **given) for seed in SEEDS]
    return {name: fmean(run[name] for run in runs) for name in runs[0]}


def run(setup: Setup) -> bool:
    data, verdicts = str(setup.data), []
    if setup.chosen(["m3"]):
        ours = _mean_over_seeds(netwright_m3, data=data)
        peer = once(nhits_m3, setup.nhits_python, data=data)
        rows = [
            [name, f"{run['mase']:.3f}", f"{run['seconds']:.1f} s", f"{run['peak_mb']:.0f} MB"]
            for name, run in {"netwright": ours, "NHITS": peer}.items()
        ]
        print_table("M3 monthly", ["", "MASE", "cold fit and forecast", "memory"], rows)
        print()
        speed, coverage = peer["seconds"] / ours["seconds"], ours["coverage"]
        verdicts += [
            print_verdict("MASE at most 0.85", f"{ours['mase']:.4f}", ours["mase"] <= 0.85),
            print_verdict("3 times as fast as NHITS", f"{speed:.1f}", speed >= 3),
            print_verdict(
                "90% bands cover 85% to 95%", f"{coverage:.1%}", 0.85 <= coverage <= 0.95
            ),
        ]
    if runs := {
        n: _mean_over_seeds(netwright_single, data=data, name=n) for n in setup.chosen(SINGLES)
    }:
        cells = "{mae:.3f}|{naive:.3f}|{coverage:.0%}|{seconds:.1f} s"
        rows = [[name, *cells.format(**run).split("|")] for name, run in runs.items()]
        print_table(
            "Single series", ["data", "MAE", "seasonal naive", "within 90% bands", "cold fit"], rows
        )
        print()
        worst = max(run["mae"] / run["naive"] for run in runs.values())
        claim = "below the seasonal naive error on each"
        verdicts.append(print_verdict(claim, f"at worst {worst:.2f} of it", worst < 1))
    return all(verdicts)
