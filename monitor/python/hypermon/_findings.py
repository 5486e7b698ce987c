"""Findings, verdicts and problems. Each prints as the command prints it, and has every detail in `json`."""

import json
from dataclasses import dataclass
from typing import Any, TypeAlias

Value: TypeAlias = None | bool | int | float | str


class Described:
    """Something that the native part gave as JSON and as text."""

    def __init__(self, encoded: str, text: str) -> None:
        self.json: dict[str, Any] = json.loads(encoded)
        self._text = text

    def __str__(self) -> str:
        return self._text

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self._text.splitlines()[0]}>"


@dataclass(frozen=True)
class Step:
    """One step of a trace, from 0. `file` is `row` for a table and `event` for dicts, and `line` counts from 1."""

    number: int
    file: str | None
    line: int | None
    time: float | None
    values: dict[str, Value]


@dataclass(frozen=True)
class Trace:
    """One trace of a finding, with its first step and those that lead up to the deciding one."""

    variable: str
    key: tuple[Value, ...]
    decided_at: int
    steps: list[Step]


class Finding(Described):
    """Traces or states that decide a property."""

    def __init__(self, encoded: str, text: str) -> None:
        super().__init__(encoded, text)
        self.id: str = self.json["id"]
        self.property: str = self.json["property"]
        self.problem: str | None = self.json.get("problem")
        self.is_violation: bool = self.json["kind"] != "exists" and not self.json.get("cleared", False)
        self.witness: list[Trace] = [self._trace(trace) for trace in self.json["witness"]]

    def _trace(self, trace: dict[str, Any]) -> Trace:
        steps = []
        for step in trace["steps"]:
            values = dict(zip(self.json["fields"], step["values"], strict=False)) | step.get("shown", {})
            steps.append(Step(step["step"], step["file"], step["line"], step.get("time"), values))
        return Trace(trace["variable"], tuple(trace["key"]), trace["step"], steps)


class Verdict(Described):
    """Where a property stands. `concerns` has the kind and the message of each reason to doubt a pass."""

    def __init__(self, encoded: str, text: str) -> None:
        super().__init__(encoded, text)
        self.property: str = self.json["property"]
        self.grade: str = self.json["grade"]
        self.is_violated: bool = self.json["verdict"] == "false"
        self.traces: int = self.json["traces"]
        self.involved: int = self.json["involved"]
        self.concerns: list[tuple[str, str]] = [(each["kind"], each["message"]) for each in self.json["concerns"]]
        self.ok: bool = self.grade in ("passed", "found") or (self.grade == "no_example" and not self.concerns)

    def __bool__(self) -> bool:
        return self.ok


class Problem(Described):
    """The findings of one property that share a cause."""

    def __init__(self, encoded: str, text: str) -> None:
        super().__init__(encoded, text)
        self.id: str = self.json["id"]
        self.property: str = self.json["property"]
        self.findings: int = self.json["findings"]
