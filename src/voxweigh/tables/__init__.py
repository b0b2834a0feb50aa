"""Users' tables, and the names in them."""

from voxweigh.tables.names import (
    column_key,
    first_spellings,
    label_key,
    name_key,
    sex_of,
    unpadded_key,
)
from voxweigh.tables.reading import read_table, table_of
from voxweigh.tables.table import Table, listed
from voxweigh.tables.writing import write_table, write_with_columns

__all__ = [
    "Table",
    "column_key",
    "first_spellings",
    "label_key",
    "listed",
    "name_key",
    "read_table",
    "sex_of",
    "table_of",
    "unpadded_key",
    "write_table",
    "write_with_columns",
]
