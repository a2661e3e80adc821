"""The training loop: epochs, validation and the reasons to stop."""

import secrets
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from operator import methodcaller
from statistics import fmean
from time import perf_counter
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from jaxtyping import PyTree

from netwright.nn.anatomy import Role, stack, take_apart
from netwright.options import TrainingOptions
from netwright.options.checks import SEED, check_value
from netwright.training.devices import Devices
from netwright.training.feed import CHUNK_STEPS
from netwright.training.pace import Pace
from netwright.training.plan import Plan
from netwright.training.progress import Report, showing_progress
from netwright.training.sources import Source, as_source
from netwright.training.state import Epoch, TrainingState
from netwright.training.step import Loss
from netwright.training.trainee import Member, Trainee
from netwright.training.workers import side_by_side

if TYPE_CHECKING:
    import pandas as pd

StopReason = Literal["max_epochs", "early_stopping", "max_time", "interrupted"]


@dataclass(frozen=True, eq=False)
class Run:
    """The outcome of training."""

    networks: tuple[Any, ...]  # each member's, as at the best epoch
    best_epoch: int
    stop_reason: StopReason
    epochs: tuple[Epoch, ...]
    state: TrainingState  # after the last whole epoch, for `resume`

    @property
    def network(self) -> Any:
        """The trained network, or the stacked members if there are several."""
        return stack(self.networks)

    @property
    def history(self) -> "pd.DataFrame":
        """A row for each epoch."""
        return history_frame(self.epochs)


def history_frame(epochs: Sequence[Sequence[float]]) -> "pd.DataFrame":
    """Epochs as a frame, counted from 1."""
    import pandas as pd

    index = pd.RangeIndex(1, len(epochs) + 1, name="epoch")
    return pd.DataFrame(np.array(epochs, float), index, list(Epoch._fields))


def train(
    network: PyTree,
    loss: Loss,
    data: Source | PyTree,
    options: TrainingOptions | None = None,
    *,
    validation: Source | PyTree | None = None,
    tie_to: PyTree | None = None,
    **keywords: Any,
) -> Run:
    """Train one network.

    Parameters
    ----------
    network
        An Equinox module, or any pytree. Its floating-point arrays are trained.
    loss
        `loss(network, batch)` gives a value for each example of a `Batch`, or `Losses`.
    data, validation
        A pytree of arrays with the examples along their first axis, `Examples` or a `Stream`.
    options
        By default Adam on batches of 32 for 200 epochs, stopped early if there is `validation`.
    tie_to
        A network of the same shape, towards which the parameters are pulled.
    **keywords
        `carry`, `resume`, `on_epoch`, `even_batches` and `positions`, as for `train_members`.
    """
    return train_members([Member(network, data, validation, tie_to)], loss, options, **keywords)


def train_members(
    members: Sequence[Member],
    loss: Loss,
    options: TrainingOptions | None = None,
    *,
    carry: Callable[[int], PyTree] | None = None,
    resume: TrainingState | None = None,
    on_epoch: Callable[[TrainingState], None] | None = None,
    even_batches: bool = False,
    positions: float | None = None,
    started: float | None = None,
) -> Run:
    """Train networks of one shape side by side; they stop together, on their mean validation loss.

    Parameters
    ----------
    carry
        For a loss that returns `Losses.carry`: gives, from the batch size, the state that is handed
        to the first batch of each pass.
    resume
        Go on from this state, of a run with the same members, loss and options.
    on_epoch
        Called with the state after each whole epoch.
    even_batches
        Let every batch count alike: the last is not short, and a batch's weighted sum is divided
        by the weight of an average batch, so that a rare, heavy example keeps its whole say.
    positions
        At about how many places an example uses each parameter, such as its time steps. Give it
        to let a lone member's batches be split over devices, where that is faster. The loss must
        then treat each example by itself, `nn.BatchNorm` aside, and its carry and random draws
        must have the batch on their first axis.
    started
        The `time.perf_counter()` from which `max_time` counts, if before this call.
    """
    options = options or TrainingOptions()
    plan = Plan.settle(
        options,
        max(as_source(member.data).largest_batch() for member in members),
        validated=all(member.validation is not None for member in members),
        tied=any(member.tie_to is not None for member in members),
    )
    seed = resume.seed if resume else draw_seed(options.random_state)
    if not _is_value(loss):
        loss = partial(loss)  # a new identity, and so a new compile: what it reads may have changed
    devices = Devices.beside_others(len(members))
    if positions is not None and len(members) == 1:
        devices = Devices.worth_using(_n_weights(members[0].network), plan.batch_size, positions)
    trainees = [
        Trainee(
            member,
            loss,
            options.optimizer,
            plan,
            seed=(seed, index),
            carry=carry(plan.batch_size) if carry else None,
            even_batches=even_batches,
            devices=devices,
        )
        for index, member in enumerate(members)
    ]
    state = resume or _first_state(seed, trainees)
    spent = state.history[-1].seconds if state.history else 0.0
    pace = Pace(options.max_time, started=(started or perf_counter()) - spent)

    whole = state
    with pace.catching_interrupt(), showing_progress(options.verbose, plan.max_epochs) as report:
        while not (reason := _reason_to_stop(state, whole, plan, pace)):
            for trainee, learner in zip(trainees, state.learners, strict=True):
                trainee.start_epoch(len(state.history), learner)
            finished = _run_epoch(trainees, pace, report, state.history)
            learners = tuple(trainee.learner for trainee in trainees)
            state = state.after(_summarise(trainees, pace), learners, plan.stops_early)
            if finished:
                whole = state
                if on_epoch:
                    on_epoch(state)

    if reason == "interrupted":
        warnings.warn("Training was interrupted; the best model so far is kept.", stacklevel=2)
    networks = [trainee.network(best) for trainee, best in zip(trainees, state.best, strict=True)]
    return Run(tuple(networks), state.best_epoch, reason, state.history, whole)


def draw_seed(random_state: Any) -> int:
    """A seed: the number given, one drawn from the generator given, or else a fresh one."""
    if random_state is None:
        return secrets.randbits(32)
    if isinstance(random_state, np.random.RandomState | np.random.Generator):
        return int.from_bytes(random_state.bytes(4))
    check_value("random_state", random_state, SEED)
    return int(random_state)


def _is_value(loss: Loss) -> bool:
    """Whether `loss` is a frozen dataclass, and so does the same as any that equals it."""
    options = getattr(loss, "__dataclass_params__", None)
    return options is not None and options.frozen and options.eq


def _n_weights(network: PyTree) -> int:
    skeleton, arrays = take_apart(network)
    return sum(weight.size for weight in skeleton.select(arrays, Role.WEIGHT).values())


def _first_state(seed: int, trainees: Sequence[Trainee]) -> TrainingState:
    learners = tuple(trainee.untrained() for trainee in trainees)
    return TrainingState(seed, learners, tuple(learner.kept() for learner in learners))


def _run_epoch(
    trainees: Sequence[Trainee], pace: Pace, report: Report, history: Sequence[Epoch]
) -> bool:
    """Advance the members in rounds, so that a stop finds them level. False if cut short."""
    busy = list(trainees)
    while True:
        began = perf_counter()
        budget_used = pace.budget_used(min(pace.round_steps(), CHUNK_STEPS))
        n_steps = side_by_side(methodcaller("advance", budget_used), busy)
        pace.record_round(max(n_steps), began)
        report(max(busy[0].share_done, budget_used[0]), history)
        busy = [trainee for trainee in busy if not trainee.epoch_is_over]
        if not busy or pace.interrupted or pace.out_of_time:
            return not busy


def _summarise(trainees: Sequence[Trainee], pace: Pace) -> Epoch:
    return Epoch(
        train_loss=fmean(trainee.train_loss for trainee in trainees),
        validation_loss=fmean(side_by_side(Trainee.validation_loss, trainees)),
        gradient_norm=fmean(trainee.gradient_norm for trainee in trainees),
        learning_rate=trainees[0].learning_rate,
        seconds=pace.elapsed,
    )


def _reason_to_stop(
    state: TrainingState, whole: TrainingState, plan: Plan, pace: Pace
) -> StopReason | None:
    if not state.history:
        return None
    if pace.interrupted:
        return "interrupted"
    if len(whole.history) >= plan.max_epochs:
        return "max_epochs"
    if pace.out_of_time:
        return "max_time"
    if len(state.history) - state.best_epoch >= plan.patience:
        return "early_stopping"
    return None
