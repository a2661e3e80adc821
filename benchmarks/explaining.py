"""Whether `diagnose` finds planted faults and passes healthy fits, and what a report costs."""

from pathlib import Path
from typing import Any

import pandas as pd

from benchmarks import forecasts, images, language, representations, sequences, translation
from benchmarks.harness import Setup, Turns, once, print_table, print_verdict, timed
from benchmarks.table_contenders import TABLES

SEEDS = (3, 4)  # the rules were written with the earlier ones in view
HELPED = 0.95  # the test error after the advice, over that before
MOST_SHARE, MOST_SECONDS = 0.2, 2

HEALTHY = (
    *TABLES,
    "penguins",
    *sequences.SIGNALS,
    sequences.TEXTS,
    *forecasts.SINGLES,
    "m3",
    *representations.TABLES,
    *("mnist", "mnist-codes", "cifar", "shakespeare", "cmudict"),
)


def planted() -> Turns:
    from benchmarks.faults import FAULTS

    yield {
        "runs": [
            {"planted": f.finding, "case": f.case} | f.run(seed) for f in FAULTS for seed in SEEDS
        ]
    }


def run_faults(setup: Setup) -> bool:
    runs = pd.DataFrame(once(planted)["runs"])
    runs = runs.assign(found=runs["after"].notna(), ratio=runs["after"] / runs["before"])
    rows = [
        [
            name,
            str(len(its)),
            str(its["found"].sum()),
            str((its["ratio"] < HELPED).sum()),
            f"{its['ratio'].median():.2f}",
        ]
        for name, its in runs.groupby("planted", sort=False)
    ]
    header = ["fault", "runs", "found", "advice helped", "test error after over before"]
    print_table("Planted faults", header, rows)
    for run in runs[~(runs["ratio"] < HELPED)].itertuples():
        print(f"- {run.case}: {run.findings}, {run.before:.2f} to {run.after:.2f}")
    found, helped = runs["found"].sum(), (runs["ratio"] < HELPED).sum()
    return all(
        [
            print_verdict(
                "the right finding in 90%", f"{found} of {len(runs)}", found >= 0.9 * len(runs)
            ),
            print_verdict(
                "its advice cuts the test error by 5% in 90%",
                f"{helped} of {found}",
                helped >= 0.9 * found,
            ),
        ]
    )


def _default_fit(data: str, name: str) -> tuple[Any, Any, Any]:
    """The estimator, and the training part of the data."""
    import netwright as nw

    if name in TABLES:
        X, _, y, _ = TABLES[name].split(data)
        return (nw.MLPClassifier if TABLES[name].has_classes else nw.MLPRegressor)(), X, y
    if name == "penguins":
        X = pd.read_csv(Path(data, "tables", "penguins.csv"))
        return nw.MLPClassifier(), X, X.pop("species")
    if name in forecasts.SINGLES:
        file, time, target, horizon, *_ = forecasts.SINGLES[name]
        table = pd.read_csv(Path(data, "forecasting", file), parse_dates=[time])
        return nw.Forecaster(horizon=horizon), table[[time, target]], None
    if name == "m3":
        model = nw.Forecaster(horizon=forecasts.M3_HORIZON, series="series", time="t")
        return model, forecasts.load_m3(data)[0], None
    if name in representations.TABLES:
        table = pd.read_csv(Path(data, "anomaly", representations.TABLES[name]))
        return nw.AnomalyDetector(), table.drop(columns="label"), None
    if name == "mnist-codes":
        return nw.Autoencoder(representations.N_COMPONENTS), images.load(data, "mnist")[0], None
    if name == "shakespeare":
        return nw.LanguageModel(), language.load(data)[0], None
    kinds = {"mnist": nw.ImageClassifier, "cifar": nw.ImageClassifier, "cmudict": nw.Seq2Seq}
    source = {"mnist": images, "cifar": images, "cmudict": translation}.get(name, sequences)
    X, _, y, _ = source.load(data, name)
    return kinds.get(name, nw.SequenceClassifier)(), X, y


def healthy(data: str, name: str) -> Turns:
    """The report's time includes its imports."""
    import netwright as nw

    model, X, y = _default_fit(data, name)
    fit = timed(lambda: model.set_params(random_state=SEEDS[0], verbose=False).fit(X, y))
    report = timed(lambda: nw.explain.report(model, X, y))
    findings = [finding.name for finding in nw.explain.diagnose(model, X, y)]
    yield {"fit": fit, "report": report, "findings": findings}


def run_reports(setup: Setup) -> bool:
    runs = {name: once(healthy, data=str(setup.data), name=name) for name in setup.chosen(HEALTHY)}
    rows = [
        [name, f"{run['fit']:.1f}", f"{run['report']:.1f}", ", ".join(run["findings"])]
        for name, run in runs.items()
    ]
    print_table("Default fits", ["data", "fit, s", "report, s", "findings"], rows)
    quiet = sum(not run["findings"] for run in runs.values())
    quick = sum(
        run["report"] <= max(MOST_SECONDS, MOST_SHARE * run["fit"]) for run in runs.values()
    )
    return all(
        [
            print_verdict("no alarm on 90%", f"{quiet} of {len(runs)}", quiet >= 0.9 * len(runs)),
            print_verdict(
                "a report takes a fifth of the fit, or 2 s",
                f"{quick} of {len(runs)}",
                quick == len(runs),
            ),
        ]
    )
