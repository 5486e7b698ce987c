"""Hands paths, events and tables to the native part."""

import dataclasses
import datetime
import enum
import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from decimal import Decimal
from itertools import chain
from os import PathLike
from pathlib import PurePath
from typing import Any, Protocol, TypeAlias, runtime_checkable
from uuid import UUID

from . import _native
from ._polars import without_null_type
from .errors import Error, InputError


@runtime_checkable
class Table(Protocol):
    """Anything with the Arrow stream interface, such as a table of pandas, Polars, PyArrow or DuckDB."""

    def __arrow_c_stream__(self, requested_schema: Any = None) -> Any: ...


Event: TypeAlias = Mapping[str, object]
Path: TypeAlias = str | PathLike[str]
Data: TypeAlias = Path | Iterable[Path] | Iterable[Event] | Table


def native_input(data: Data) -> _native.Input:
    if isinstance(data, str | PathLike):
        return _native.Input.paths([data])
    if isinstance(data, Table):
        with reading_table():
            return _native.Input.table(without_null_type(data))
    if isinstance(data, Mapping | bytes) or not isinstance(data, Iterable):
        raise TypeError(f"expected paths, a list of dicts, or a table, and got a {type(data).__name__}")
    items: Iterator[Any] = iter(data)
    for first in items:
        if isinstance(first, str | PathLike):
            return _native.Input.paths([first, *items])
        return _native.Input.json_lines(json_lines(chain([first], items)))
    return _native.Input.json_lines(b"")


@contextmanager
def reading_table() -> Iterator[None]:
    """Each library has errors of its own for a table that it cannot hand over."""
    try:
        yield
    except Error:
        raise
    except Exception as cause:
        raise InputError(f"cannot read the table: {cause}") from cause


def plain(value: Any) -> object:
    """A value that JSON lacks, as the same value in a table's column is read."""
    if type(value).__name__ in ("NAType", "NaTType"):
        return None
    if isinstance(value, datetime.datetime) and value.utcoffset() is not None:
        return value.astimezone(datetime.timezone.utc).isoformat().replace("+00:00", "Z")
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat()
    if isinstance(value, datetime.timedelta):
        return value.total_seconds()
    if isinstance(value, Decimal):
        return format(value, "f") if value.is_finite() else None
    if isinstance(value, UUID | PurePath):
        return str(value)
    if isinstance(value, bytes):
        try:
            return value.decode()
        except UnicodeDecodeError:
            return f"0x{value.hex()}"
    if isinstance(value, enum.Enum):
        return value.value
    if isinstance(value, Mapping):
        return dict(value)
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return dataclasses.asdict(value)
    if type(value).__module__ == "numpy":
        return value.tolist()
    raise TypeError(f"a {type(value).__name__} is no value; turn it into text, a number, a list or a dict")


def json_lines(events: Iterable[Event], convert: Callable[[Any], object] = plain) -> bytes:
    encoder = json.JSONEncoder(default=convert, ensure_ascii=False, separators=(",", ":"))
    lines = bytearray()
    for number, event in enumerate(events, 1):
        if not isinstance(event, Mapping):
            raise InputError(f"event {number} is a {type(event).__name__}, and must be a dict")
        try:
            lines += f"{encoder.encode(event)}\n".encode()
        except (TypeError, ValueError, RecursionError) as cause:
            raise InputError(f"cannot read event {number}: {cause}") from cause
    return bytes(lines)
