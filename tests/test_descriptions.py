"""A fitted model in words, whichever form its options were given in."""

import numpy as np
import pytest

from netwright import ImageClassifier, MLPRegressor
from netwright.estimators.descriptions import describe_inputs, summary

QUICK = {"preset": "plain", "max_epochs": 1, "random_state": 0}


@pytest.mark.parametrize("sizes", [4, [4], np.array([4])])
def test_one_hidden_layer(sizes):
    model = MLPRegressor(hidden_layer_sizes=sizes, **QUICK).fit(np.eye(4), np.arange(4))
    assert "hidden layers [4];" in summary(model)


@pytest.mark.parametrize(
    ("augment", "said"), [(True, "rotate, crop, scale"), ("flip", "flip"), ({"crop": 0.2}, "crop")]
)
def test_augmentation(augment, said):
    images = np.random.default_rng(0).random((4, 6, 6))
    model = ImageClassifier(channels=2, augment=augment, **QUICK).fit(images, [0, 1, 0, 1])
    assert "convolutions [2];" in summary(model)
    assert describe_inputs(model)[0].endswith(f"augmented by {said}.")
