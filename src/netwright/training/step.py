"""The compiled programs: many training steps in one call, and the loss over many batches."""

import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import optax
from jaxtyping import Array, Bool, Float, PRNGKeyArray, PyTree

from netwright import optim
from netwright.nn.anatomy import Arrays, Role, Skeleton, Tracked, take_apart
from netwright.training.compiling import compiled
from netwright.training.devices import SHARED_OUT, WHOLE, Devices
from netwright.training.feed import Chunk
from netwright.training.keys import wrap_key

OPTIMIZER_RATES = ("momentum", "beta1", "beta2")

_LOOKING_UP = threading.Lock()


class Batch(NamedTuple):
    """What a loss function is given."""

    data: PyTree
    mask: Bool[Array, "batch"]  # false for padding, and for examples of weight 0
    key: PRNGKeyArray | None  # None in validation
    carry: PyTree  # what the batch before handed on


class Losses(NamedTuple):
    """What a loss function may return in place of bare values."""

    values: Float[Array, "batch *tokens"]
    mask: Bool[Array, "batch *tokens"] | None = None  # which values are real
    carry: PyTree = None  # handed to the next batch, without its gradient


type Loss = Callable[[Any, Batch], Array | Losses]
type Rates = Mapping[str, Any]


class Learner(NamedTuple):
    """All of one network that changes from step to step."""

    arrays: Arrays  # parameters and running statistics
    optimizer_state: PyTree
    average: Arrays | None
    n_steps: Any

    def kept(self) -> Arrays:
        """The arrays to validate and to hand out."""
        return self.arrays if self.average is None else self.average


class Constants(NamedTuple):
    """What stays the same over one network's run, yet may differ between runs of one program."""

    fixed: Arrays
    rates: Rates  # holds only the strengths in use
    anchor: Arrays | None  # the parameters to tie to
    seed: Any


class Course(NamedTuple):
    """The host's instructions for each step of a chunk."""

    learning_rate: Any
    measure_norm: Any


@dataclass(frozen=True)
class Step:
    """All that the compiled programs depend on, apart from shapes."""

    loss: Loss
    skeleton: Skeleton
    optimizer: Any  # a name in `optim`, or an Optax transform
    devices: Devices

    def start(self, arrays: Arrays, rates: Rates) -> Learner:
        """The state before the first step."""
        state = self._rule(0.0, rates).init(self._parameters(arrays))
        return Learner(arrays, state, arrays if "averaging" in rates else None, jnp.int32(0))

    def train(
        self, learner: Learner, carry: PyTree, constants: Constants, chunk: Chunk, course: Course
    ) -> tuple[Learner, PyTree, Array]:
        """Take a chunk's steps, noting each one's summed loss, weight and gradient norm."""

        def step(index: Array, state: tuple[Learner, PyTree, Array]) -> tuple[Any, ...]:
            learner, carry, log = state
            data, weights = jax.tree.map(lambda x: x[index], (chunk.data, chunk.weights))
            key = wrap_key(constants.seed, self.devices.own_index())
            key = jax.random.fold_in(key, learner.n_steps)
            batch = Batch(data, weights > 0, key, carry)
            gradient, reports, (total, weight, carry) = self._gradient(
                learner, constants, batch, weights
            )
            gradient, norm = _clip(gradient, constants.rates, measure=course.measure_norm[index])
            lr = course.learning_rate[index]
            learner = self._update(learner, constants, gradient, reports, lr)
            return learner, carry, log.at[index].set(jnp.stack([total, weight, norm]))

        log = jnp.zeros((len(chunk.weights), 3), "float32")
        return jax.lax.fori_loop(0, chunk.n_steps, step, (learner, carry, log))

    def evaluate(self, arrays: Arrays, carry: PyTree, chunk: Chunk) -> tuple[PyTree, Array]:
        """Sum the loss and its weight over a chunk, with the network as in prediction."""
        network = self.skeleton.assemble(arrays)

        def step(index: Array, state: tuple[PyTree, Array]) -> tuple[PyTree, Array]:
            carry, sums = state
            data, weights = jax.tree.map(lambda x: x[index], (chunk.data, chunk.weights))
            losses = self.loss(network, Batch(data, weights > 0, None, carry))
            total, weight, carry = weigh(losses, weights)
            return carry, sums + jnp.stack([total, weight])

        carry, sums = jax.lax.fori_loop(0, chunk.n_steps, step, (carry, jnp.zeros(2, "float32")))
        return carry, self.devices.add_up(sums)

    def _gradient(
        self, learner: Learner, constants: Constants, batch: Batch, weights: Array
    ) -> tuple[Arrays, Arrays, tuple[Array, Array, PyTree]]:
        """The gradient of the mean loss plus penalties, and the running statistics' reports."""
        rates = constants.rates
        point = optim.gradient_point(self._parameters(learner.arrays), learner.optimizer_state)
        penalised = self.skeleton.select(point, Role.WEIGHT)
        noisy = {}
        if "weight_noise" in rates:
            same_on_all_devices = jax.random.fold_in(wrap_key(~constants.seed), learner.n_steps)
            keys = jax.random.split(same_on_all_devices, len(penalised))
            for (name, w), key in zip(penalised.items(), keys, strict=True):
                noisy[name] = w + rates["weight_noise"] * jax.random.normal(key, w.shape, w.dtype)

        def summed_loss(arrays: Arrays) -> tuple[Array, tuple[Array, PyTree]]:
            network = self.skeleton.assemble(arrays | constants.fixed)
            losses = self.loss(network, batch)
            total, weight, carry = weigh(losses, weights)
            divisor = weight
            if "mean_weight" in rates:
                _, divisor, _ = weigh(losses, jnp.where(batch.mask, rates["mean_weight"], 0))
            return total, (jnp.stack([total, weight, divisor]), carry)

        found, (sums, carry) = jax.grad(summed_loss, has_aux=True)(learner.arrays | point | noisy)
        gradient, (total, weight, divisor) = self.devices.add_up((self._parameters(found), sums))
        gradient = optax.tree.scale(1 / jnp.where(divisor > 0, divisor, 1), gradient)
        # The penalties' gradients are written out, so that they fuse with the update.
        if "l2" in rates:
            gradient |= {name: gradient[name] + rates["l2"] * w for name, w in penalised.items()}
        if constants.anchor is not None:
            pull = optax.tree.sub(point, constants.anchor)
            gradient = optax.tree.add_scale(gradient, 2 * rates["tie_strength"], pull)
        return gradient, self.skeleton.select(found, Role.STATISTIC), (total, weight, carry)

    def _update(
        self, learner: Learner, constants: Constants, gradient: Arrays, reports: Arrays, lr: Array
    ) -> Learner:
        rates = constants.rates
        parameters = self._parameters(learner.arrays)
        updates, state = self._rule(lr, rates).update(gradient, learner.optimizer_state, parameters)
        if "weight_decay" in rates:
            for name, w in self.skeleton.select(parameters, Role.WEIGHT).items():
                updates[name] -= lr * rates["weight_decay"] * w
        arrays = optax.apply_updates(parameters, updates)
        if reports:
            arrays |= self._absorb(learner.arrays | constants.fixed, reports)

        average = learner.average
        if average is not None:
            # The window grows with the run, so this needs no guess at when the run will end.
            share = 1 / (1 + rates["averaging"] * learner.n_steps.astype("float32"))
            average = jax.tree.map(lambda old, new: old + share * (new - old), average, arrays)
        return Learner(arrays, state, average, learner.n_steps + 1)

    def _absorb(self, arrays: Arrays, reports: Arrays) -> Arrays:
        """The running statistics after this step."""
        updated = jax.tree.map(
            lambda node, report: node.absorb(report) if isinstance(node, Tracked) else node,
            self.skeleton.assemble(arrays),
            self.skeleton.assemble(arrays | reports),
            is_leaf=lambda node: isinstance(node, Tracked),
        )
        return self.skeleton.select(take_apart(updated)[1], Role.STATISTIC)

    def _parameters(self, arrays: Arrays) -> Arrays:
        return self.skeleton.select(arrays, Role.WEIGHT, Role.BIAS)

    def _rule(self, lr: float | Array, rates: Rates) -> optax.GradientTransformation:
        if not isinstance(self.optimizer, str):
            return self.optimizer
        own = {name: rates[name] for name in OPTIMIZER_RATES if name in rates}
        return getattr(optim, self.optimizer)(lr, **own)


class Programs(NamedTuple):
    """A `Step`'s methods, compiled."""

    start: Callable[..., Learner]
    train: Callable[..., tuple[Learner, PyTree, Array]]
    evaluate: Callable[..., tuple[PyTree, Array]]


def programs(step: Step) -> Programs:
    """The programs for `step`, shared by every run that has an equal one, on any thread."""
    with _LOOKING_UP:
        return _programs(step)


@lru_cache(maxsize=32)
def _programs(step: Step) -> Programs:
    state, chunk = (WHOLE, SHARED_OUT), Chunk(SHARED_OUT, SHARED_OUT, WHOLE)
    return Programs(
        compiled(step.start),
        step.devices.compile(step.train, (*state, WHOLE, chunk, WHOLE), (*state, WHOLE)),
        step.devices.compile(step.evaluate, (*state, chunk), (SHARED_OUT, WHOLE)),
    )


def weigh(losses: Array | Losses, weights: Float[Array, "batch"]) -> tuple[Array, Array, PyTree]:
    """The weighted sum of the real values, the sum of their weights, and the carry."""
    values, mask, carry = losses if isinstance(losses, Losses) else Losses(losses)
    # More axes are tokens only if declared so: (batch, 1) - (batch,) is a common slip.
    if values.shape[:1] != weights.shape or (values is losses and values.size != len(weights)):
        raise ValueError(
            f"The loss must give a value for each of the batch's {len(weights)} examples, so "
            f"that padding can be left out; it gave shape {values.shape}. For a value for each "
            "token, return Losses."
        )
    weights = jnp.broadcast_to(weights.reshape(-1, *[1] * (values.ndim - 1)), values.shape)
    if mask is not None:
        weights = jnp.where(mask, weights, 0)
    total = jnp.where(weights > 0, weights * values, 0).sum()
    return total.astype("float32"), weights.sum(), carry


def _clip(gradient: Arrays, rates: Rates, *, measure: Array) -> tuple[Arrays, Array]:
    """The gradient within `clip_norm`, and its norm before that, or 0 if not to `measure`."""

    def norm_of(gradient: Arrays) -> Array:
        return optax.tree.norm(gradient).astype("float32")

    if "clip_norm" not in rates:
        return gradient, jax.lax.cond(measure, norm_of, lambda _: jnp.float32(0), gradient)
    norm = norm_of(gradient)
    clipped = optax.tree.scale(jnp.minimum(1, rates["clip_norm"] / norm), gradient)
    return clipped, jnp.where(measure, norm, 0)
