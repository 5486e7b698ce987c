"""Passes on what the command would print on standard error."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from . import _native

LOGGER = logging.getLogger("hypermon")


@contextmanager
def logging_remarks() -> Iterator[None]:
    try:
        yield
    finally:
        for is_warning, text in _native.take_remarks():
            LOGGER.log(logging.WARNING if is_warning else logging.INFO, "%s", text)
