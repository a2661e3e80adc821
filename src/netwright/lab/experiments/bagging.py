"""The mean of k members, independent or bagged."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from netwright import (
    Bagging,
)
from netwright.explain.drawing import panels
from netwright.lab import plots
from netwright.lab.claims import Check, Claim
from netwright.lab.experiment import Experiment, Results
from netwright.lab.tools import (
    Floats,
    linear_model,
    power,
)


def measure(seed: int = 0, n_members: int = 16) -> Results:
    rng = np.random.default_rng(seed)
    truth, X_test = rng.normal(0, 0.3, 40), rng.normal(size=(500, 40))
    member = linear_model(40, optimizer="momentum", learning_rate=0.1, momentum=0.5, max_epochs=40)

    def sample() -> tuple[Floats, Floats]:
        X = rng.normal(size=(200, 40))
        return X, X @ truth + rng.normal(size=len(X))

    predictions = {
        "independent": np.array([member.fit(*sample()).predict(X_test) for _ in range(n_members)]),
        "bagged": Bagging(member, n_estimators=n_members, random_state=seed)
        .fit(*sample())
        .predict_members(X_test),
    }
    # A linear model of a linear truth has no bias, so its error from the truth is all variance.
    variances = pd.DataFrame(index=pd.Index([1, 2, 4, 8, n_members], name="members k"))
    for name, each in predictions.items():
        errors = each.reshape(n_members, -1) - X_test @ truth
        variances[name] = [
            np.mean(errors.reshape(-1, k, 500).mean(1) ** 2) for k in variances.index
        ]
    variances["v / k"] = variances.loc[1, "independent"] / variances.index
    return {"variances": variances}


def judge(variances: pd.DataFrame) -> list[Claim]:
    slope = power(variances["independent"])
    one, all_ = variances.iloc[0], variances.iloc[-1]
    return [
        Claim(
            "The mean of k independent members has a variance of v/k.",
            Check("Slope of log variance against log k", slope, -1.2, -0.8),
        ),
        Claim(
            "Bagging lowers its members' variance too, but only to what they have in common.",
            Check(
                "Variance of all bagged members' mean, over one's",
                all_["bagged"] / one["bagged"],
                at_most=0.8,
            ),
            Check(
                "The same, over that of as many independent ones",
                all_["bagged"] / all_["independent"],
                at_least=3,
            ),
        ),
    ]


def draw(variances: pd.DataFrame) -> Figure:
    with panels(inches=(6, 3.2)) as (figure, axes):
        plots.lines(
            axes, variances, title="Variance of the members' mean", xscale="log", yscale="log"
        )
    return figure


EXPERIMENT = Experiment(
    title="k independent members have variance v/k",
    idea="If each member errs with variance v and their errors are independent, averaging cancels "
    "most of it. That takes fresh data for each member. Bagging imitates this with bootstrap "
    "samples of one data set, so its members' errors have a covariance c, which no averaging "
    "removes. The members here are linear, which leaves bias out of the picture; bagging gains "
    "most on less stable ones.",
    equations=[
        r"\mathrm{Var}\left( \dfrac{1}{k} \sum_{i=1}^{k}\, e_i \right) = \dfrac{v}{k} + \dfrac{k - "
        r"1}{k}\,c",
    ],
    caption="A bootstrap sample repeats some rows and misses others, so one bagged member is "
    "worse than one independent.",
    tables={"variances": "The mean squared distance from the truth."},
    exercise="Use an MLPRegressor with a hidden layer as the member. Does the bag now beat one "
    "independent member?",
    measure=measure,
    judge=judge,
    draw=draw,
)
