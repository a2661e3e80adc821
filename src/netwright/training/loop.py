"""The training loop: from networks, a loss and data to trained networks."""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from time import perf_counter
from typing import Any

import numpy as np
from jaxtyping import PyTree
lazy import pandas as pd

from netwright.nn.anatomy import Role, stack, take_apart
from netwright.options import TrainingOptions
from netwright.training import hosts
from netwright.training.checkpoints import Checkpoint
from netwright.training.devices import Devices
from netwright.training.epochs import Epochs
from netwright.training.identity import identify
from netwright.training.pace import Pace
from netwright.training.plan import Plan
from netwright.training.progress import showing_progress
from netwright.training.seeds import draw_seed
from netwright.training.sources import Source, as_source
from netwright.training.state import Epoch, StopReason, TrainingState
from netwright.training.step import Loss
from netwright.training.trainee import Member, Trainee


@dataclass(frozen=True, eq=False)
class Run:
    """The outcome of training."""

    networks: tuple[Any, ...]  # each member's, as at the best epoch
    best_epoch: int
    stop_reason: StopReason
    epochs: tuple[Epoch, ...]
    state: TrainingState  # after the last step, for `resume`

    @property
    def network(self) -> Any:
        """The trained network, or the stacked members if there are several."""
        return stack(self.networks)

    @property
    def history(self) -> pd.DataFrame:
        """A row for each epoch."""
        return history_frame(self.epochs)


def history_frame(epochs: Sequence[Sequence[float]]) -> pd.DataFrame:
    """Epochs as a frame, counted from 1."""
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
        must have the batch on their first axis. Several hosts need it.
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
    seed = resume.seed if resume else draw_seed(options.random_state, options.checkpoint)
    if not _is_value(loss):
        loss = partial(loss)  # a new identity, and so a new compile: what it reads may have changed
    is_compared = options.checkpoint is not None or hosts.count() > 1
    identity = identify(members, options, plan, seed) if is_compared else {}
    hosts.check_alike(identity)
    n_weights = _n_weights(members[0].network)
    placements = Devices.for_members(len(members), n_weights, plan.batch_size, positions)
    trainees = [
        Trainee(
            member,
            loss,
            options.optimizer,
            plan,
            seed=(seed, index),
            carry=carry(devices.padded(plan.batch_size)) if carry else None,
            even_batches=even_batches,
            devices=devices,
        )
        for index, (member, devices) in enumerate(zip(members, placements, strict=True))
    ]
    state, ended_by, checkpoint = resume or _first_state(seed, trainees), None, None
    if options.checkpoint is not None:
        if resume:
            raise ValueError("A run goes on from its checkpoint by itself; leave resume out.")
        checkpoint = Checkpoint(options.checkpoint, identity)
        places = tuple(trainee.first_place for trainee in trainees)
        state, ended_by = checkpoint.read(state, places) or (state, None)

    last = state
    if ended_by is None:
        pace = Pace(options.max_time, started=started or perf_counter(), spent=state.seconds)
        epochs = Epochs(trainees, plan, pace)
        with (
            pace.catching_interrupt(),
            showing_progress(options.verbose, plan.max_epochs) as report,
        ):
            for last in epochs.rounds(state, report):
                if checkpoint:
                    checkpoint.offer(last)
                if on_epoch and not last.places:
                    on_epoch(last)
            ended_by, state = epochs.reason_to_stop(last), epochs.closed(last)
        assert ended_by is not None
        if checkpoint and ended_by == "interrupted":
            checkpoint.write(last)
        elif checkpoint:
            checkpoint.write(state, ended_by)

    if ended_by == "interrupted":
        warnings.warn("Training was interrupted; the best model so far is kept.", stacklevel=2)
    networks = [trainee.network(best) for trainee, best in zip(trainees, state.best, strict=True)]
    return Run(tuple(networks), state.best_epoch, ended_by, state.history, last)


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
