"""Layers and losses, as Equinox modules and functions.

A layer takes a whole batch, with channels last. One that acts differently in training
takes `key`: a JAX random key means training, and None means prediction. Starting weights come
from a NumPy generator, so building a network compiles nothing.
"""

from netwright.nn.activations import ACTIVATIONS
from netwright.nn.anatomy import Fixed, Role, Skeleton, stack, take_apart
from netwright.nn.dense import Dense
from netwright.nn.losses import binary_cross_entropy, cross_entropy, squared_error
from netwright.nn.mlp import MLP
from netwright.nn.noise import Dropout, GaussianNoise
from netwright.nn.norms import BatchNorm, GroupNorm, InstanceNorm, LayerNorm, make_norm
from netwright.nn.table import Bins, Embeddings, TableMLP

__all__ = [
    "ACTIVATIONS",
    "MLP",
    "BatchNorm",
    "Bins",
    "Dense",
    "Dropout",
    "Embeddings",
    "Fixed",
    "GaussianNoise",
    "GroupNorm",
    "InstanceNorm",
    "LayerNorm",
    "Role",
    "Skeleton",
    "TableMLP",
    "binary_cross_entropy",
    "cross_entropy",
    "make_norm",
    "squared_error",
    "stack",
    "take_apart",
]
