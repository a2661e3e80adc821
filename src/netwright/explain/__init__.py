"""Measurements that show why a network learns, or fails to."""

from netwright.explain.decomposition import bias_variance
from netwright.explain.lags import LagGradients, gradient_by_lag

__all__ = ["LagGradients", "bias_variance", "gradient_by_lag"]
