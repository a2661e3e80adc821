"""Whatever a caller passes as a table, as a pandas frame or a matrix of numbers."""

from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from scipy import sparse
from sklearn.utils import check_array

from netwright.data.mapped import in_blocks, is_mapped, spilled

# A 2-D array of numbers, a CSR matrix, or a frame. Only one made from an array lacks names.
type Table = Any


def is_frame(X: Any) -> bool:
    """Whether `X` has named columns: a pandas or polars frame, or an Arrow table."""
    return isinstance(X, pd.DataFrame) or (
        hasattr(X, "__arrow_c_stream__") and hasattr(X, "columns")
    )


def as_table(X: Any) -> Table:
    """`X` in one of the three forms of `Table`."""
    if is_frame(X):
        frame = X if isinstance(X, pd.DataFrame) else _from_arrow(X)
        if 0 in frame.shape:
            raise ValueError(f"The table is empty: its shape is {frame.shape}.")
        if frame.columns.inferred_type != "string":
            frame = frame.set_axis([str(name) for name in frame.columns], axis="columns")
        if not frame.columns.is_unique:
            twice = frame.columns[frame.columns.duplicated()][0]
            raise ValueError(f"Two columns are named {twice!r}; rename one.")
        return frame

    if hasattr(X, "collect"):
        raise TypeError("X is a lazy frame; call its collect() first.")
    if np.ma.is_masked(X):
        X = np.where(X.mask, np.nan, X.data)
    if isinstance(X, list | tuple) and np.asarray(X[:1]).dtype.kind in "US":
        X = np.array(X, object)  # NumPy would turn the numbers beside the text into text
    array = check_array(X, accept_sparse="csr", dtype=None, ensure_all_finite=False, input_name="X")
    if sparse.issparse(array):
        return sparse.csr_array(array)
    return array if array.dtype.kind in "biuf" else as_frame(array)


def has_names(table: Table) -> bool:
    """Whether the columns have names, rather than only positions."""
    if not isinstance(table, pd.DataFrame):
        return False
    return not isinstance(table.columns, pd.RangeIndex)


def column_names(table: Table) -> list[str]:
    """The columns' names, or else x0, x1 and so on."""
    return table.columns.tolist() if has_names(table) else [f"x{i}" for i in range(table.shape[1])]


def as_frame(table: Table) -> pd.DataFrame:
    """Any form of table as a frame."""
    if isinstance(table, pd.DataFrame):
        return table
    array = table.toarray() if sparse.issparse(table) else table
    return pd.DataFrame(array, copy=False)


def take_rows(table: Table, rows: Any) -> Table:
    """The rows of a table at these positions."""
    if is_mapped(table) and np.size(rows) > 1:
        places = np.arange(len(table))[rows]
        return spilled(table[places[part]] for part in in_blocks(len(places), table[0].nbytes))
    return table.iloc[rows] if isinstance(table, pd.DataFrame) else table[rows]


def _from_arrow(X: Any) -> pd.DataFrame:
    table = X.to_arrow() if hasattr(X, "to_arrow") else pa.table(X)
    return table.to_pandas(date_as_object=False)
