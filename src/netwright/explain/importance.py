"""How much a model of a table leans on each column."""

import numpy as np
import pandas as pd
from scipy import sparse

from netwright.data.frames import as_frame, take_rows
from netwright.explain.errors import decoded, relative_error, truth_of
from netwright.explain.reference import Reference
from netwright.explain.trials import Trial

MOST_ROWS, LEAST_ROWS, MOST_COLUMNS, MOST_CELLS = 1000, 10, 40, 2_000_000


def column_importance(trial: Trial, reference: Reference | None) -> pd.Series | None:
    """The rise in `relative_error` when a column is shuffled, largest first.

    Of a wide table, only the columns that the reference forest used most are tried. None for other
    inputs, and for a sparse matrix.
    """
    model = trial.model
    if not hasattr(model.encoding_, "schema") or sparse.issparse(trial.X):
        return None
    schema, rng = model.encoding_.schema, np.random.default_rng(0)
    names = [column.name for column in schema.used]
    if len(names) > MOST_COLUMNS and reference:
        names = reference.use.index.tolist()
    names = names[:MOST_COLUMNS]
    n_rows = min(MOST_ROWS, len(trial.y), MOST_CELLS // (len(names) * trial.X.shape[1]))
    if n_rows < LEAST_ROWS:
        return None

    rows = rng.choice(len(trial.y), n_rows, replace=False)
    frame = as_frame(take_rows(trial.X, rows))
    if not schema.matches_by_name(trial.X):
        frame = frame.set_axis([column.name for column in schema.columns], axis="columns")
    found = schema.locate(frame)
    # All the copies go in one call: the first as it is, and then one for each column.
    same = np.tile(np.arange(n_rows), (1 + len(names), 1))
    copies = frame.iloc[same.ravel()].reset_index(drop=True)
    for place, name in enumerate(names, 1):
        order = same.copy()
        rng.shuffle(order[place])
        copies[found[name]] = frame[found[name]].array[order.ravel()]
    answers = decoded(model, copies).reshape(len(same), n_rows, -1)
    truth = truth_of(model.target_, trial.y[rows])
    if not truth.var(0).any():
        return None
    errors = np.array([relative_error(model.target_, each, truth) for each in answers])
    return pd.Series(errors[1:] - errors[0], names).sort_values(ascending=False)
