"""How a check ended."""

from functools import cached_property
from os import PathLike
from typing import TYPE_CHECKING

from . import _native
from ._findings import Finding, Problem, Value, Verdict
from ._notebook import framed

if TYPE_CHECKING:
    import pandas
    import polars

COLUMNS = ("property", "finding", "problem", "variable", "key", "step", "decides", "file", "line")


class Result:
    """It prints as `hypermon check` does, shows as the report in a notebook, and is true if it is `ok`."""

    def __init__(self, outcome: _native.Outcome) -> None:
        self._outcome = outcome
        self.verdicts: dict[str, Verdict] = {}
        for described in outcome.verdicts():
            verdict = Verdict(*described)
            self.verdicts[verdict.property] = verdict
        self.warnings: list[str] = outcome.warnings()

    @cached_property
    def findings(self) -> list[Finding]:
        return [Finding(*described) for described in self._outcome.findings()]

    @cached_property
    def problems(self) -> list[Problem]:
        return [Problem(*described) for described in self._outcome.problems()]

    @property
    def ok(self) -> bool:
        """Whether every property was judged, none is violated, and no pass has a concern."""
        return all(verdict.ok for verdict in self.verdicts.values())

    def assert_ok(self) -> None:
        """Unless it is `ok`, raises an `AssertionError` that shows the witnesses and the verdicts."""
        __tracebackhide__ = True
        if not self.ok:
            raise AssertionError(str(self))

    def columns(self) -> dict[str, list[Value]]:
        """A row for each step of each witness, and one for a finding that has none.

        The spec's fields follow the fixed columns. One that is named like those is `field.NAME`.
        """
        rows = [row for finding in self.findings for row in _rows(finding)]
        names = dict.fromkeys([*COLUMNS, *(name for row in rows for name in row)])
        return {name: [row.get(name) for row in rows] for name in names}

    def to_pandas(self) -> "pandas.DataFrame":
        """`columns` as a data frame."""
        import pandas

        # Left to itself, pandas makes floats of integers beside a null, which rounds long ids.
        return pandas.DataFrame(self.columns(), dtype=object).convert_dtypes()

    def to_polars(self) -> "polars.DataFrame":
        """`columns` as a data frame. A column with both numbers and text becomes text."""
        import polars

        return polars.DataFrame(self.columns(), strict=False)

    def write_report(self, path: str | PathLike[str]) -> None:
        """Writes one self-contained page."""
        self._outcome.write_report(path)

    def __bool__(self) -> bool:
        return self.ok

    def __repr__(self) -> str:
        return self._outcome.text()

    def _repr_html_(self) -> str:
        return framed(self.write_report)


def _rows(finding: Finding) -> list[dict[str, Value]]:
    shared: dict[str, Value] = {"property": finding.property, "finding": finding.id, "problem": finding.problem}
    rows = []
    for trace in finding.witness:
        key = trace.key[0] if len(trace.key) == 1 else ", ".join(map(str, trace.key))
        for step in trace.steps:
            row = shared | {"variable": trace.variable, "key": key, "step": step.number}
            row |= {"decides": step.number == trace.decided_at, "file": step.file, "line": step.line}
            for name, value in step.values.items():
                row[f"field.{name}" if name in COLUMNS else name] = value
            rows.append(row)
    return rows or [shared]
