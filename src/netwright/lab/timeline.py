"""A short history of the field, and the experiments that belong to each step of it."""

from typing import NamedTuple


class Milestone(NamedTuple):
    """An idea, who published it, and the names of the experiments on it."""

    year: int
    idea: str
    credit: str
    names: tuple[str, ...]


TIMELINE = (
    Milestone(1943, "The threshold neuron", "McCulloch and Pitts", ("gates",)),
    Milestone(1951, "Descent on noisy gradients", "Robbins and Monro", ("rates", "batches")),
    Milestone(1958, "The perceptron", "Rosenblatt; its limits, Minsky and Papert, 1969", ("xor",)),
    Milestone(1964, "Momentum", "Polyak; with a look ahead, Nesterov, 1983", ("optimisers",)),
    Milestone(1970, "Ridge regression", "Hoerl and Kennard", ("l2", "early-stopping")),
    Milestone(
        1986,
        "Backpropagation trains hidden layers",
        "Rumelhart, Hinton and Williams",
        ("activations", "folding", "depth"),
    ),
    Milestone(1989, "Linear autoencoders find PCA", "Baldi and Hornik", ("pca", "curves")),
    Milestone(
        1989,
        "Convolutional networks read digits",
        "LeCun and others",
        ("sharing", "tying", "augmentation"),
    ),
    Milestone(
        1990,
        "Backpropagation through time",
        "Werbos; truncated, Williams and Peng",
        ("bptt", "truncation"),
    ),
    Milestone(
        1991,
        "Gradients vanish and explode",
        "Hochreiter; Bengio, Simard and Frasconi, 1994",
        ("vanishing", "clipping", "remedies"),
    ),
    Milestone(
        1992, "The bias-variance dilemma", "Geman, Bienenstock and Doursat", ("bias-variance",)
    ),
    Milestone(1995, "Noise is a penalty", "Bishop", ("noise",)),
    Milestone(
        1996, "Bagging", "Breiman; AdaBoost, Freund and Schapire, 1995", ("bagging", "boosting")
    ),
    Milestone(
        1997, "The LSTM", "Hochreiter and Schmidhuber; the GRU, Cho and others, 2014", ("memory",)
    ),
    Milestone(2008, "Denoising autoencoders", "Vincent and others", ("overcomplete",)),
    Milestone(2011, "A rate for each weight", "Duchi, Hazan and Singer", ("adagrad",)),
    Milestone(2012, "Dropout", "Hinton and others", ("dropout",)),
    Milestone(
        2014,
        "Attention",
        "Bahdanau, Cho and Bengio; over images, Xu and others, 2015",
        ("attention", "captions"),
    ),
    Milestone(
        2015,
        "Batch norm",
        "Ioffe and Szegedy; instance norm, Ulyanov and others, 2016; group norm, Wu and He, 2018",
        ("batch-norm", "batch-noise", "instance-norm", "group-norm"),
    ),
    Milestone(2017, "The transformer", "Vaswani and others", ("self-attention",)),
)

NAMES = tuple(name for milestone in TIMELINE for name in milestone.names)
