"""What a search found."""

from os import PathLike

from . import _native
from ._findings import Described
from ._notebook import framed


class Candidate(Described):
    """A rule that the log obeys, or nearly. `spec` is the text of a spec that checks it."""

    def __init__(self, encoded: str, text: str) -> None:
        super().__init__(encoded, text)
        self.kind: str = self.json["kind"]
        self.is_lead: bool = self.json["standing"] == "lead"
        self.spec: str = self.json["spec"]
        self.exception_count: int = self.json["exception_count"]
        self.exceptions: list[tuple[str, int]] = [(each["file"], each["line"]) for each in self.json["exceptions"]]


class Discovery:
    """It prints as `hypermon discover` does, and shows as its report in a notebook."""

    def __init__(self, found: _native.Discovery) -> None:
        self._found = found
        self.candidates: list[Candidate] = [Candidate(*described) for described in found.candidates()]
        self.notes: list[str] = found.notes()

    def write_report(self, path: str | PathLike[str]) -> None:
        """Writes one self-contained page."""
        self._found.write_report(path)

    def __repr__(self) -> str:
        return self._found.text()

    def _repr_html_(self) -> str:
        return framed(self.write_report)
