"""Time to a good model on five tables, at everyone's defaults."""

import sys
from statistics import fmean, geometric_mean, median

from benchmarks.harness import SEEDS, Contender, Figures, Setup, print_table, print_verdict
from benchmarks.table_contenders import MODELS, TABLES, fits

BUDGET_ROUNDS = 9
BUDGET_SHARE = 0.4  # asked for, so that the measured time stays within a half


def run(setup: Setup) -> bool:
    names = setup.chosen(TABLES)
    if not names:
        return True
    results = {name: {model: _cold(model, name, setup) for model in MODELS} for name in names}
    races = {name: _race(name, setup) for name in names}
    _print_tables(results, races)
    return _judge(results, races)


def _cold(model: str, table: str, setup: Setup) -> Figures:
    """The figures of a fresh process; for netwright, their means over three seeds."""
    python = setup.torch_python if model == "RealMLP" else sys.executable
    runs = []
    for seed in SEEDS if model == "netwright" else SEEDS[:1]:
        with Contender(
            fits, python, model=model, table=table, folder=str(setup.data), seed=seed
        ) as c:
            runs.append(c.turn() | c.turn())
    return {name: fmean(run[name] for run in runs) for name in runs[0]}


def _race(table: str, setup: Setup) -> Figures:
    """Warm fits in turn: scikit-learn's MLP, then netwright held to half of that time."""
    common = {"table": table, "folder": str(setup.data), "seed": 0}
    with (
        Contender(fits, model="scikit-learn MLP", **common) as peer,
        Contender(fits, model="netwright", **common) as ours,
    ):
        for contender in (peer, ours, peer, ours):
            contender.turn()
        warm = median(ours.turn({"random_state": seed})["seconds"] for seed in SEEDS)
        theirs, own = [], []
        for round_ in range(BUDGET_ROUNDS):
            theirs.append(peer.turn({"random_state": 0}))
            budget = BUDGET_SHARE * median(run["seconds"] for run in theirs)
            own.append(ours.turn({"random_state": SEEDS[round_ % 3], "max_time": budget}))
    return {
        "warm": warm,
        "peer_seconds": median(run["seconds"] for run in theirs),
        "peer_loss": theirs[0]["loss"],
        "seconds": median(run["seconds"] for run in own),
        "loss": fmean(run["loss"] for run in own),
    }


def _loss(value: float) -> str:
    return f"{value:,.0f}" if value > 1000 else f"{value:#.4g}"


def _print_tables(results: dict[str, dict[str, Figures]], races: dict[str, Figures]) -> None:
    print_table(
        "Test loss (seconds for a cold fit, peak memory)",
        ["table", "measure", *MODELS],
        (
            [
                name,
                "log loss" if TABLES[name].has_classes else "RMSE",
                *(
                    f"{_loss(f['loss'])} ({f['seconds']:.2f} s, {f['peak_mb']:.0f} MB)"
                    for f in row.values()
                ),
            ]
            for name, row in results.items()
        ),
    )
    print_table(
        "Once compiled: loss (seconds)",
        ["table", "scikit-learn MLP", "netwright in half its time", "netwright's default fit"],
        (
            [
                name,
                f"{_loss(race['peer_loss'])} ({race['peer_seconds']:.3f} s)",
                f"{_loss(race['loss'])} ({race['seconds']:.3f} s)",
                f"{race['warm']:.2f} s",
            ]
            for name, race in races.items()
        ),
    )
    print_table(
        "Milliseconds to predict one raw row, and 100,000",
        ["table", *MODELS],
        (
            [name, *(f"{1000 * f['one']:.1f}, {1000 * f['many']:.0f}" for f in row.values())]
            for name, row in results.items()
        ),
    )
    print()


def _judge(results: dict[str, dict[str, Figures]], races: dict[str, Figures]) -> bool:
    def ours_over_realmlp(figure: str) -> list[float]:
        return [row["netwright"][figure] / row["RealMLP"][figure] for row in results.values()]

    losses, memory = ours_over_realmlp("loss"), ours_over_realmlp("peak_mb")
    speed = 1 / geometric_mean(ours_over_realmlp("seconds"))
    one, many = (1 / max(ours_over_realmlp(figure)) for figure in ("one", "many"))
    race_loss = max(race["loss"] / race["peer_loss"] for race in races.values())
    race_time = max(race["seconds"] / race["peer_seconds"] for race in races.values())
    coverage = {name: row["netwright"].get("coverage") for name, row in results.items()}
    covered = {name: share for name, share in coverage.items() if share is not None}
    verdicts = [
        (
            "loss over RealMLP's, geometric mean at most 0.97 and none above 1.03",
            f"{geometric_mean(losses):.3f}, worst {max(losses):.3f}",
            geometric_mean(losses) <= 0.97 and max(losses) <= 1.03,
        ),
        ("cold fit at least 10 times as fast as RealMLP", f"{speed:.1f} times", speed >= 10),
        (
            "scikit-learn's MLP matched in half its time",
            f"at worst {race_loss:.3f} of its loss and {race_time:.2f} of its time",
            race_loss <= 1 and race_time <= 0.5,
        ),
        (
            "predicting at least twice as fast as RealMLP",
            f"at worst {one:.1f} times for one row and {many:.1f} times for 100,000",
            min(one, many) >= 2,
        ),
        (
            "90% intervals cover 87% to 93%",
            ", ".join(f"{name} {share:.1%}" for name, share in covered.items()),
            all(0.87 <= share <= 0.93 for share in covered.values()),
        ),
        ("peak memory below RealMLP's", f"at most {max(memory):.2f} of it", max(memory) <= 1),
    ]
    return all([print_verdict(*verdict) for verdict in verdicts])  # noqa: C419  (print them all)
