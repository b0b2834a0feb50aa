"""Users' tables, and the names in them."""

from voxweigh.tables.frames import (
    Columns,
    Records,
    TableLike,
    Tabular,
    as_table,
    columns_of,
    facts_html,
    typed_columns,
)
from voxweigh.tables.names import (
    column_key,
    first_spellings,
    label_key,
    name_key,
    sex_of,
    unpadded_key,
)
from voxweigh.tables.reading import (
    is_table,
    read_table,
    table_files,
    table_inputs,
    table_name,
    table_of,
)
from voxweigh.tables.table import Table, listed
from voxweigh.tables.writing import write_columns, write_table, write_with_columns

__all__ = [
    "Columns",
    "Records",
    "Table",
    "TableLike",
    "Tabular",
    "as_table",
    "column_key",
    "columns_of",
    "facts_html",
    "first_spellings",
    "is_table",
    "label_key",
    "listed",
    "name_key",
    "read_table",
    "sex_of",
    "table_files",
    "table_inputs",
    "table_name",
    "table_of",
    "typed_columns",
    "unpadded_key",
    "write_columns",
    "write_table",
    "write_with_columns",
]
