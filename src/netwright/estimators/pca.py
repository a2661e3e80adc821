"""Principal component analysis."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from netwright.data.table_vectors import Vectors
from netwright.data.vectors import as_table_or_images, learn_vectors
from netwright.estimators.axes import Axes
from netwright.estimators.coding import Coder
from netwright.estimators.saving import all_or_nothing
from netwright.linalg import Floats
from netwright.options import CodeOptions


@dataclass(kw_only=True, eq=False, repr=False)
class PCA(CodeOptions, Coder):
    """Codes along the directions in which a table or a set of images varies most.

    Its parameters are the fields of `netwright.options.CodeOptions`. By default it keeps all
    components.
    """

    _saved = (*Coder._saved, "encoding_", "axes_")

    @all_or_nothing
    def fit(self, X: Any, y: None = None) -> Self:
        """Find the axes, by an eigendecomposition of the covariance."""
        self._check_code()
        encoding, x = learn_vectors(as_table_or_images(X), self, for_network=False, tuned=True)
        if (self.n_components or 0) > min(x.shape):
            raise ValueError(
                f"n_components={self.n_components} is more than the data allows, with "
                f"n_samples={len(x)} and n_features={x.shape[1]}."
            )
        self.axes_ = Axes.learn(x, self.n_components or min(x.shape))
        self.encoding_, self.reading_ = encoding, None
        return self

    @property
    def n_components_(self) -> int:
        return len(self.axes_.components)

    @property
    def components_(self) -> Floats:
        """(n_components, inputs): the axes. A table's numbers come first, and then its levels."""
        return self.axes_.components

    @property
    def mean_(self) -> Floats:
        """The centre, in the order of the axes' entries."""
        return self.axes_.mean

    @property
    def explained_variance_(self) -> Floats:
        """The variance along each axis: the covariance's eigenvalues."""
        return self.axes_.variances

    @property
    def explained_variance_ratio_(self) -> Floats:
        """Each axis's share of the whole variance."""
        return self.axes_.variances / (self.axes_.total_variance or 1)

    @property
    def _axes(self) -> Axes:
        return self.axes_

    def _to_codes(self, x: Vectors) -> Vectors:
        return self.axes_.encode(x)

    def _from_codes(self, codes: Vectors) -> Vectors:
        return self.axes_.decode(codes)

    def _baseline(self, x: Vectors) -> Vectors:
        return np.broadcast_to(self.axes_.mean, x.shape)
