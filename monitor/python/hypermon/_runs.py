"""Checks and searches of whole inputs. Other threads run meanwhile, and Ctrl-C ends them."""

from . import _native
from ._data import Data, native_input
from ._discovery import Discovery
from ._remarks import LOGGER, logging_remarks
from ._result import Result
from ._spec import SpecLike, compiled


def check(spec: SpecLike, data: Data, *, end_traces: bool = False, strict: bool = False) -> Result:
    """Judges files or folders, dicts, or a table of pandas, Polars, PyArrow or DuckDB.

    `end_traces` takes the end of the data as the end of every trace. `strict` raises `UncheckedError` for a line that
    does not parse, or an event that is skipped or late.
    """
    with logging_remarks():
        result = Result(_native.check(compiled(spec), native_input(data), end_traces, strict))
    for warning in result.warnings:
        LOGGER.warning("%s", warning)
    return result


def discover(data: Data, *, secret: str | None = None) -> Discovery:
    """Proposes the rules that a log nearly obeys. With a `secret`, it also looks for what gives that field away."""
    with logging_remarks():
        return Discovery(_native.discover(native_input(data), secret))
