"""`partial_fit`: one run of the training loop, resumed with each call's rows."""

import warnings
from dataclasses import dataclass, fields, replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from netwright.data.notes import listed
from netwright.data.tables import ScaledEncoding
from netwright.data.targets import in_order
from netwright.estimators.allowance import Allowance
from netwright.estimators.fitting import Lesson
from netwright.estimators.folds import Folds
from netwright.estimators.recipes.tables import endless_table_recipe
from netwright.options import TrainingOptions
from netwright.options.checks import forbid
from netwright.training import Examples, TrainingState
from netwright.training.seeds import draw_seed

if TYPE_CHECKING:
    from netwright.estimators.mlp import TableEstimator

_FREE_TO_CHANGE = {f.name for f in fields(TrainingOptions)} | {"class_weight", "warm_start"}


class Progress(NamedTuple):
    """Where the last call left off."""

    members: tuple[Any, ...]  # that it gave; with any others, a `fit` has come between
    state: TrainingState


@dataclass(frozen=True, eq=False)
class _Block(Examples):
    def largest_batch(self) -> int:
        return np.iinfo(np.int32).max  # a short block is padded, and so needs no new program


def learn_more(model: TableEstimator, X: Any, y: Any, classes: Any, sample_weight: Any) -> Progress:
    """Take the model one pass over these rows further."""
    _check(model)
    parent = model if hasattr(model, "members_") else None
    lesson = _lesson(model, parent, X, y, classes, sample_weight)
    examples = lesson.examples
    if model.batch_size != "full":
        examples = _Block(examples.data, examples.weights)

    defaults = model._inheriting(endless_table_recipe(model, lesson.encoding.width), parent)
    folds = Folds.alike(model.n_members or defaults["n_members"], examples, None)
    seed = parent.settings_["random_state"] if parent else draw_seed(model.random_state)
    settings = model._settle(defaults, seed, folds)
    if parent is None:
        rng = Allowance(np.random.default_rng(seed))
        networks = [
            model._build(settings, lesson.encoding, lesson.target, rng) for _ in folds.training
        ]
    else:
        networks = list(model.members_)

    state = _state(model, settings)
    n_epochs = (len(state.history) if state else 0) + (model.max_epochs or 1)
    task = model._task(settings, folds, networks[0], lesson.target)
    run = model._train(
        replace(settings, max_epochs=n_epochs),
        folds.members(networks, None),
        task.loss,
        positions=task.positions,
        resume=state,
    )
    if run.stop_reason == "interrupted":
        raise KeyboardInterrupt  # the caller's loop must stop too
    reading = parent and parent.reading_
    model.encoding_, model.target_ = lesson.encoding, lesson.target
    model._keep_run(run, settings)
    model._after_fit(None, lesson)
    model.reading_ = reading
    return Progress(run.networks, run.state)


def _check(model: TableEstimator) -> None:
    model._check()
    whole_run = ["validation_fraction", "patience", "max_time", "checkpoint"]
    whole_run += ["early_stopping"] * bool(model.early_stopping)
    whole_run += ["schedule"] * (model.schedule != "constant")
    whole_run += ["class_weight"] * (getattr(model, "class_weight", None) == "balanced")
    forbid(model, *whole_run, because="in partial_fit, which sees a part of the run at a time")
    if hasattr(model, "members_"):
        model._check_parent(model)
        for name, value in model.get_params().items():
            is_fixed = name not in (*_FREE_TO_CHANGE, "init") and value is not None
            if is_fixed and not np.array_equal(value, model.settings_.get(name, ())):
                raise ValueError(f"partial_fit keeps the network, so {name} cannot change.")


def _lesson(
    model: TableEstimator, parent: Any, X: Any, y: Any, classes: Any, sample_weight: Any
) -> Lesson:
    rows = model._rows(X, y if parent is None else in_order(y, parent.target_.names), sample_weight)
    if parent is not None:
        if classes is not None and not np.array_equal(np.unique(classes), parent.classes_):
            raise ValueError(f"classes must stay as they were: {listed(parent.classes_)}.")
        return model._prepare(rows, None, parent)

    encoding, inputs = model._learn_encoding(rows.X)
    every_class = rows
    if hasattr(model, "class_weight") and rows.y.ndim == 1:
        if classes is None:
            raise ValueError("classes must be passed on the first call to partial_fit.")
        classes = np.unique(classes)
        every_class = replace(rows, y=np.append(classes, rows.y[np.isin(rows.y, classes)]))
    target = model._learn_target(every_class, encoding, inputs)
    examples = Examples(*model._example_data(inputs, rows, target))
    if isinstance(encoding, ScaledEncoding) and not encoding.scaler.factor.all():
        constant = np.compress(encoding.scaler.factor == 0, encoding.schema.sources).tolist()
        warnings.warn(
            f"The first rows have one value in {listed(map(repr, constant))}, which later calls "
            "will ignore. Start with rows drawn from all of the data.",
            stacklevel=5,
        )
    return Lesson(rows, None, encoding, target, inputs, examples, None)


def _state(model: TableEstimator, settings: TableEstimator) -> TrainingState | None:
    """The optimiser's state, if it is that of these members under this rule."""
    if model._progress is None or model._progress.members is not model.members_:
        return None
    earlier = model.settings_
    is_averaged_alike = (settings.averaging is None) == (earlier.get("averaging") is None)
    is_same = settings.optimizer == earlier["optimizer"] and is_averaged_alike
    return model._progress.state if is_same else None
