"""Every estimator through Python, phase by phase, on tiny inputs and on ten times the usual."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks.harness import Setup, Turns, once, print_table, print_verdict, timed

TINY, N_EPOCHS, MOST_GROWTH = 200, 2, 12
USUAL_ROWS = {
    **dict.fromkeys(("MLPClassifier", "MLPRegressor", "Bagging", "Boosting"), 10_000),
    **dict.fromkeys(("SequenceClassifier", "SequenceRegressor", "Seq2Seq"), 2000),
    **dict.fromkeys(("Forecaster", "LanguageModel"), 4000),
    **dict.fromkeys(("ImageClassifier", "Captioner"), 1000),
    **dict.fromkeys(("Autoencoder", "AnomalyDetector", "PCA", "Perceptron"), 10_000),
}
_SHAPE = ("n_members", "hidden_layer_sizes", "hidden_size", "channels", "batch_size", "lookback")
_COLUMNS = {
    "import": "import",
    "tiny": "first tiny fit",
    "again": "again",
    "prepare": "encoding and the rest",
    "epoch": "an epoch",
    "prepare_10": "the same, at ten times the rows",
    "epoch_10": "an epoch",
    "first": "first prediction",
    "one": "one row",
    "many": "all rows",
    "save": "save",
    "load": "load",
}


def phases(name: str) -> Turns:
    """The defaults, but for two epochs. The larger data gets the usual size's network."""
    import netwright

    seconds = {"import": timed(lambda: getattr(netwright, name))}
    from tests.cases import CASES

    [case] = [case for case in CASES if case.name == name]

    def new(**shape: Any) -> Any:
        model = case.estimator(**case.needed)
        quick = {"max_epochs": N_EPOCHS, "verbose": False, "random_state": 0} | shape
        return model.set_params(
            **{n: quick[own] for n in model.get_params() if (own := n.split("__")[-1]) in quick}
        )

    def fit(model: Any, X: Any, y: Any) -> tuple[float, float]:
        """The seconds outside the epochs, and in one. What has no loop counts as one epoch."""
        total = timed(lambda: model.fit(X, y))
        if not case.is_network:
            return 0, timed(lambda: model.fit(X, y))  # the first may have compiled
        epoch = model.history_["seconds"].diff().iloc[-1]
        return max(0, total - N_EPOCHS * epoch), epoch

    tiny, usual, large = (case.data(n) for n in (TINY, USUAL_ROWS[name], 10 * USUAL_ROWS[name]))
    seconds |= {phase: timed(lambda: new().fit(*tiny)) for phase in ("tiny", "again")}
    model = new().fit(*usual)
    settings = getattr(getattr(model, "estimators_", [model])[0], "settings_", {})
    shape = {n: value for n, value in settings.items() if n in _SHAPE}
    seconds["prepare"], seconds["epoch"] = fit(model, *usual)
    seconds["prepare_10"], seconds["epoch_10"] = fit(new(**shape), *large)

    X, one = usual[0], usual[0][: 100 if name == "Forecaster" else 1]
    use = (
        getattr(model, "transform", None) or getattr(model, "cross_entropy", None) or model.predict
    )
    seconds["first"], seconds["one"] = timed(lambda: use(one)), timed(lambda: use(one), 9)
    use(X)
    seconds["many"] = timed(lambda: use(X))
    with TemporaryDirectory() as folder:
        seconds["save"] = timed(lambda: model.save(Path(folder, "model.nw")))
        seconds["load"] = timed(lambda: netwright.load(Path(folder, "model.nw")))
    yield seconds


def run(setup: Setup) -> bool:
    runs = {name: once(phases, name=name) for name in setup.chosen(USUAL_ROWS)}
    rows = [
        [name, f"{USUAL_ROWS[name]:,}", *(f"{run[phase]:.2g}" for phase in _COLUMNS)]
        for name, run in runs.items()
    ]
    print_table("Seconds for each phase", ["estimator", "rows", *_COLUMNS.values()], rows)
    growth = {name: run["epoch_10"] / run["epoch"] for name, run in runs.items()}
    worst = max(growth, key=growth.__getitem__)
    claim = f"ten times the data takes at most {MOST_GROWTH} times as long for an epoch"
    return print_verdict(claim, f"{growth[worst]:.1f} for {worst}", growth[worst] <= MOST_GROWTH)
