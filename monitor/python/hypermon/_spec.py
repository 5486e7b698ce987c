"""Specs, from text or from files."""

from os import PathLike
from typing import TypeAlias

from . import _native
from ._remarks import logging_remarks


class Spec:
    """A compiled spec, for using one many times.

    `source` is a path, or the spec's text. A string is a path if it is one line that ends in `.hyper`.
    """

    def __init__(self, source: str | PathLike[str]) -> None:
        with logging_remarks():
            if isinstance(source, str) and ("\n" in source or not source.endswith(".hyper")):
                self._compiled = _native.Spec.parse(source)
            else:
                self._compiled = _native.Spec.read(source)


SpecLike: TypeAlias = Spec | str | PathLike[str]


def compiled(spec: SpecLike) -> _native.Spec:
    return (spec if isinstance(spec, Spec) else Spec(spec))._compiled
