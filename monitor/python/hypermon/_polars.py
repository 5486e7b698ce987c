"""Polars gives its null type a buffer that the Arrow interface does not have, so Arrow's reader refuses it."""

import sys
from typing import Any


def without_null_type(table: Any) -> Any:
    """A Polars frame with null Booleans in place of that type. Any other table is left as it is."""
    polars = sys.modules.get("polars")
    if polars is None or not isinstance(table, polars.DataFrame):
        return table

    def replaced(kind: Any) -> Any:
        if isinstance(kind, polars.Struct):
            return polars.Struct({field.name: replaced(field.dtype) for field in kind.fields})
        if isinstance(kind, polars.List):
            return polars.List(replaced(kind.inner))
        if isinstance(kind, polars.Array):
            return polars.Array(replaced(kind.inner), kind.size)
        return polars.Boolean if kind == polars.Null else kind

    return table.cast({name: replaced(kind) for name, kind in table.schema.items() if replaced(kind) != kind})
