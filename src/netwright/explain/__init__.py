"""Measurements that show why a network learns, or fails to."""

from netwright.explain.decomposition import BiasVariance, bias_variance
from netwright.explain.diagnosis import diagnose
from netwright.explain.findings import Diagnosis, Finding
from netwright.explain.flow import GradientFlow, gradient_flow
from netwright.explain.lags import LagGradients, gradient_by_lag
from netwright.explain.pages import Page
from netwright.explain.reporting import report

__all__ = [
    "BiasVariance",
    "Diagnosis",
    "Finding",
    "GradientFlow",
    "LagGradients",
    "Page",
    "bias_variance",
    "diagnose",
    "gradient_by_lag",
    "gradient_flow",
    "report",
]
