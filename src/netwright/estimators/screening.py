"""Two signs of a strange row that need no network, and so cannot learn the anomalies away.

Each is a sum over the columns, in units of what nine in ten training rows stay below.
"""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy import special
from sklearn.utils import gen_batches
lazy from sklearn.cluster import KMeans

from netwright.data.scaling import sample_rows
from netwright.data.table_vectors import Vectors
from netwright.estimators.axes import Axes
from netwright.linalg import Floats

SAMPLE_ROWS = 10_000
N_KNOTS = 256
N_CLUSTERS, LEAST_CLUSTER_ROWS, NEAR_SHARE = 32, 3, 0.1
MOST_AXES, LEAST_VARIANCE = 64, 0.1
BLOCK_ROWS = 2**14
USUAL, ORDINARY = 0.9, 0.8  # shares of the training rows
LARGEST = 1e12  # standard deviations; squares stay finite


@dataclass(frozen=True, eq=False)
class Screen:
    """What the training rows' ranks, principal axes and clusters are."""

    knots: tuple[Floats, ...]  # for each number: values above their normal scores
    axes: Axes  # of the normal scores
    centres: Floats
    shares: Floats  # of the rows, in each cluster
    units: tuple[float, float] = (1, 1)
    limits: tuple[float, float] = (np.inf, np.inf)  # on an ordinary row's distances

    @staticmethod
    def learn(x: Vectors, n_numbers: int) -> Screen:
        """From standardised vectors, whose first `n_numbers` are numbers and the rest levels."""
        x = sample_rows(x, SAMPLE_ROWS)
        knots = tuple(map(_knots, x[:, :n_numbers].T))
        ranked = _normal_scores(x, knots)
        screen = Screen(knots, Axes.learn(ranked, min(MOST_AXES, *x.shape)), *_clusters(x))
        signs = screen._extremeness(ranked).sum(1), screen._remoteness(x).sum(1)
        units = usual_size(signs[0]), usual_size(signs[1])
        limits = (1 + 1e-6) * np.diag(np.quantile(screen._distances(ranked), [ORDINARY, USUAL], 0))
        return replace(screen, units=units, limits=tuple(limits.tolist()))

    def ranked(self, x: Vectors) -> Vectors:
        """Each number as the normal score of its rank, which no skew or outlier distorts."""
        return _normal_scores(x, self.knots)

    def signs(self, x: Vectors, ranked: Vectors) -> Floats:
        """Each value's part in both signs; none for a gap."""
        signs = np.empty(x.shape)
        for rows in gen_batches(len(x), BLOCK_ROWS):
            signs[rows] = self._extremeness(ranked[rows]) / self.units[0]
            signs[rows] += self._remoteness(x[rows]) / self.units[1]
        return signs

    def is_ordinary(self, ranked: Vectors) -> NDArray[np.bool_]:
        """Whether a row lies near the centre, and along no axis that few others do."""
        return np.all(self._distances(ranked) <= self.limits, axis=1)

    def _codes(self, ranked: Vectors) -> Floats:
        return self.axes.encode(np.where(np.isnan(ranked), self.axes.mean, ranked))

    def _distances(self, ranked: Vectors) -> Floats:
        """(rows, 2): the squares of the Euclidean and the Mahalanobis distance from the centre."""
        squares = self._codes(ranked) ** 2
        return np.c_[squares.sum(1), squares @ (1 / (self.axes.variances + LEAST_VARIANCE))]

    def _extremeness(self, ranked: Vectors) -> Floats:
        """`(C^(1/2) z)^2`: far out along the axes in which the rows vary most."""
        stretched = self._codes(ranked) * self.axes.variances**0.5 @ self.axes.components
        return np.where(np.isnan(ranked), 0, stretched**2)

    def _remoteness(self, x: Vectors) -> Floats:
        """The mean of `(x - centre)^2` over the nearest clusters that hold a tenth of the rows."""
        is_known, x = ~np.isnan(x), np.nan_to_num(x).clip(-LARGEST, LARGEST)
        nearest = (is_known @ (self.centres**2).T - 2 * x @ self.centres.T).argsort(1)
        taken = np.diff(self.shares[nearest].cumsum(1).clip(max=NEAR_SHARE), prepend=0) / NEAR_SHARE
        weights = np.empty_like(taken)
        np.put_along_axis(weights, nearest, taken, 1)
        squares = x**2 - 2 * x * (weights @ self.centres) + weights @ self.centres**2
        return is_known * squares.clip(0)


def usual_size(signs: Floats) -> float:
    """The unit for a sign. If most rows show none of it, the others still count."""
    return max(float(np.quantile(signs, USUAL)), 1e-3)


def _knots(column: Floats) -> Floats:
    ordered = np.sort(column[~np.isnan(column)])
    if not len(ordered):
        return np.zeros((2, 1))
    # Evenly spaced in normal scores, so that the tails are resolved.
    ends = special.ndtri(0.5 / len(ordered)) * np.linspace(1, -1, N_KNOTS)
    values = np.unique(ordered[(special.ndtr(ends) * len(ordered)).astype(int)])
    ranks = (ordered.searchsorted(values, "left") + ordered.searchsorted(values, "right")) / 2
    return np.array([values, special.ndtri(ranks / len(ordered))])


def _normal_scores(x: Vectors, knots: tuple[Floats, ...]) -> Vectors:
    ranked = x.copy()
    for place, (values, scores) in enumerate(knots):
        ranked[:, place] = np.interp(x[:, place], values, scores)
    return np.where(np.isnan(x), np.nan, ranked)


def _clusters(x: Vectors) -> tuple[Floats, Floats]:
    """Centres and their shares. Those of a row or two are left out: they would be those rows."""
    x = np.nan_to_num(x)
    distinct = np.unique(x[np.random.default_rng(0).permutation(len(x))[:1000]], axis=0)
    size = int(np.clip(len(x) // (2 * LEAST_CLUSTER_ROWS), 1, min(N_CLUSTERS, len(distinct))))
    first = np.random.default_rng(0).choice(distinct, size, replace=False)
    found = KMeans(size, init=first, n_init=1, max_iter=15, random_state=0).fit(x)
    counts = np.bincount(found.labels_, minlength=size)
    kept = counts >= min(LEAST_CLUSTER_ROWS, int(counts.max()))
    return found.cluster_centers_[kept], counts[kept] / counts[kept].sum()
