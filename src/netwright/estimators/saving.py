"""An estimator that a model file can hold."""

import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from functools import wraps
from typing import Any, Concatenate, Self

from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from netwright.data.reader import Reading
from netwright.estimators.model_file import write_model
from netwright.estimators.records import to_record


class Model(BaseEstimator, ABC):
    """Its file holds its parameters and the fitted attributes that it lists.

    Attributes
    ----------
    reading_
        How the command read the training file; None after a fit in Python.
    """

    reading_: Reading | None

    _saved: tuple[str, ...] = ("reading_",)

    @abstractmethod
    def fit(self, X: Any, y: Any) -> Self:
        """Learn from the data. If this fails, an earlier fit stays as it was."""

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the fitted model to one file, which `netwright.load` opens."""
        check_is_fitted(self)
        if not type(self).__module__.startswith(f"{__package__}."):
            raise TypeError(
                f"A model file holds no code, so a {type(self).__name__} could not be loaded from "
                "it; only netwright's own classes are saved."
            )
        write_model(path, type(self).__name__, self._state())

    def _state(self) -> dict[str, Any]:
        saved = {name: getattr(self, name) for name in self._saved}
        return {"params": self._saved_params(), **saved}

    def _saved_params(self) -> dict[str, Any]:
        params = self.get_params(deep=False)
        return {name: value for name, value in params.items() if is_data(name, value)}

    @classmethod
    def _restore(cls, state: Mapping[str, Any]) -> Self:
        """The estimator whose `_state` this is."""
        estimator = cls(**state["params"])
        for name in cls._saved:
            setattr(estimator, name, state[name])
        return estimator


def all_or_nothing[Fitted, **Arguments](
    fit: Callable[Concatenate[Fitted, Arguments], Fitted],
) -> Callable[Concatenate[Fitted, Arguments], Fitted]:
    """`fit`, putting every attribute back if it fails or is interrupted."""

    @wraps(fit)
    def guarded(self: Fitted, /, *arguments: Arguments.args, **named: Arguments.kwargs) -> Fitted:
        before = dict(vars(self))
        try:
            return fit(self, *arguments, **named)
        except BaseException:
            self.__dict__ = before
            raise

    return guarded


def is_data(name: str, value: Any) -> bool:
    """Whether a file should hold this option.

    Starting weights are bulk that it does not need, and a checkpoint is one machine's affair.
    """
    if name == "checkpoint":
        return False
    if name == "init":
        return value is None or isinstance(value, str)
    try:
        to_record(value, {}, name)
    except TypeError:
        return False
    return True
