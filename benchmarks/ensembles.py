"""What bagging and boosting gain, and the speed of bagging beside scikit-learn's."""

import warnings
from statistics import median
from typing import Any

from benchmarks.harness import Contender, Setup, Turns, once, print_table, print_verdict, timed

N_EPOCHS, BATCH_SIZE, WIDTH = 30, 32, 32
N_ROUNDS = 3


def _load(name: str) -> list[Any]:
    """X_train, X_test, y_train, y_test of a table that comes with scikit-learn, standardised."""
    from sklearn import datasets, model_selection, preprocessing

    X, y = getattr(datasets, f"load_{name}")(return_X_y=True)
    y = preprocessing.scale(y) if name == "diabetes" else y
    X, X_test, y, y_test = model_selection.train_test_split(X, y, random_state=0)
    scaler = preprocessing.StandardScaler().fit(X)
    return [scaler.transform(X), scaler.transform(X_test), y, y_test]


def bag_fits(library: str) -> Turns:
    """Ten networks of one shape, for the same number of Adam steps, on all cores."""
    warnings.simplefilter("ignore")  # scikit-learn warns that the epochs ran out
    X, X_test, y, y_test = _load("digits")
    n_rows = len(y) - len(y) % BATCH_SIZE  # the peer fails on a short batch with no drawn row
    X, y = X[:n_rows], y[:n_rows]
    shape = {"hidden_layer_sizes": (WIDTH,), "batch_size": BATCH_SIZE}
    if library == "netwright":
        from netwright import Bagging, MLPClassifier

        model = Bagging(MLPClassifier(preset="plain", max_epochs=N_EPOCHS, verbose=False, **shape))
    else:
        from sklearn.ensemble import BaggingClassifier
        from sklearn.neural_network import MLPClassifier

        member = MLPClassifier(max_iter=N_EPOCHS, n_iter_no_change=N_EPOCHS, alpha=0, **shape)
        model = BaggingClassifier(member, n_jobs=-1)
    while True:
        seconds = timed(lambda: model.set_params(random_state=0).fit(X, y))
        yield {"seconds": seconds, "accuracy": model.score(X_test, y_test)}


def gains() -> Turns:
    """The test error of one network, and of ten."""
    from netwright import Bagging, Boosting, MLPClassifier, MLPRegressor

    plain = {"preset": "plain", "learning_rate": 0.02, "random_state": 0, "verbose": False}
    weak = {"hidden_layer_sizes": (2,), "max_epochs": 50, "activation": "tanh"}
    cases = {
        "bagging 100 units; diabetes, 1 - R^2": (Bagging, MLPRegressor(**plain), "diabetes"),
        "boosting 2 units; digits, share wrong": (
            Boosting,
            MLPClassifier(**plain, **weak),
            "digits",
        ),
    }
    errors = {}
    for label, (ensemble, network, name) in cases.items():
        X, X_test, y, y_test = _load(name)
        errors[label] = [
            1 - m.fit(X, y).score(X_test, y_test) for m in (network, ensemble(network))
        ]
    yield {"errors": errors}


def run(setup: Setup) -> bool:
    errors = once(gains)["errors"]
    rows = [[label, *(f"{error:.3f}" for error in pair)] for label, pair in errors.items()]
    print_table("Test error", ["", "one network", "ten"], rows)

    with (
        Contender(bag_fits, library="netwright") as ours,
        Contender(bag_fits, library="scikit-learn") as peer,
    ):
        turns = [(ours.turn(), peer.turn()) for _ in range(1 + N_ROUNDS)]
    rows, warm = [], []
    for library, (cold, *later) in zip(
        ("netwright", "scikit-learn"), zip(*turns, strict=True), strict=True
    ):
        warm.append(median(run["seconds"] for run in later))
        rows.append(
            [library, f"{cold['accuracy']:.3f}", f"{cold['seconds']:.2f} s", f"{warm[-1]:.2f} s"]
        )
    print_table("Bagging at equal work", ["", "accuracy", "first fit", "later fits"], rows)
    print()
    speed, lowers = warm[1] / warm[0], all(ten < one for one, ten in errors.values())
    outcomes = [
        print_verdict("bagging and boosting lower the error", "see above", lowers),
        print_verdict("bagging twice as fast as scikit-learn's", f"{speed:.1f} times", speed >= 2),
    ]
    return all(outcomes)
