"""What the groups of options share."""

from collections.abc import Sequence
from typing import Annotated

from cyclopts import Group, Parameter

DATA = Group.create_ordered("Data")
USE = Group.create_ordered("For some kinds of model")
FILE = Group.create_ordered("Reading the file")
NETWORK = Group.create_ordered("Network and training")

Names = Annotated[Sequence[str], Parameter(show_default=False)]
Flag = Annotated[bool | None, Parameter(negative=())]
Unused = Parameter(parse=False)
