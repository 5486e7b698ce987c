"""Judges events as they come."""

from collections.abc import Iterable

from . import _native
from ._data import Event, Table, json_lines, reading_table
from ._findings import Finding, Problem, Verdict
from ._polars import without_null_type
from ._remarks import logging_remarks
from ._result import Result
from ._spec import SpecLike, compiled


class Monitor:
    """Any thread may push to it. It keeps every finding, and every trace that `retain` does not let go."""

    def __init__(self, spec: SpecLike) -> None:
        self._monitor = _native.Monitor(compiled(spec))
        self._result: Result | None = None

    def push(self, event: Event) -> list[Finding]:
        """Returns the findings that are now decided. They cite the n-th event as `event:n`."""
        return self._push_json_lines(json_lines([event]))

    def push_all(self, events: Iterable[Event] | Table) -> list[Finding]:
        """As `push` for each dict or row, but faster."""
        if not isinstance(events, Table):
            return self._push_json_lines(json_lines(events))
        with logging_remarks(), reading_table():
            return [Finding(*described) for described in self._monitor.push_table(without_null_type(events))]

    def _push_json_lines(self, lines: bytes) -> list[Finding]:
        with logging_remarks():
            return [Finding(*described) for described in self._monitor.push_json_lines(lines)]

    def verdicts(self) -> dict[str, Verdict]:
        """Where each property stands after the events so far."""
        verdicts = [Verdict(*described) for described in self._monitor.verdicts()]
        return {verdict.property: verdict for verdict in verdicts}

    def problems(self) -> list[Problem]:
        """The findings so far, sorted by their causes."""
        return [Problem(*described) for described in self._monitor.problems()]

    def warnings(self) -> list[str]:
        """Reasons to doubt a clean verdict, such as a field that no event has had."""
        return self._monitor.warnings()

    def finish(self) -> Result:
        """Ends the input, which is when counting properties are judged. The result has all findings."""
        if self._result is None:
            with logging_remarks():
                self._result = Result(self._monitor.finish())
        return self._result
