"""Convolutional networks for images."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import Tags

from netwright import nn
from netwright.data.images import Images, as_images
from netwright.data.pixels import ImageEncoding
from netwright.data.targets import Target
from netwright.estimators import encoders
from netwright.estimators.base import Task
from netwright.estimators.folds import Folds
from netwright.estimators.heads import Classifier
from netwright.estimators.recipes import images as recipes
from netwright.estimators.supervised import SupervisedEstimator
from netwright.nn.image import Grid, grids
from netwright.options import ImageOptions
from netwright.options.checks import as_counts
from netwright.training import Examples
from netwright.training.predicting import mean_outputs

BLOCK_PIXELS = 2**15  # predicted at a time, which then stay in the cache


class ImageEstimator(ImageOptions, SupervisedEstimator):
    """The part of `ImageClassifier` and `Captioner` that deals with the images."""

    encoding_: ImageEncoding

    _encoding_options: tuple[str, ...] = ("image_size",)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array, tags.input_tags.three_d_array = False, True
        return tags

    def _accept(self, X: Any) -> Images:
        return as_images(X)

    def _learn_encoding(self, X: Images) -> tuple[ImageEncoding, NDArray[Any]]:
        size = () if self.image_size is None else as_counts("image_size", self.image_size)
        return ImageEncoding.learn(X, size, tuned=self.preset == "tuned")

    def _encode(self, encoding: ImageEncoding, X: Images) -> NDArray[Any]:
        return encoding(X)


@dataclass(kw_only=True, eq=False, repr=False)
class ImageClassifier(ImageEstimator, Classifier):
    """A convolutional network that predicts a class for each image.

    `X` is an array (images, height, width), with any channels last, or a list of arrays, Pillow
    images or paths, of any sizes. Its parameters are the fields of
    `netwright.options.ImageOptions` and `ClassOptions`.
    """

    _architecture = ("n_members", "channels", "norm")
    _least_rows_to_validate = recipes.LEAST_IMAGES_TO_VALIDATE
    _most_rows_to_validate = recipes.MOST_VALIDATION_IMAGES

    def _recipe(self, examples: Examples, encoding: ImageEncoding, target: Any) -> dict[str, Any]:
        return recipes.classifier_recipe(self, len(examples), Grid(*encoding.shape))

    def _build(
        self, settings: Self, encoding: ImageEncoding, target: Target, rng: np.random.Generator
    ) -> nn.ImageNetwork:
        cnn, grid = build_cnn(settings, encoding, rng)
        is_tuned, scheme = settings.preset == "tuned", encoders.scheme(settings)
        n_features = grid.channels if is_tuned else math.prod(grid)
        head = nn.Dense.random(n_features, target.n_outputs, rng=rng, init=scheme)
        if is_tuned:
            bias = head.bias if settings.class_weight else target.baseline_outputs()
            head = nn.Dense(recipes.HEAD_GAIN * head.weight, bias)
        network = nn.ImageNetwork(cnn, encoders.hidden_noise(settings), head, is_tuned)
        return encoders.with_given_weights(settings, network)

    def _task(self, settings: Self, folds: Folds[Examples], network: Any, target: Target) -> Task:
        task = super()._task(settings, folds, network, target)
        return task._replace(positions=positions_in(folds.training[0].data[0]))

    def _outputs(self, members: Sequence[Any], inputs: NDArray[Any]) -> NDArray[np.float64]:
        size = images_in_a_block(self.encoding_)
        return mean_outputs(members, inputs, self.target_.decode, largest_block=size)


def build_cnn(
    settings: ImageOptions, encoding: ImageEncoding, rng: np.random.Generator
) -> tuple[nn.CNN, Grid]:
    """An untrained CNN, and the shape of what it gives."""
    image, scheme, layers = Grid(*encoding.shape), encoders.scheme(settings), []
    widths, n_inputs = as_counts("channels", settings.channels), image.channels
    for width in widths:
        pools = width != n_inputs
        convolution = nn.Conv2D(n_inputs, width, pools=pools, rng=rng, init=scheme)
        norm = settings.norm and nn.make_norm(settings.norm, width, settings.n_groups)
        layers.append(
            nn.ConvLayer(convolution, norm, is_residual=settings.preset == "tuned" and not pools)
        )
        n_inputs = width
    strengths = recipes.augmentation(settings, image)
    cnn = nn.CNN(
        nn.Fixed(encoding.centre),
        nn.Fixed(encoding.spread),
        nn.Augmentation(strengths) if strengths else None,
        encoders.input_noise(settings),
        tuple(layers),
    )
    return cnn, [*grids(image, widths)][-1]


def positions_in(images: NDArray[Any]) -> float:
    """At about how many places an image uses each weight; most lie in the later, smaller grids."""
    return max(2, images.shape[1] * images.shape[2] / 16)


def images_in_a_block(encoding: ImageEncoding) -> int:
    """How many to predict at a time."""
    return max(1, BLOCK_PIXELS // (encoding.height * encoding.width))
