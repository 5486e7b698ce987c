"""`check` and `discover`, on every kind of data."""

import datetime
import html
import json
import signal
import subprocess
import sys
from decimal import Decimal
from pathlib import Path
from uuid import UUID

import duckdb
import hypermon
import pandas
import polars
import pyarrow
import pytest

ROOT = Path(__file__).parents[2]
SPEC = "input csv\ntrace by user\nproperty same: noninterference(page, status)"
EVENTS = [
    {"user": "ann", "page": "/reset", "status": 202, "note": None},
    {"user": "bo", "page": "/home", "status": 200, "note": None},
    {"user": "cy", "page": "/reset", "status": 404, "note": None},
]
KINDS_OF_DATA = {
    "dicts": lambda: EVENTS,
    "generator": lambda: iter(EVENTS),
    "pandas": lambda: pandas.DataFrame(EVENTS),
    "pandas with categories": lambda: pandas.DataFrame(EVENTS).astype({"page": "category"}).set_index("user"),
    "polars": lambda: polars.DataFrame(EVENTS),
    "polars with categories": lambda: polars.DataFrame(EVENTS).cast({"page": polars.Categorical}),
    "polars with empty lists": lambda: polars.DataFrame([event | {"more": {"tags": []}} for event in EVENTS]),
    "pyarrow": lambda: pyarrow.Table.from_pylist(EVENTS),
    "pyarrow in pieces": lambda: pyarrow.Table.from_pylist(EVENTS).to_reader(max_chunksize=1),
    "duckdb": lambda: duckdb.from_arrow(pyarrow.Table.from_pylist(EVENTS)),
}


@pytest.mark.parametrize("kind", KINDS_OF_DATA)
def test_every_kind_of_data_gives_the_same_witness(kind: str) -> None:
    result = hypermon.check(SPEC, KINDS_OF_DATA[kind]())
    assert not result and result.verdicts["same"].involved == 2
    [finding] = result.findings
    steps = {trace.key: (trace.steps[0].line, trace.steps[0].values["status"]) for trace in finding.witness}
    assert steps == {("ann",): (1, 202), ("cy",): (3, 404)}


def test_files_give_what_the_command_gives(command) -> None:
    spec, folder = ROOT / "examples/election/election.hyper", ROOT / "examples/election/leaky.jsonl"
    result = hypermon.check(spec, [folder])
    assert f"{result}\n" == command("check", str(spec), str(folder)).stdout.decode()
    lines = command("check", str(spec), str(folder), "--output", "json").stdout.splitlines()
    assert [verdict.json for verdict in result.verdicts.values()] == [json.loads(line) for line in lines[-3:]]
    assert hypermon.check(str(spec), str(folder.with_name("fixed.jsonl"))).ok


def test_python_values_are_read_as_the_same_values_in_a_table() -> None:
    event = {
        "at": datetime.datetime(2024, 1, 31, 14, 5, 9, tzinfo=datetime.timezone(datetime.timedelta(hours=1))),
        "day": datetime.date(2024, 1, 31),
        "took": datetime.timedelta(milliseconds=1500),
        "price": Decimal("12.50"),
        "id": UUID(int=255),
        "code": "007",
        "blob": b"\xff\x00",
    }
    spec = f"trace by $row\nshow {', '.join(event)}\nproperty none: forall p: p.price < 0"
    expected = {"at": "2024-01-31T13:05:09Z", "day": "2024-01-31", "took": 1.5, "price": 12.5}
    expected |= {"id": str(UUID(int=255)), "code": "007", "blob": "0xff00"}
    for data in [[event], pyarrow.Table.from_pylist([event])]:
        assert hypermon.check(spec, data).findings[0].witness[0].steps[0].values == expected


def test_a_result_becomes_a_frame_and_a_page() -> None:
    events = [{"user": user, "step": "<b>", "status": 2**60 + status} for user, status in [("a", 1), ("b", 2)]]
    result = hypermon.check("trace by user\nproperty same: noninterference(step, status)", events)
    for frame in [result.to_pandas(), result.to_polars()]:
        assert sorted(frame["status"]) == [2**60 + 1, 2**60 + 2]
        assert (list(frame["step"]), list(frame["field.step"])) == ([0, 0], ["<b>", "<b>"])
    result.write_report("page.html")
    assert html.escape(Path("page.html").read_text()[:500]) in result._repr_html_()


def test_a_pass_with_a_concern_is_not_ok() -> None:
    result = hypermon.check(SPEC, EVENTS[:2])
    assert [kind for kind, _ in result.verdicts["same"].concerns] == ["vacuous"]
    assert len(result.to_pandas()) == len(result.to_polars()) == 0
    with pytest.raises(AssertionError, match="DOUBT same"):
        result.assert_ok()


@pytest.mark.parametrize(
    ("spec", "data", "error", "words"),
    [
        ("where a = 1", EVENTS, hypermon.SpecError, "write `==`"),
        ("absent.hyper", EVENTS, hypermon.SpecError, "cannot read the spec absent.hyper"),
        (SPEC, "absent.csv", hypermon.InputError, "cannot read absent.csv"),
        (SPEC, [], hypermon.UncheckedError, "nothing was checked"),
        (SPEC, pandas.DataFrame(EVENTS).iloc[:0], hypermon.UncheckedError, "nothing was checked"),
        (SPEC.replace("status", "staus"), polars.DataFrame(EVENTS), hypermon.UncheckedError, "did you mean `status`"),
        (SPEC, [EVENTS[0], 7], hypermon.InputError, "event 2 is a int"),
        (SPEC, [{"user": object()}], hypermon.InputError, "cannot read event 1"),
        (SPEC, pandas.DataFrame({"user": [1, "a"]}), hypermon.InputError, "column user"),
        (SPEC, pandas.Series([1]), hypermon.InputError, "cannot read the table"),
        (SPEC, EVENTS[0], TypeError, "a list of dicts"),
    ],
)
def test_what_cannot_be_checked_raises(spec, data, error, words: str) -> None:
    with pytest.raises(error, match=words):
        hypermon.check(spec, data)


def test_what_is_left_out_is_logged(caplog: pytest.LogCaptureFixture) -> None:
    Path("logs").mkdir()
    Path("logs/notes.md").write_text("notes")
    Path("logs/a.csv").write_text("user,page,status\nann,/,200\nbo,/,200\nbroken\n")
    assert not hypermon.check(SPEC, "logs").ok
    assert "notes.md" in caplog.text and "a.csv:4" in caplog.text
    with pytest.raises(hypermon.UncheckedError):
        hypermon.check(SPEC, "logs", strict=True)


def test_a_discovered_spec_finds_the_exceptions() -> None:
    table = polars.read_csv(ROOT / "datasets/billing/requests.csv")
    best = hypermon.discover(table).candidates[0]
    assert (best.kind, best.is_lead, best.exception_count) == ("ownership", True, 4)
    assert ("row", 251) in best.exceptions
    assert hypermon.check(best.spec, table).findings


def test_other_threads_run_during_a_check_and_ctrl_c_ends_it() -> None:
    # The check waits on a pipe that never ends. Opening its other end returns only once the check has begun.
    script = f"""
import hypermon, os, threading
os.mkfifo("pipe")
def announce():
    held.append(open("pipe", "w"))
    print("checking", flush=True)
held = []
threading.Thread(target=announce).start()
try:
    hypermon.check({SPEC!r}, "pipe")
except KeyboardInterrupt:
    print("interrupted")
"""
    restore = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)"
    with subprocess.Popen([sys.executable, "-c", restore + script], stdout=subprocess.PIPE, text=True) as child:
        try:
            assert child.stdout.readline() == "checking\n"
            child.send_signal(signal.SIGINT)
            assert (child.stdout.read(), child.wait()) == ("interrupted\n", 0)
        finally:
            child.kill()
