"""The reader's parts that a table of images needs."""

from netwright.data.grids import header_row, with_header
from netwright.data.table_files import read_cells

__all__ = ["header_row", "read_cells", "with_header"]
