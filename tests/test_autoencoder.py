"""PCA and the autoencoders, against their equations and on what people give them."""

from itertools import pairwise

import jax
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from scipy import sparse, special
from scipy.linalg import subspace_angles
from sklearn import decomposition
from sklearn.datasets import load_digits

from netwright import PCA, Autoencoder, eigendecomposition, nn
from netwright.training.keys import wrap_key
from tests.cases import customers, parts

RNG = np.random.default_rng(0)
DIGITS = load_digits().images


@given(arrays(float, (4, 4), elements=st.integers(-5, 5)), st.booleans())
def test_eigenvectors_are_only_stretched(matrix, is_symmetric):
    matrix = matrix + is_symmetric * matrix.T
    values, vectors = eigendecomposition(matrix)
    assert_allclose(matrix @ vectors, vectors * values, atol=1e-9)
    assert_allclose(np.linalg.norm(vectors, axis=0), 1)
    assert (np.diff(values if (matrix == matrix.T).all() else abs(values)) <= 1e-9).all()


def test_eigendecomposition_by_hand():
    values, vectors = eigendecomposition([[2, 1], [1, 2]])
    assert_allclose(values, [3, 1])
    assert_allclose(vectors, np.array([[1, 1], [1, -1]]) / 2**0.5)


@pytest.mark.parametrize("shape", [(200, 6), (8, 500)], ids=["tall", "wide"])
def test_pca_equals_the_svd(shape):
    X = 1e6 + RNG.normal(size=shape) * np.linspace(1, 3, shape[1])
    ours, peer = PCA(3).fit(X), decomposition.PCA(3, svd_solver="full").fit(X)
    for name in ("components_", "explained_variance_", "explained_variance_ratio_", "mean_"):
        assert_allclose(getattr(ours, name), getattr(peer, name), atol=1e-7)
    assert_allclose(ours.transform(X), peer.transform(X), atol=1e-6)
    assert_allclose(
        ours.inverse_transform(ours.transform(X)), peer.inverse_transform(peer.transform(X))
    )
    assert_allclose(ours.score(X), peer.explained_variance_ratio_.sum())
    assert_allclose(PCA().fit(sparse.csr_array(X)).reconstruct(X), X)


def test_all_components_give_a_raw_table_back():
    X = customers(60)[0].dropna().set_axis(range(500, 0, -1)[: len(customers(60)[0].dropna())])
    X = X.assign(
        joined=X.joined.dt.tz_localize("Asia/Tokyo"),
        region=pd.Categorical(RNG.choice([7, 30], len(X)), [30, 7]),
        floor=RNG.integers(3, size=len(X)),
    )
    model = PCA(categorical=["floor"]).fit(X)
    later = X.assign(plan=X.plan.mask(X.index == 500, "new"), extra="kept").iloc[:, ::-1]
    pd.testing.assert_frame_equal(model.reconstruct(X), X, check_dtype=False)
    assert [dtype.kind for dtype in model.reconstruct(X).dtypes] == [
        dtype.kind for dtype in X.dtypes
    ]
    assert model.reconstruct(later).loc[500, ["extra", "plan"]].tolist() == ["kept", "new"]
    assert model.inverse_transform(model.transform(X)).plan.tolist() == X.plan.tolist()


@pytest.mark.parametrize("model", [PCA(2), Autoencoder(1, random_state=0)], ids=["pca", "deep"])
def test_gaps_are_filled_from_the_other_columns(model):
    X = parts(300, 1)[0].dropna()
    filled = model.fit(parts(600)[0]).reconstruct(X.assign(area=np.nan, grade=np.nan))
    assert np.abs(filled.area - X.area).mean() < 0.25 * X.area.std()
    assert (filled.grade == X.grade).mean() > 0.9


def test_images_come_back_in_their_shape_and_units(tmp_path):
    images = RNG.integers(256, size=(5, 6, 4, 3), dtype=np.uint8)
    for X in (
        images,
        images[..., 0],
        images[..., :1],
        images / 255,
        images - 500.0,
        images.astype(np.uint16) * 257,
    ):
        assert_allclose(PCA().fit(X).reconstruct(X), X, atol=1e-5 * abs(X).max())
    paths = [tmp_path / f"{n}.png" for n in range(5)]
    for image, path in zip(images, paths, strict=True):
        Image.fromarray(image).save(path)
    model = PCA().fit(paths)
    assert_allclose(model.reconstruct(images), images, atol=1e-3)
    with pytest.raises(ValueError, match="takes a list of images"):
        model.transform(images.reshape(5, -1))


def test_codes_can_be_a_frame():
    X = parts(50)[0].set_axis(range(100, 150))
    codes = Autoencoder(2, max_epochs=1).set_output(transform="pandas").fit_transform(X)
    assert list(codes) == ["autoencoder0", "autoencoder1"]
    assert codes.index.equals(X.index)


def by_hand(layers, x, tied, kind):
    """The loss in float64, with the Jacobian written out."""
    encoder, decoder = layers[: len(layers) // 2], layers[len(layers) // 2 :]
    if tied:
        decoder = [(w.T, b) for (w, _), (_, b) in zip(encoder[::-1], decoder, strict=True)]
    h, jacobians = x, np.eye(x.shape[1])
    for w, b in encoder:
        h = special.expit(h @ w.T + b)
        jacobians = (h * (1 - h))[:, :, None] * (w @ jacobians)
    r = h
    for index, (w, b) in enumerate(decoder, 1):
        r = r @ w.T + b if index == len(decoder) else special.expit(r @ w.T + b)
    q = h.mean(0)
    kl = (0.05 * np.log(0.05 / q) + 0.95 * np.log(0.95 / (1 - q))).sum()
    sparsity = kl if kind == "kl" else abs(h).sum(1).mean()
    return ((x - r) ** 2).sum(1).mean() + 0.3 * sparsity + 2 * (jacobians**2).sum((1, 2)).mean()


@pytest.mark.parametrize(
    ("hidden", "tied", "kind"), [((), False, "kl"), ((), True, "l1"), ((4,), True, "kl")]
)
def test_one_step_follows_the_equations(hidden, tied, kind):
    x, sizes = RNG.normal(size=(7, 3)), [3, *hidden, 5, *hidden, 3]
    layers = [(RNG.normal(size=(n, m)), RNG.normal(size=n)) for m, n in pairwise(sizes)]
    options = {"sparsity": 0.3, "sparsity_kind": kind, "contraction": 2, "tied": tied}
    options |= {"optimizer": "sgd", "learning_rate": 0.1, "batch_size": "full", "max_epochs": 1}
    model = Autoencoder(
        5, preset="plain", hidden_layer_sizes=hidden, activation="sigmoid", init=layers, **options
    ).fit(x)
    assert_allclose(model.history_.train_loss[1], by_hand(layers, x, tied, kind), rtol=1e-5)

    w, gradient = layers[0][0], np.zeros(layers[0][0].shape)
    for place in np.ndindex(w.shape):
        for step in (1e-6, -1e-6):
            w[place] += step
            gradient[place] += by_hand(layers, x, tied, kind) / step / 2
            w[place] -= step
    assert_allclose(model.network_.encoder.layers[0].weight, w - 0.1 * gradient, atol=1e-5)
    n_matrices = sum(leaf.ndim == 2 for leaf in jax.tree.leaves(model.network_))
    assert n_matrices == len(layers) // (1 + tied)


def test_the_jacobian_includes_the_shortcut_and_norms():
    network = Autoencoder(2, norm="batch", contraction=0.1, max_epochs=2).fit(parts(99)[0]).network_
    x = RNG.normal(size=(3, 6)).astype(np.float32)
    expected = [(jax.jacfwd(lambda row: network.encode(row[None]))(row) ** 2).sum() for row in x]
    assert network.shortcut is not None
    assert_allclose(network.squared_jacobian(x), expected, rtol=1e-5)


def test_masking_zeroes_a_share_and_scales_nothing():
    masked = nn.Masking(0.3)(np.full((100, 100), 2.0), key=wrap_key(np.array([1, 2], np.uint32)))
    assert_array_equal(np.unique(masked), [0, 2])
    assert np.mean(masked == 0) == pytest.approx(0.3, abs=0.02)


def test_a_linear_one_spans_the_subspace_of_pca():
    X = RNG.normal(size=(500, 5)) * [3, 2, 0.5, 0.4, 0.3] @ np.linalg.qr(RNG.normal(size=(5, 5)))[0]
    model = Autoencoder(
        2, preset="plain", activation="identity", learning_rate=0.003, random_state=0
    )
    decoder = np.asarray(model.fit(X).network_.decoder.layers[0].weight)
    assert subspace_angles(decoder, PCA(2).fit(X).components_.T).max() < 0.03


def test_a_deep_one_beats_pca_on_a_curve():
    error = Autoencoder(1, random_state=0).fit(parts(600)[0]).evaluate(parts(300, 1)[0]).iloc[0]
    assert error["model"] < error["baseline"] / 4


def test_negative_tiny_and_constant_columns_come_back():
    t = RNG.uniform(-5, 5, 400)
    X = np.c_[t, -t, 1e-12 * t, 1e9 + t, np.full(400, 0.1)]
    errors = Autoencoder(1, random_state=0).fit(X).reconstruct(X) - X
    assert (abs(errors).max(0) < [0.1, 0.1, 1e-13, 0.1, 1e-12]).all()


@pytest.mark.parametrize(("kind", "amount"), [("gaussian", 0.25), ("masking", 0.3)])
def test_denoising_cleans_images(kind, amount):
    clean = DIGITS[1500:]
    noisy = clean * (RNG.random(clean.shape) > amount)
    noisy = noisy if kind == "masking" else clean + RNG.normal(0, 16 * amount, clean.shape)
    model = Autoencoder(80, corruption=amount, corruption_kind=kind, max_epochs=60, random_state=0)
    cleaned = model.fit(DIGITS[:1500]).reconstruct(noisy)
    assert np.mean((cleaned - clean) ** 2) < 0.5 * np.mean((noisy - clean) ** 2)


def test_a_short_code_learns_to_denoise_too():
    model = Autoencoder(
        40, corruption=0.5, corruption_kind="masking", max_epochs=30, random_state=0
    )
    masked = DIGITS[1500:] * (RNG.random(DIGITS[1500:].shape) > 0.5)
    fits = model.fit(DIGITS[:1500]), PCA(40).fit(DIGITS[:1500])
    ours, of_pca = (np.mean((fit.reconstruct(masked) - DIGITS[1500:]) ** 2) for fit in fits)
    assert ours < 0.5 * of_pca


def test_validation_rows_reach_no_starting_weight():
    model = Autoencoder(150, max_epochs=1, learning_rate=1e-9).fit(RNG.normal(size=(200, 300)))
    assert model.history_.validation_loss[1] > 4 * model.history_.train_loss[1]


def test_each_penalty_does_what_it_is_for():
    def fitted(**options):
        model = Autoencoder(80, hidden_layer_sizes=(), max_epochs=100, random_state=0, **options)
        return model.fit(DIGITS)

    assert fitted(sparsity=1).transform(DIGITS).mean() == pytest.approx(0.05, abs=0.02)
    free, thin = (fitted(sparsity=s, sparsity_kind="l1").transform(DIGITS) for s in (0, 0.3))
    assert (thin > 0).mean() < (free > 0).mean() / 2
    x = DIGITS.reshape(-1, 64) / 16
    free, flat = (fitted(contraction=c).network_.squared_jacobian(x).mean() for c in (0, 0.1))
    assert flat < free / 4


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (PCA(9), "more than the data allows"),
        (PCA(image_size=8), "image_size has no effect on a table"),
        (Autoencoder(corruption=1, corruption_kind="masking"), "corruption must be"),
        (Autoencoder(corruption_kind="masking"), "no effect without corruption"),
        (Autoencoder(sparsity=1, code_activation="relu"), "between 0 and 1"),
        (Autoencoder(sparsity=1, sparsity_kind="l1", sparsity_target=0.1), "without KL"),
        (Autoencoder(preset="plain", dropout=0.5), "no effect without hidden_layer_sizes"),
        (Autoencoder(n_members=2), "n_members must be 1"),
    ],
)
def test_an_option_that_cannot_work_is_refused(model, message):
    with pytest.raises(ValueError, match=message):
        model.fit(parts(20)[0])
