"""Groups of command-line options."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Literal

from cyclopts import Group, Parameter

from netwright.options import ClassOptions, MLPOptions
from netwright.options.network import InitName
from netwright.options.training import OptimizerName, ScheduleName

DATA = Group.create_ordered("Data")
FILE = Group.create_ordered("Reading the file")
NETWORK = Group.create_ordered("Network and training")

Names = Annotated[Sequence[str], Parameter(show_default=False)]


@Parameter(name="*", group=FILE)
@dataclass(frozen=True, kw_only=True)
class FileArguments:
    """What a file may leave open.

    Parameters
    ----------
    missing
        Values that stand for a gap, such as -200, beside the usual marks.
    decimal
        The decimal mark, if the file leaves numbers such as 1,234 ambiguous.
    dayfirst
        Whether the day leads, if the file leaves dates such as 03/04/2021 ambiguous.
    """

    missing: Names = ()
    decimal: Literal[".", ","] | None = None
    dayfirst: bool | None = None


@Parameter(name="*", group=DATA)
@dataclass(frozen=True, kw_only=True)
class TableArguments:
    """What to learn from a table, and how to score it.

    Parameters
    ----------
    target
        The column to predict. Several are numbers, or labels of 0 and 1.
    task
        What the target holds. By default text, two values, or up to 20 whole numbers that recur
        are classes.
    drop
        Columns to ignore.
    group
        Hold out whole groups of rows that share this column's value. It is not an input.
    time
        Hold out the latest rows by this column.
    holdout
        The share of rows held out for the score: by default a fifth, up to 10,000 rows. With 0,
        the validation rows are scored.
    refit
        After scoring, fit again on all rows. By default, if over 5% or the latest were held out.
    """

    target: Sequence[str]
    task: Literal["classes", "numbers"] | None = None
    drop: Names = ()
    group: str | None = None
    time: str | None = None
    holdout: float | None = None
    refit: bool | None = None


@Parameter(name="*", group=NETWORK)
@dataclass(kw_only=True, eq=False, repr=False)
class MLPArguments(ClassOptions, MLPOptions):
    """The estimators' parameters, narrowed to what can be typed."""

    optimizer: OptimizerName = "adam"
    schedule: ScheduleName | None = None
    init: InitName | None = None
    class_weight: Literal["balanced"] | None = None
    hidden_layer_sizes: Sequence[int] | None = None
    categorical: Sequence[str] | None = None
    numeric: Sequence[str] | None = None
    warm_start: Annotated[bool, Parameter(parse=False)] = False
    tie_strength: Annotated[float | None, Parameter(parse=False)] = None
    verbose: bool | None = True
