"""Races hypermon against DuckDB on one Parquet file.

    pip install duckdb
    python3 benches/parquet_against_sql.py target/release/hypermon

The binary needs `--features parquet`. For each rule, DuckDB on the Parquet file, hypermon on it, and hypermon on the
same log as JSON Lines must count the same sessions. The exit status is 1 if they do not, or if hypermon is the slower.
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import duckdb

# A generated log of sessions of 20 events, which overlap. Every ten follow one script, and a few answers are wrong.
GENERATED_LOG = """
select timestamp '2030-01-01' + to_milliseconds(visit * 5 + turn * 2000) as ts,
       'visit-' || visit as session, 'account-' || visit // 3 as account, script,
       'GET /article/' || article as request, 'answer-' || (article % 500 + 500 * fault) as response,
       'token-' || (visit // 3 + fault) as token, weight, weight // 20 + 40 * fault as price,
       md5(visit || '/' || turn) as request_id
from (select visit, turn, visit % ({sessions} // 10) as script, hash(script * 20 + turn) % 50000 as article,
             (hash(visit * 20 + turn) % 40000 = 1)::int as fault, hash(-1 - visit * 20 - turn) % 8000000 as weight
      from range({sessions}) visits(visit), range(20) turns(turn))
order by ts, visit
"""


def clashing(value: str, keys: str, rows: str = "steps") -> str:
    """The sessions with a row whose `value` differs from that of another with the same `keys`."""
    return f"""select count(distinct session) from {rows} semi join
        (select {keys} from {rows} group by all having min({value}) != max({value})) using ({keys})"""


# For each rule: the formula, the columns that the query needs beside the step's number, and the query.
RULES = {
    "determinism": (
        "(p.response == q.response) W (p.request != q.request)",
        "response, list(request) over (visit rows unbounded preceding) as asked",
        clashing("response", "asked"),
    ),
    "same_script": (
        "p.script == q.script -> G (p.response == q.response)",
        "script, response",
        clashing("response", "step, script"),
    ),
    "same_request": (
        "G (p.request == q.request -> p.response == q.response)",
        "request, response",
        clashing("response", "step, request"),
    ),
    "own_token": (
        "p.account != q.account -> G (p.token != q.token)",
        "account, token",
        clashing("account", "step, token"),
    ),
    "fair_price": (
        "G (p.weight < q.weight -> p.price <= q.price)",
        "weight, price",
        """select count(distinct session) from (select session from steps
           window by_weight as (partition by step order by weight)
           qualify max(price) over (by_weight range between unbounded preceding and 1 preceding) > price
                or min(price) over (by_weight range between 1 following and unbounded following) < price)""",
    ),
}


def run_duckdb(parquet: Path, columns: str, query: str) -> tuple[int, float]:
    """Only the query is timed, and not the start of DuckDB."""
    steps = f"""with steps as materialized (select session, row_number() over visit as step, {columns}
        from read_parquet(?) window visit as (partition by session order by ts))"""
    with duckdb.connect() as connection:
        start = time.perf_counter()
        [(count,)] = connection.execute(f"{steps} {query}", [str(parquet)]).fetchall()
        return count, time.perf_counter() - start


def run_hypermon(binary: Path, spec: Path, log: Path) -> tuple[int, float]:
    start = time.perf_counter()
    run = subprocess.run([binary, "check", spec, log, "--output", "json"], stdout=subprocess.PIPE, check=False)
    seconds = time.perf_counter() - start
    if run.returncode not in (0, 1):
        sys.exit(f"hypermon could not check {log.name}")
    return json.loads(run.stdout.splitlines()[-1])["involved"], seconds


def race(binary: Path, lines: Path, parquet: Path, runs: int) -> bool:
    """Prints a table, and tells whether hypermon won every race."""
    has_won = True
    print("| Rule | Involved | Speed-up | hypermon | DuckDB | hypermon on JSON Lines |\n|---|---:|---:|---:|---:|---:|")
    for name, (formula, columns, query) in RULES.items():
        spec = parquet.with_name(f"{name}.hyper")
        spec.write_text(f"trace by session\nproperty {name}: forall p, q: {formula}\n")
        count, on_lines = run_hypermon(binary, spec, lines)
        ours, theirs = [], []
        for _ in range(runs):
            our_count, our_seconds = run_hypermon(binary, spec, parquet)
            their_count, their_seconds = run_duckdb(parquet, columns, query)
            if not count == our_count == their_count:
                sys.exit(f"{name}: {count} in JSON Lines, {our_count} in Parquet, and {their_count} for DuckDB")
            ours.append(our_seconds)
            theirs.append(their_seconds)
        speed_up = statistics.median(their / our for our, their in zip(ours, theirs, strict=True))
        has_won &= speed_up >= 1
        times = " | ".join(f"{seconds:.2f} s" for seconds in [*map(statistics.median, [ours, theirs]), on_lines])
        print(f"| `{formula}` | {count:,} | {speed_up:.1f} | {times} |", flush=True)
    return has_won


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("binary", type=Path)
    parser.add_argument("--sessions", type=int, default=100_000, help="how many to generate")
    parser.add_argument("--log", type=Path, help="JSON Lines with the fields that the rules read, in order of `ts`")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--counts-only", action="store_true", help="accept any speed, as of a debug build")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        lines, parquet = arguments.log or Path(folder, "generated.jsonl"), Path(folder, "log.parquet")
        with duckdb.connect() as connection:
            if arguments.log is None:
                generated = GENERATED_LOG.format(sessions=arguments.sessions)
                connection.execute(f"copy ({generated}) to '{lines}' (format json)")
            connection.read_json(str(lines)).to_parquet(str(parquet))
        has_won = race(arguments.binary.resolve(), lines, parquet, arguments.runs)
    if not has_won and not arguments.counts_only:
        sys.exit("hypermon was slower than DuckDB")


if __name__ == "__main__":
    main()
