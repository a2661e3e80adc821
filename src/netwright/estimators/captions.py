"""An encoder-decoder from an image to a text."""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from netwright import nn
from netwright.data.images import Images
from netwright.data.phrases import Wording
from netwright.data.pixels import ImageEncoding
from netwright.estimators import encoders, pair_tasks
from netwright.estimators.alignments import ImageAlignment
from netwright.estimators.base import Task
from netwright.estimators.decoding import DecodingEstimator, build_decoder
from netwright.estimators.folds import Folds
from netwright.estimators.images import ImageEstimator, build_cnn, images_in_a_block, positions_in
from netwright.estimators.recipes import decoding as recipes
from netwright.nn.encoder_decoder import N_WAVES
from netwright.nn.image import Grid
from netwright.options import CaptionOptions
from netwright.options.checks import as_counts
from netwright.training import Examples


class Captioner(CaptionOptions, DecodingEstimator, ImageEstimator):
    """A network that writes a caption for each image, looking at one region after another.

    `X` is as for `ImageClassifier`. An image may come in several rows, or have a list of captions.
    Its parameters are the fields of `netwright.options.CaptionOptions`.
    """

    _architecture = ("n_members", "channels", "norm", "cell", "activation", "hidden_size")
    _encoding_options = ("image_size", "target_tokens", "n_subwords")
    _pattern_count = np.inf

    def align(self, image: Any) -> ImageAlignment:
        """The caption for `image`, and the attention behind each of its tokens."""
        text, tokens, [pixels], weights = self._aligned(image)
        widths = (pixels.shape[2], *as_counts("channels", self.settings_["channels"]))
        stride = 2 ** sum(before != after for before, after in pairwise(widths))
        shape = (len(tokens), *(-(-side // stride) for side in pixels.shape[:2]))
        return ImageAlignment(text, tokens, pixels, weights.reshape(shape), stride)

    def _sizes(self, X: Images) -> NDArray[np.float64]:
        return np.zeros(len(X))

    def _baseline(self, X: Images, y: Sequence[str]) -> list[str]:
        [(commonest, _)] = Counter(y).most_common(1)
        return [commonest] * len(X)

    def _block_size(self) -> int:
        return max(16, images_in_a_block(self.encoding_))

    def _recipe(
        self, examples: Examples, encoding: ImageEncoding, target: Wording
    ) -> dict[str, Any]:
        return recipes.caption_recipe(self, len(examples), Grid(*encoding.shape))

    def _build(
        self, settings: Self, encoding: ImageEncoding, target: Wording, rng: np.random.Generator
    ) -> nn.EncoderDecoder:
        assert settings.hidden_size is not None
        cnn, grid = build_cnn(settings, encoding, rng)
        width, scheme = settings.hidden_size, encoders.scheme(settings)
        project = nn.Dense.random(grid.channels + 2 * N_WAVES, width, rng=rng, init=scheme)
        is_hard = settings.attention == "hard"
        decoder = build_decoder(settings, target, width, "additive", rng, is_hard=is_hard)
        encoder = nn.RegionEncoder(cnn, encoders.hidden_noise(settings), project)
        return encoders.with_given_weights(settings, nn.EncoderDecoder(encoder, decoder))

    def _task(self, settings: Self, folds: Folds[Examples], network: Any, target: Wording) -> Task:
        task = pair_tasks.in_buckets(settings, folds, network, may_thin=self._thins_long_batches)
        return task._replace(positions=positions_in(folds.training[0].data[0]))
