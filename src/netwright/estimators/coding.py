"""The one interface of `PCA` and `Autoencoder`."""

from abc import abstractmethod
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import TransformerMixin
from sklearn.utils import Tags, check_array
from sklearn.utils.validation import check_is_fitted

from netwright.data import vectors
from netwright.data.table_vectors import Vectors
from netwright.estimators.axes import Axes, fill_gaps
from netwright.estimators.columns import TakesTables
from netwright.estimators.saving import Model

type Reconstruct = Callable[[Vectors], Vectors]


class Coder(TakesTables, TransformerMixin, Model):
    """Turns rows or images into codes, and codes back into rows or images."""

    encoding_: vectors.Encoding

    def transform(self, X: Any) -> NDArray[Any]:
        """(examples, n_components): the codes."""
        return self._to_codes(self._filled(self._vectors(X), self._round_trip))

    def inverse_transform(self, X: Any) -> Any:
        """The rows or images that these codes stand for, in the training data's units."""
        check_is_fitted(self)
        codes = check_array(X)
        if codes.shape[1] != self.n_components_:
            raise ValueError(f"A code has {self.n_components_} numbers, not {codes.shape[1]}.")
        return self.encoding_.restore(self._from_codes(codes))

    def reconstruct(self, X: Any) -> Any:
        """`X` as its codes give it back, with its gaps filled.

        A frame keeps its columns and index; those that the model does not use are copied.
        """
        given = vectors.as_table_or_images(X)
        x = self._round_trip(self._filled(self._vectors(given), self._round_trip))
        restored: Any = self.encoding_.restore(x, given)
        if isinstance(X, pd.DataFrame):
            return restored.set_axis(X.columns, axis="columns")
        return restored[..., None] if getattr(X, "ndim", 0) > restored.ndim else restored

    def evaluate(self, X: Any, y: None = None) -> pd.DataFrame:
        """The reconstruction's error in the model's units, beside a baseline's.

        An autoencoder's baseline is PCA of the same size, and PCA's is the mean.
        """
        x = self._vectors(X)
        of_mean = np.nanmean(np.square(x - self._axes.mean))

        def scores(reconstruct: Reconstruct) -> dict[str, float]:
            error = np.nanmean(
                np.square(x - reconstruct(self._filled(x, reconstruct))), dtype=float
            )
            return {"squared_error": error, "explained": 1 - error / (of_mean or 1)}

        table = {"model": scores(self._round_trip), "baseline": scores(self._baseline)}
        return pd.DataFrame(table).rename_axis("measure")

    def score(self, X: Any, y: None = None) -> float:
        """The share of the variance about the training mean that the codes keep."""
        return float(self.evaluate(X).loc["explained", "model"])

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[np.object_]:
        """Names for the numbers in a code."""
        check_is_fitted(self)
        prefix = type(self).__name__.lower()
        return np.array([f"{prefix}{n}" for n in range(self.n_components_)], object)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = True
        return tags

    @property
    @abstractmethod
    def n_components_(self) -> int:
        """The numbers in a code."""

    @property
    @abstractmethod
    def _axes(self) -> Axes:
        """The training data's principal axes."""

    @abstractmethod
    def _to_codes(self, x: Vectors) -> Vectors:
        """The codes of vectors with no gaps."""

    @abstractmethod
    def _from_codes(self, codes: Vectors) -> Vectors:
        """The vectors that they stand for."""

    @abstractmethod
    def _baseline(self, x: Vectors) -> Vectors:
        """A simpler model's reconstruction."""

    def _round_trip(self, x: Vectors) -> Vectors:
        return self._from_codes(self._to_codes(x))

    def _vectors(self, X: Any) -> Vectors:
        check_is_fitted(self)
        return vectors.encode(self.encoding_, vectors.as_table_or_images(X), self)

    def _filled(self, x: Vectors, reconstruct: Reconstruct) -> Vectors:
        return fill_gaps(x, self._axes.mean, reconstruct)
