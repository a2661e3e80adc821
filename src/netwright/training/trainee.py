"""One network in training: its feeds, its state, and the calls to the compiled programs."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import jax
import numpy as np
from jaxtyping import PyTree
from numpy.typing import NDArray

from netwright.errors import DivergenceError
from netwright.nn.anatomy import Arrays, Role, take_apart
from netwright.training.devices import SHARED_OUT, Devices
from netwright.training.feed import CHUNK_STEPS, Feed
from netwright.training.plan import Plan
from netwright.training.sources import Source, as_source
from netwright.training.state import Place
from netwright.training.step import Constants, Course, Learner, Loss, Step, programs

NORM_EVERY = 16  # the gradient's norm adds a fifth to a step, so the history samples it
BLOW_UP = 1000.0  # a loss this many times the untrained network's has diverged


@dataclass(frozen=True, eq=False)
class Member:
    """A network and what it learns from."""

    network: PyTree
    data: Source | PyTree
    validation: Source | PyTree | None = None
    tie_to: PyTree | None = None


class Trainee:
    """A member during a run. Only one thread at a time may use it."""

    def __init__(
        self,
        member: Member,
        loss: Loss,
        optimizer: Any,
        plan: Plan,
        *,
        seed: tuple[int, int],
        carry: PyTree,
        even_batches: bool,
        devices: Devices,
    ) -> None:
        self._plan, self._seed, self._devices = plan, seed, devices
        self.first_place = Place(devices.place(carry, SHARED_OUT), np.zeros(4))
        self._skeleton, arrays = take_apart(member.network)
        self._programs = programs(Step(loss, self._skeleton, optimizer, devices))
        self._untrained = self._skeleton.select(arrays, Role.WEIGHT, Role.BIAS, Role.STATISTIC)
        source = as_source(member.data)
        constants = Constants(
            fixed=self._skeleton.select(arrays, Role.FIXED),
            rates=plan.rates | _weighting(source, plan, even_batches),
            anchor=None if member.tie_to is None else self._anchor(member.tie_to),
            seed=np.random.SeedSequence(seed).generate_state(2),
        )
        self._constants = devices.place(constants)

        # A short last batch would give batch norm the statistics of a row or two.
        even_batches = even_batches or Role.STATISTIC in self._skeleton.roles
        self._feed = self._new_feed(source, even=even_batches)
        self._validation = None
        if member.validation is not None:
            self._validation = self._new_feed(as_source(member.validation))
        self._epoch = 0

    def untrained(self) -> Learner:
        """The state before the first step."""
        return self._programs.start(self._untrained, self._constants.rates)

    def start_epoch(self, epoch: int, learner: Learner, place: Place) -> None:
        """Take up the epoch with this index, from `learner` and at `place`."""
        self._epoch, self.learner = epoch, self._devices.place(learner)
        self.place = place._replace(carry=self._devices.place(place.carry, SHARED_OUT))
        rng = np.random.default_rng((*self._seed, 1 + epoch)) if self._plan.shuffle else None
        self._feed.start(epoch, rng)
        self._feed.skip(place.n_steps)

    @property
    def epoch_is_over(self) -> bool:
        """Whether every example has been seen in this epoch."""
        return self._feed.exhausted

    @property
    def share_done(self) -> float:
        """How much of the longest possible run lies behind."""
        return float(self._share_after(self._feed.n_taken))

    def advance(self, budget_used: NDArray[np.float64]) -> int:
        """Take up to one step for each entry of `budget_used`, and say how many were taken."""
        n_steps = 0
        while n_steps < len(budget_used) and not self.epoch_is_over:
            n_steps += self._train_on_chunk(budget_used[n_steps:])
        return n_steps

    def _train_on_chunk(self, budget_used: NDArray[np.float64]) -> int:
        chunk, n_before = self._feed.take(len(budget_used))
        n_steps = len(n_before)
        done = np.maximum(self._share_after(n_before), budget_used[:n_steps])
        rates = np.zeros(CHUNK_STEPS, np.float32)
        rates[:n_steps] = self._plan.learning_rate * self._plan.schedule(done)
        course = Course(rates, (self.place.n_steps + np.arange(CHUNK_STEPS)) % NORM_EVERY == 0)

        self.learner, carry, log = self._programs.train(
            self.learner, self.place.carry, self._constants, chunk, course
        )
        # This waits, after which the chunk may be refilled. Adding step by step keeps the
        # history the same to the bit, wherever the clock cut the chunks.
        steps = np.column_stack([np.asarray(log)[:n_steps], course.measure_norm[:n_steps]])
        sums = np.vstack([self.place.sums, steps]).sum(0)
        self.place = Place(carry, sums, self.place.n_steps + n_steps, float(rates[n_steps - 1]))
        # Counting the unseen examples' loss as 0 keeps an early outlier from raising the alarm.
        self._check_loss(self.train_loss * self._feed.n_taken / len(self._feed.source))
        return n_steps

    @property
    def train_loss(self) -> float:
        """The mean loss of this epoch's batches so far."""
        return _mean(*self.place.sums[:2])

    @property
    def gradient_norm(self) -> float:
        """The mean of the norms sampled in this epoch, before clipping."""
        return _mean(*self.place.sums[2:])

    def validation_loss(self) -> float:
        """The loss on the validation data, or NaN if there is none."""
        if self._validation is None:
            return math.nan
        loss = self._mean_loss(self.learner.kept(), self._validation)
        if not math.isfinite(loss):
            self._check_loss(
                self._mean_loss(self.learner.kept(), self._new_feed(self._feed.source))
            )
            raise ValueError("The validation loss is not finite: look for NaN in its data.")
        return loss

    def network(self, arrays: Arrays) -> PyTree:
        """The member's network with these parameters and statistics."""
        if not all(np.isfinite(array).all() for array in arrays.values()):
            raise self._divergence("the weights are no longer finite")
        on_host = jax.device_get(arrays | self._constants.fixed)
        return self._skeleton.assemble(jax.device_put(on_host))

    def _check_loss(self, loss: float) -> None:
        # Measuring the untrained network takes a pass over the data, so it waits for a suspect.
        if loss <= BLOW_UP:
            return
        if not math.isfinite(self._untrained_loss):
            raise ValueError(
                "The loss is not finite even before training: look for NaN, infinities or huge "
                "numbers in the data and the starting weights."
            )
        if not loss <= BLOW_UP * (1 + abs(self._untrained_loss)):
            raise self._divergence(f"the loss went from {self._untrained_loss:.3g} to {loss:.3g}")

    def _divergence(self, sign: str) -> DivergenceError:
        rate = self._plan.learning_rate
        name = "the optimiser's rate" if math.isnan(rate) else f"learning_rate (now {rate:g})"
        return DivergenceError(
            f"Training diverged in epoch {self._epoch + 1}: {sign}. Lower {name}, "
            "set clip_norm, or bring the inputs and targets to a scale near 1."
        )

    @cached_property
    def _untrained_loss(self) -> float:
        return self._mean_loss(self._untrained, self._new_feed(self._feed.source))

    def _new_feed(self, source: Source, *, even: bool = False) -> Feed:
        return Feed(source, self._plan.batch_size, self._devices, even=even)

    def _share_after(self, n_examples: Any) -> Any:
        epochs = self._epoch + np.minimum(1, n_examples / len(self._feed.source))
        return epochs / self._plan.max_epochs

    def _mean_loss(self, arrays: Arrays, feed: Feed) -> float:
        carry, sums = self.first_place.carry, np.zeros(2)
        feed.start(self._epoch)
        while not feed.exhausted:
            chunk, _ = feed.take()
            carry, more = self._programs.evaluate(arrays | self._constants.fixed, carry, chunk)
            sums += np.asarray(more)
        return _mean(*sums)

    def _anchor(self, other: PyTree) -> Arrays:
        skeleton, arrays = take_apart(other)
        anchor = skeleton.select(arrays, Role.WEIGHT, Role.BIAS)
        own = self._skeleton.select(self._untrained, Role.WEIGHT, Role.BIAS)
        if jax.tree.map(np.shape, anchor) != jax.tree.map(np.shape, own):
            raise ValueError("tie_to must be a network with the same layers, of the same sizes.")
        return anchor


def _weighting(source: Source, plan: Plan, even_batches: bool) -> dict[str, Any]:
    """With even batches, the mean weight by which to divide in place of each batch's own."""
    weights = source.known_weights()
    if weights is None:
        return {}
    weights = weights[weights > 0]
    if even_batches:
        return {"mean_weight": np.float32(weights.mean())}
    if plan.batch_size == 1 and np.ptp(weights):
        raise ValueError("Weights have no effect on the mean of one example; raise batch_size.")
    return {}


def _mean(total: float, weight: float) -> float:
    return float(total / weight) if weight else 0.0
