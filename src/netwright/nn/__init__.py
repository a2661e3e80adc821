"""Layers and losses, as Equinox modules and functions.

A layer takes a whole batch, with channels last. One that acts differently in training
takes `key`: a JAX random key means training, and None means prediction. Starting weights come
from a NumPy generator, so building a network compiles nothing.
"""

from netwright.nn.activations import ACTIVATIONS
from netwright.nn.anatomy import Fixed, Role, Skeleton, stack, take_apart
from netwright.nn.attention import SelfAttention, TransformerEncoder
from netwright.nn.augmentation import Augmentation
from netwright.nn.autoencoder import Autoencoder, Contraction, KLSparsity, L1Sparsity
from netwright.nn.beam import beam_search
from netwright.nn.causal_norms import CausalNorm
from netwright.nn.cells import Cell, GRUCell, LSTMCell, RNNCell
from netwright.nn.convolution import Conv1D, Conv2D
from netwright.nn.decoder import Decoder, Encoded
from netwright.nn.dense import Dense, with_weights
from netwright.nn.embedding import Embedding
from netwright.nn.encoder_decoder import EncoderDecoder, RegionEncoder, TextEncoder
from netwright.nn.forecasting import ForecastNetwork
from netwright.nn.image import CNN, ConvLayer, ImageNetwork
from netwright.nn.language import LanguageNetwork
from netwright.nn.losses import binary_cross_entropy, cross_entropy, squared_error
from netwright.nn.memory import AdditiveScore, DotScore, Memory
from netwright.nn.mlp import MLP
from netwright.nn.noise import Dropout, GaussianNoise, Masking, noise_layers
from netwright.nn.norms import BatchNorm, GroupNorm, InstanceNorm, LayerNorm, make_norm
from netwright.nn.recurrence import unroll, unroll_attending
from netwright.nn.recurrent import Recurrent
from netwright.nn.sequence import SequenceNetwork
from netwright.nn.table import Bins, Embeddings, TableMLP

__all__ = [
    "ACTIVATIONS",
    "CNN",
    "MLP",
    "AdditiveScore",
    "Augmentation",
    "Autoencoder",
    "BatchNorm",
    "Bins",
    "CausalNorm",
    "Cell",
    "Contraction",
    "Conv1D",
    "Conv2D",
    "ConvLayer",
    "Decoder",
    "Dense",
    "DotScore",
    "Dropout",
    "Embedding",
    "Embeddings",
    "Encoded",
    "EncoderDecoder",
    "Fixed",
    "ForecastNetwork",
    "GRUCell",
    "GaussianNoise",
    "GroupNorm",
    "ImageNetwork",
    "InstanceNorm",
    "KLSparsity",
    "L1Sparsity",
    "LSTMCell",
    "LanguageNetwork",
    "LayerNorm",
    "Masking",
    "Memory",
    "RNNCell",
    "Recurrent",
    "RegionEncoder",
    "Role",
    "SelfAttention",
    "SequenceNetwork",
    "Skeleton",
    "TableMLP",
    "TextEncoder",
    "TransformerEncoder",
    "beam_search",
    "binary_cross_entropy",
    "cross_entropy",
    "make_norm",
    "noise_layers",
    "squared_error",
    "stack",
    "take_apart",
    "unroll",
    "unroll_attending",
    "with_weights",
]
