"""Taking the members through their epochs in rounds of steps, so that a stop finds them level."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from operator import methodcaller
from statistics import fmean

from netwright.training import hosts
from netwright.training.feed import CHUNK_STEPS
from netwright.training.pace import Pace
from netwright.training.plan import Plan
from netwright.training.progress import Report
from netwright.training.state import Epoch, StopReason, TrainingState
from netwright.training.step import Learner
from netwright.training.trainee import Trainee
from netwright.training.workers import side_by_side


@dataclass(frozen=True, eq=False)
class Epochs:
    """The members, their plan and their clock."""

    trainees: Sequence[Trainee]
    plan: Plan
    pace: Pace

    def rounds(self, state: TrainingState, report: Report) -> Iterator[TrainingState]:
        """The state after each round from `state` on, until there is a reason to stop."""
        if state.places:
            self._start(state)
        while not self.reason_to_stop(state):
            if not state.places:
                self._start(state)
            budget_used = self._take_round()
            report(max(self.trainees[0].share_done, budget_used), state.history)
            places = tuple(trainee.place for trainee in self.trainees)
            state = state._replace(
                learners=self._learners, places=places, seconds=self.pace.elapsed
            )
            if all(trainee.epoch_is_over for trainee in self.trainees):
                state = self.closed(state)
            yield state

    def closed(self, state: TrainingState) -> TrainingState:
        """The latest `state`, with any epoch under way validated and counted as it stands."""
        if not state.places:
            return state
        epoch = Epoch(
            train_loss=fmean(trainee.train_loss for trainee in self.trainees),
            validation_loss=fmean(_each(Trainee.validation_loss, self.trainees)),
            gradient_norm=fmean(trainee.gradient_norm for trainee in self.trainees),
            learning_rate=state.places[0].learning_rate,
            seconds=self.pace.elapsed,
        )
        return state.after(epoch, self.plan.stops_early)

    def reason_to_stop(self, state: TrainingState) -> StopReason | None:
        """None until a step has been taken."""
        if not (state.history or state.places):
            return None
        if self.pace.interrupted:
            return "interrupted"
        if len(state.history) >= self.plan.max_epochs:
            return "max_epochs"
        if self.pace.out_of_time:
            return "max_time"
        if len(state.history) - state.best_epoch >= self.plan.patience:
            return "early_stopping"
        return None

    @property
    def _learners(self) -> tuple[Learner, ...]:
        return tuple(trainee.learner for trainee in self.trainees)

    def _start(self, state: TrainingState) -> None:
        places = state.places or [trainee.first_place for trainee in self.trainees]
        for trainee, learner, place in zip(self.trainees, state.learners, places, strict=True):
            trainee.start_epoch(len(state.history), learner, place)

    def _take_round(self) -> float:
        """Gives the share of the time budget that was gone when it began."""
        began, busy = self.pace.elapsed, [one for one in self.trainees if not one.epoch_is_over]
        budget_used = self.pace.budget_used(min(self.pace.round_steps(), CHUNK_STEPS))
        n_steps = _each(methodcaller("advance", budget_used), busy)
        self.pace.record_round(max(n_steps), began)
        return float(budget_used[0])


def _each[Result](
    function: Callable[[Trainee], Result], trainees: Sequence[Trainee]
) -> list[Result]:
    """On several hosts the members take turns, so that their messages keep one order."""
    return side_by_side(function, trainees) if hosts.count() == 1 else list(map(function, trainees))
