"""Parquet, Arrow and workbooks, as other programs write them."""

import datetime
import gzip
import hashlib
import json
import random
import shutil
import zipfile
from pathlib import Path

import duckdb
import hypermon
import openpyxl
import pandas
import polars
import pyarrow.parquet
import pytest

BILLING = Path(__file__).parents[2] / "datasets/billing/requests.csv"
OWNERS = "trace by $row\nproperty one: forall p, q: p.path == q.path -> p.user == q.user"
WRITERS = {
    "snappy.parquet": lambda frame, name: frame.to_parquet(name, row_group_size=100),
    "gzip.parquet": lambda frame, name: frame.to_parquet(name, compression="gzip"),
    "brotli.parquet": lambda frame, name: frame.to_parquet(name, compression="brotli"),
    "polars.parquet": lambda frame, name: polars.from_pandas(frame).write_parquet(name),
    "duckdb.parquet": lambda frame, name: duckdb.from_df(frame).to_parquet(name),
    "packed.parquet.gz": lambda frame, name: Path(name).write_bytes(gzip.compress(frame.to_parquet())),
    "pandas.feather": lambda frame, name: frame.to_feather(name),
    "polars.arrow": lambda frame, name: polars.from_pandas(frame).write_ipc(name, compression="zstd"),
    "polars.arrows": lambda frame, name: polars.from_pandas(frame).write_ipc_stream(name),
    "book.xlsx": lambda frame, name: frame.to_excel(name, index=False, startrow=2, startcol=1),
    "book.ods": lambda frame, name: frame.to_excel(name, index=False, startrow=2, startcol=1),
}


def shown(name: str, fields: str, lines: str = "") -> list[tuple]:
    """The line of each record, and its values in these fields."""
    result = hypermon.check(f"{lines}\ntrace by $row\nshow {fields}\nproperty all: forall p: p.$row < 0", name)
    steps = [finding.witness[0].steps[0] for finding in result.findings]
    return [(step.line, *(step.values[field] for field in fields.split(", "))) for step in steps]


def save_workbook(name: str, **sheets: list[list]) -> None:
    book = openpyxl.Workbook()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(name)


@pytest.mark.parametrize("name", WRITERS)
def test_each_command_reads_it_as_the_csv_file(name: str, command) -> None:
    WRITERS[name](pandas.read_csv(BILLING), name)
    expected = hypermon.check(OWNERS, BILLING).verdicts["one"].json
    assert expected["involved"] > 0 and hypermon.check(OWNERS, name).verdicts["one"].json == expected
    Path("s.hyper").write_text(OWNERS)
    content = Path(name).read_bytes()
    assert (
        json.loads(command("check", "s.hyper", "--output", "json", stdin=content).stdout.splitlines()[-1]) == expected
    )
    junit = command("check", "s.hyper", name, "--output", "junit", "--write-involved", "rows.csv").stdout
    assert hashlib.sha256(content).hexdigest().encode() in junit
    assert pandas.read_csv("rows.csv").shape == (expected["involved"], pandas.read_csv(BILLING).shape[1])
    assert b"1,500 records" in command("inspect", name).stdout
    assert b"4 of 680 records are exceptions" in command("discover", name).stdout


@pytest.mark.parametrize("name", ["snappy.parquet", "polars.arrow", "polars.arrows", "book.xlsx", "book.ods"])
def test_damage_is_an_error_or_a_result_and_never_a_crash(name: str, command) -> None:
    WRITERS[name](pandas.read_csv(BILLING).head(20), name)
    Path("s.hyper").write_text(OWNERS)
    whole, chance = Path(name).read_bytes(), random.Random(1)
    Path(name).write_bytes(whole[: len(whole) * 3 // 4])
    cut = command("check", "s.hyper", name)
    assert cut.returncode == 2 and name.encode() in cut.stderr
    for _ in range(40):
        damaged = bytearray(whole)
        damaged[chance.randrange(len(whole))] = chance.randrange(256)
        Path(name).write_bytes(damaged)
        run = command("check", "s.hyper", name)
        assert run.returncode in (0, 1, 2) and b"panicked" not in run.stderr, run.stderr


def test_nested_columns_and_their_types() -> None:
    duckdb.sql("""select {'id': 7, 'geo': {'city': 'Oslo', 'zip': '0150'}} as person, map {'a': 1} as tags,
        [{'sku': 'x'}, {'sku': 'y'}] as items, 12345678901234567890.00::decimal(30, 2) as amount, 0.1::float as share,
        timestamptz '2024-01-31 15:00:00.25+01' as ts, 'b'::enum('a', 'b') as kind,
        interval 1 month as unread""").to_parquet("t.parquet")
    fields = "person.geo.zip, tags.a, items.1.sku, amount, share, ts, kind"
    row = (1, "0150", 1, "y", "12345678901234567890", 0.1, "2024-01-31T14:00:00.250Z", "b")
    assert shown("t.parquet", fields, "where $time == 1706709600.25") == [row]
    assert shown("t.parquet", "item.sku, person.id", "each items as item") == [(1, "x", 7), (1, "y", 7)]
    with pytest.raises(hypermon.InputError, match="`unread` has the type Interval"):
        shown("t.parquet", "unread")


def test_a_copy_is_a_concern_and_a_file_that_differs_in_unread_columns_is_none() -> None:
    spec = "trace by $row\nproperty low: forall p: p.n < 5"
    for name in "ab":
        pyarrow.parquet.write_table(pyarrow.table({"n": [1, 2], "part": [name, name]}), f"{name}.parquet")
    assert hypermon.check(spec, ["a.parquet", "b.parquet"]).ok
    shutil.copy("a.parquet", "b.parquet")
    assert hypermon.check(spec, ["a.parquet", "b.parquet"]).verdicts["low"].concerns[0][0] == "same_content"


@pytest.mark.parametrize("name", ["staff.parquet", "staff.xlsx"])
def test_a_spec_joins_it(name: str) -> None:
    staff = pandas.DataFrame({"id": [1, 2], "role": ["clerk", "guest"]})
    staff.to_parquet(name) if name.endswith("parquet") else staff.to_excel(name)
    spec = f'join "{name}" as staff on id = user\ntrace by user\nproperty ok: forall p: p.staff.role == "clerk"'
    assert hypermon.check(spec, [{"user": 1}, {"user": 2}]).findings[0].witness[0].key == (2,)


@pytest.mark.parametrize("lines", ["", 'input csv\ndecimal ","'])
def test_a_sheet_as_an_office_saves_it(lines: str) -> None:
    counted = datetime.datetime(2024, 11, 5, 20, 30)
    rows = [
        ["Results by precinct"],
        [],
        [" Precinct ", "Share", "Counted", "Opened", "Remark"],
        ["007", 1.234, counted, datetime.time(7, 0), "two\nlines"],
        [],
        ["008", 0.5, counted.date(), datetime.time(7, 15, 30), None],
    ]
    save_workbook("r.xlsx", Results=rows)
    assert shown("r.xlsx", "precinct, share, counted, opened", lines) == [
        (4, "007", 1.234, "2024-11-05T20:30:00", "07:00:00"),
        (6, "008", 0.5, "2024-11-05", "07:15:30"),
    ]


def test_every_sheet_with_the_fields_is_read_and_no_other_is_dropped_silently(caplog) -> None:
    spec = "trace by $row\nproperty low: forall p: p.votes <= p.voters"
    north, south = [["votes", "voters"], [1, 2]], [["voters", "votes"], [5, 4], [5, 6]]
    save_workbook("r.xlsx", Notes=[["Generated for a test"]], North=north, South=south)
    result = hypermon.check(spec, "r.xlsx")
    step = result.findings[0].witness[0].steps[0]
    assert (result.verdicts["low"].traces, step.file, step.line) == (3, "r.xlsx#South", 3)
    assert "r.xlsx#Notes is left out" in caplog.text
    save_workbook("r.xlsx", North=north, South=[["electors", "votes"], [5, 6]])
    assert hypermon.check(spec, "r.xlsx").verdicts["low"].concerns[0][0] == "unread_sheet"


def test_totals_and_formulas_without_results_are_pointed_out(caplog) -> None:
    save_workbook("r.xlsx", Votes=[["ward", "votes"], ["a", 1], ["b", 2], ["c", "=1+1"], ["Total", 3]])
    result = hypermon.check("trace by ward\nproperty few: forall p: (p.votes ?? 0) < 9", "r.xlsx")
    assert result.verdicts["few"].concerns[0][0] == "summary_row"
    assert "r.xlsx:4: a formula with no saved result" in caplog.text


def test_another_archive_is_no_workbook() -> None:
    with zipfile.ZipFile("logs.zip", "w") as archive:
        archive.writestr("a.csv", "path,user\n/,a\n")
    with pytest.raises(hypermon.InputError, match="unpack an archive first"):
        hypermon.check(OWNERS, "logs.zip")
