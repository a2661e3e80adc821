"""Measurements that show why a network learns, or fails to."""

from netwright.explain.decomposition import BiasVariance, bias_variance
from netwright.explain.flow import GradientFlow, gradient_flow
from netwright.explain.lags import LagGradients, gradient_by_lag

__all__ = [
    "BiasVariance",
    "GradientFlow",
    "LagGradients",
    "bias_variance",
    "gradient_by_lag",
    "gradient_flow",
]
