"""All that is measured of a fit, for the rules to judge."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import pandas as pd

from netwright.estimators import Autoencoder, Forecaster, Perceptron
from netwright.estimators.answering import Answers
from netwright.explain.course import Course
from netwright.explain.flow import GradientFlow, measure_flow
from netwright.explain.models import lead, network_of, rows_of
from netwright.explain.reference import Reference, consult_forest
from netwright.explain.trials import Trial, put_to_test

# Over the baseline: in the main measure; in that, if another shows none; and in any other.
LEAST_GAIN, LEAST_LONE_GAIN, LUCKY_GAIN = 0.02, 0.05, 0.2
OUTDONE, LEAST_MARGIN = 0.7, 0.06  # the forest's error over the model's; and their difference


@dataclass(frozen=True, eq=False)
class Evidence:
    """`model` is the one to be used. That of `trial` may be a first fit, on fewer rows."""

    model: Any
    trial: Trial
    reference: Reference | None
    probe: Callable[[], GradientFlow] | None  # of the trial's network

    @staticmethod
    def gather(model: Any, X: Any, y: Any, held_out: Trial | None = None) -> Evidence:
        """`X` and `y` are all the data at hand."""
        tested, *data = (held_out.model, held_out.X, held_out.y) if held_out else (model, X, y)
        network = network_of(tested)
        trial = held_out or put_to_test(model, X, y)
        rows = rows_of(model, X, y) if isinstance(model, Answers | Perceptron) else None
        probe = partial(measure_flow, network, *data) if network else None
        return Evidence(model, trial, consult_forest(model, rows) if rows else None, probe)

    @property
    def has_network(self) -> bool:
        """Whether there is a `flow` and a `course`."""
        return self.probe is not None

    @cached_property
    def flow(self) -> GradientFlow:
        """The gradients and the units. They cost a compile, so a rule asks for them last."""
        assert self.probe
        return self.probe()

    @cached_property
    def course(self) -> Course:
        """The learning curves."""
        return Course.of(lead(self.model), self.trial)

    @cached_property
    def trouble(self) -> str:
        """The sign that the model learned much less than it could; empty if there is none."""
        if self.reference and self.is_outdone:
            return (
                f"A quick forest explains {1 - self.reference.forest:.0%} of the targets' "
                f"variance, and this model {max(0, 1 - self.reference.model):.0%}."
            )
        # PCA and the seasonal naive forecast may be all that the data allows.
        is_level = (
            isinstance(self.model, Autoencoder | Forecaster)
            and self.trial.gains.min() > -LUCKY_GAIN
        )
        return self.score_beside_baseline if self.is_at_baseline and not is_level else ""

    @property
    def score_beside_baseline(self) -> str:
        """The main measure, in a sentence."""
        assert self.trial.scores is not None
        name = self.trial.gains.index[0]
        own, plain = self.trial.scores.loc[name]
        return f"Its {name.replace('_', ' ')} is {own:.4g}, and the baseline's {plain:.4g}."

    @cached_property
    def is_at_baseline(self) -> bool:
        """Whether the score shows no gain worth the name."""
        gains = self.trial.gains
        if self._weighs_classes:
            codes = pd.Series(self.model.target_.codes(self.trial.y))
            recalls = (codes == self.trial.decoded.argmax(1)).groupby(codes).mean()
            chance = 1 / len(self.model.classes_)
            if recalls.mean() > chance + LUCKY_GAIN * (1 - chance):
                return False
        least = LEAST_GAIN if gains.min() > 0 else LEAST_LONE_GAIN
        return bool(len(gains) and gains.iloc[0] < least and gains.max() < LUCKY_GAIN)

    @cached_property
    def is_outdone(self) -> bool:
        """Whether the quick forest is clearly better."""
        found = None if self._weighs_classes else self.reference
        return bool(found and found.forest < min(OUTDONE * found.model, found.model - LEAST_MARGIN))

    @property
    def _weighs_classes(self) -> bool:
        """Then it gives up some of the plain score on purpose."""
        return getattr(lead(self.model), "class_weight", None) is not None
