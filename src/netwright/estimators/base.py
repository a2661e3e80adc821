"""What every network estimator shares: settings, fitted state and the model file."""

import dataclasses
from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, Self

import jax
import numpy as np
import pandas as pd
from jaxtyping import PyTree

from netwright import nn
from netwright.estimators.allowance import Allowance
from netwright.estimators.folds import Folds
from netwright.estimators.saving import Model, is_data
from netwright.options import NetworkOptions
from netwright.training import Member, Run, train_members
from netwright.training.loop import history_frame
from netwright.training.seeds import draw_seed
from netwright.training.step import Loss

CUSTOM = "custom"  # stands in a saved model's settings for what only code could describe


class Task(NamedTuple):
    """What the training loop is given, beside the networks; see `train_members`."""

    folds: Folds[Any]
    loss: Loss
    positions: float
    carry: Callable[[int], PyTree] | None = None


class NetworkEstimator(NetworkOptions, Model):
    """An encoding of the user's data, a network, and a loss for the training loop.

    Attributes
    ----------
    members_
        The trained networks, as Equinox modules.
    settings_
        Every option that took effect, with the values chosen for those left open.
    history_
        A frame with a row for each epoch.
    best_epoch_
        The epoch whose weights were kept, counted from 1.
    stop_reason_
        "max_epochs", "early_stopping", "max_time" or "interrupted".
    """

    members_: tuple[Any, ...]
    settings_: dict[str, Any]
    history_: pd.DataFrame
    best_epoch_: int
    stop_reason_: str

    _saved = (*Model._saved, "best_epoch_", "stop_reason_")
    # The options that a warm start or a tie takes over if they are left open, and that it must.
    _architecture: tuple[str, ...] = ("n_members",)
    _encoding_options: tuple[str, ...] = ()

    @property
    def network_(self) -> Any:
        """The trained network. With several members, each array has a leading axis over them."""
        return nn.stack(self.members_)

    def _state(self) -> dict[str, Any]:
        return super()._state() | {
            "settings": {n: v if is_data(n, v) else CUSTOM for n, v in self.settings_.items()},
            "history": self.history_.to_numpy(),
            "members": [nn.take_apart(member)[1] for member in self.members_],
        }

    @classmethod
    def _restore(cls, state: Mapping[str, Any]) -> Self:
        estimator = super()._restore(state)
        estimator.settings_ = state["settings"]
        estimator.history_ = history_frame(state["history"])

        plain = {name: value for name, value in estimator.settings_.items() if str(value) != CUSTOM}
        plain["init"] = "zeros"
        settings = cls(**plain)
        settings._check()
        # The settings may claim any size; the arrays cannot. Tied layers are drawn twice.
        n_weights = 2 * sum(array.size for array in state["members"][0].values())
        rng = Allowance(np.random.default_rng(0), n_weights)
        skeleton, blank = nn.take_apart(estimator._rebuild(settings, rng))
        needed = jax.tree.map(lambda array: (array.shape, array.dtype), blank)
        found = jax.tree.map(lambda array: (array.shape, array.dtype), state["members"])
        if found != [needed] * estimator.settings_["n_members"]:
            raise ValueError("The arrays do not fit the network that the settings describe.")
        estimator.members_ = tuple(map(skeleton.assemble, jax.device_put(state["members"])))
        return estimator

    @abstractmethod
    def _rebuild(self, settings: Self, rng: np.random.Generator) -> Any:
        """One untrained member for the fitted encoding."""

    @abstractmethod
    def _task_on(self, X: Any, y: Any, most_examples: int) -> Task:
        """How one fitted member would be trained on a sample of this data."""

    @property
    def _is_warm(self) -> bool:
        return self.warm_start and hasattr(self, "members_")

    def _begin_fit(self, tie_to: Any) -> tuple[Self | None, int]:
        """Check the options. Gives the model whose encoding is taken over, if any, and the seed."""
        self._check()
        if tie_to is not None and not (type(tie_to) is type(self) and hasattr(tie_to, "members_")):
            raise ValueError(f"tie_to must be a fitted {type(self).__name__}.")
        parent = self if self._is_warm else tie_to
        if parent is not None:
            self._check_parent(parent)
        # A warm start keeps its seed by default, so that the same rows get the same folds.
        if self._is_warm and self.random_state is None:
            return parent, self.settings_["random_state"]
        return parent, draw_seed(self.random_state, self.checkpoint)

    def _check_parent(self, parent: Self) -> None:
        """Raise unless this fit can take over the encoding of `parent`."""
        earlier = parent.settings_
        if earlier["preset"] != self.preset:
            raise ValueError(f"The earlier model needs preset={earlier['preset']!r}.")
        for name in self._encoding_options:
            own = getattr(self, name)
            if (
                own is not None
                and str(own) != "auto"
                and not np.array_equal(own, earlier.get(name, ()))
            ):
                raise ValueError(f"{name} has no effect: the earlier model's encoding is kept.")

    def _inheriting(self, defaults: dict[str, Any], parent: Self | None) -> dict[str, Any]:
        """The recipe's `defaults`, with the shape of `parent` if there is one."""
        earlier = {} if parent is None else parent.settings_
        return defaults | {name: earlier[name] for name in self._architecture if name in earlier}

    def _settle(self, defaults: Mapping[str, Any], seed: int, folds: Folds[Any]) -> Self:
        """A copy of the options, with the recipe's `defaults` for those left open."""
        chosen = {name: value for name, value in defaults.items() if getattr(self, name) is None}
        stops_early = self.early_stopping
        if stops_early is None:
            asked = self.preset == "tuned" or self.patience is not None
            stops_early = asked and folds.validation is not None
        if not stops_early:
            chosen.pop("patience", None)
        return dataclasses.replace(
            self,
            **chosen,
            early_stopping=stops_early,
            validation_fraction=folds.fraction,
            random_state=seed,
        )

    def _starting_from(self, fresh: list[Any]) -> list[Any]:
        """`fresh` networks; in a warm start, with what the fitted ones have learned."""
        if not self._is_warm:
            return fresh
        learned = [nn.take_apart(member) for member in self.members_]
        skeleton, arrays = nn.take_apart(fresh[0])
        roles = (nn.Role.WEIGHT, nn.Role.BIAS, nn.Role.STATISTIC)
        carried = [earlier.select(its_arrays, *roles) for earlier, its_arrays in learned]
        shapes = jax.tree.map(np.shape, [skeleton.select(arrays, *roles)] * len(fresh))
        if jax.tree.map(np.shape, carried) != shapes:
            raise ValueError("warm_start needs the same members and layers as the earlier fit.")
        return [skeleton.assemble(arrays | one) for one in carried]

    def _train(self, settings: Self, members: Sequence[Member], loss: Loss, **more: Any) -> Run:
        return train_members(members, loss, settings, even_batches=self.preset == "tuned", **more)

    def _keep_run(self, run: Run, settings: Self) -> None:
        chosen = settings.get_params(deep=False) | {"checkpoint": None}
        unused = {f.name for f in dataclasses.fields(self) if f.default is chosen[f.name] is None}
        self.settings_ = {name: value for name, value in chosen.items() if name not in unused}
        self.members_, self.history_ = run.networks, run.history
        self.best_epoch_, self.stop_reason_ = run.best_epoch, run.stop_reason
        self.reading_ = None
