"""What an estimator tells of the table that it was fitted on."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.utils import Tags


class TakesTables:
    """For an estimator whose encoding has a schema."""

    encoding_: Any

    @property
    def columns_(self) -> pd.DataFrame:
        """What was made of each column."""
        return self.encoding_.schema.summary()

    @property
    def n_features_in_(self) -> int:
        """The columns of the training table."""
        return len(self.encoding_.schema.columns)

    @property
    def feature_names_in_(self) -> NDArray[Any]:
        """The training table's column names, if it was a frame."""
        schema = self.encoding_.schema
        if not schema.named:
            raise AttributeError("The training table had no column names.")
        return np.array([column.name for column in schema.columns], object)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()  # type: ignore[misc]
        tags.input_tags.allow_nan = tags.input_tags.sparse = tags.input_tags.string = True
        return tags
