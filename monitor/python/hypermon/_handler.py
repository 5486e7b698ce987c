"""Monitors what a program logs."""

import logging
from collections.abc import Callable

from ._data import json_lines, plain
from ._findings import Finding
from ._monitor import Monitor
from ._remarks import LOGGER

# What every record has. The rest came as `extra`.
STANDARD = {*vars(logging.makeLogRecord({})), "message", "asctime"}


def log_finding(finding: Finding) -> None:
    LOGGER.warning("%s", finding)


class Handler(logging.Handler):
    """Gives each record to a monitor: its `extra` fields, and `message`, `level`, `logger` and `timestamp`.

    `on_finding` gets each finding; by default it is logged as a warning. What is logged meanwhile is no event.
    """

    def __init__(self, monitor: Monitor, on_finding: Callable[[Finding], object] = log_finding) -> None:
        super().__init__()
        self.monitor = monitor
        self._on_finding = on_finding
        # The handler's lock keeps other threads out, so only its own can see this set.
        self._is_busy = False

    def emit(self, record: logging.LogRecord) -> None:
        if self._is_busy or record.name == LOGGER.name:
            return
        self._is_busy = True
        try:
            for finding in self.monitor._push_json_lines(_line(record)):
                self._on_finding(finding)
        except Exception:  # noqa: BLE001 - a handler must not raise into the code that logs
            self.handleError(record)
        finally:
            self._is_busy = False


def _line(record: logging.LogRecord) -> bytes:
    event = {
        "message": record.getMessage(),
        "level": record.levelname,
        "logger": record.name,
        "timestamp": record.created,
    }
    extra = {name: value for name, value in vars(record).items() if name not in STANDARD}
    return json_lines([event | extra], _plain_or_text)


def _plain_or_text(value: object) -> object:
    """Frameworks attach objects such as the request to records, which must not cost the event."""
    try:
        return plain(value)
    except TypeError:
        return str(value)
