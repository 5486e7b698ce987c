"""Finds the bugs that only show when runs are compared.

`check` judges a log or a table against a spec, `discover` proposes specs, and a `Monitor` judges events as they come.
"""

from ._discovery import Candidate, Discovery
from ._findings import Finding, Problem, Step, Trace, Value, Verdict
from ._handler import Handler
from ._monitor import Monitor
from ._result import Result
from ._runs import check, discover
from ._spec import Spec
from .errors import Error, InputError, SpecError, UncheckedError

__all__ = [
    "Candidate",
    "Discovery",
    "Error",
    "Finding",
    "Handler",
    "InputError",
    "Monitor",
    "Problem",
    "Result",
    "Spec",
    "SpecError",
    "Step",
    "Trace",
    "UncheckedError",
    "Value",
    "Verdict",
    "check",
    "discover",
]
