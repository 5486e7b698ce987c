#!/usr/bin/env python3
"""Races hypermon against DuckDB on a web log. Both must count the same violations, or the exit status is 1.

pip install duckdb
benches/against_sql.py target/release/hypermon [RULE...]
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import duckdb

CLICKS = 20

# Thousands of sessions are under way at once. Eight follow each script, and three share an account. A rare click is
# faulty.
GENERATE = """
copy (
  with clicks as (
    select session, click, session % ({sessions} // 8) as script,
           (click > 5 and hash(session, click) % 25000 = 0)::int as fault,
           hash(script // greatest(1, 512 >> click), click, 1) % 80000 as article,
           hash(session, click, 2) % 10000000 as weight, 1770000000000 + 4 * session + 1300 * click as ms
    from range({sessions}) v(session), range({clicks}) c(click))
  select strftime(epoch_ms(ms::bigint), '%Y-%m-%dT%H:%M:%S.%gZ') as ts, 'shop-eu-1' as host, 'page was sent' as note,
         'v' || session as session, 'user' || session // 3 as account, script, '/articles/' || article as request,
         'e' || (article % 911 + 1000 * fault) as response, weight, weight // 20 + 40 * fault as price,
         'c' || (session // 3 + fault) as token, fault * (1 + session % 3) as share,
         round(50 + hash(session, click, 3) % 4000000 / 1e6, 6) as lat,
         round(8 + hash(session, click, 4) % 4000000 / 1e6, 6) as lon
  from clicks order by ms, clicks.session) to 'generated.jsonl' (format json)
"""
PARCELS = "copy (select id, (id % 4000 = 0)::int as banned from range(1000000) t(id)) to 'parcels.csv'"


@dataclass
class Rule:
    spec: str
    sql: str


def on_sessions(formula: str) -> str:
    return f"trace by session\nproperty rule: {formula}"


def numbered(columns: str) -> str:
    return f"""with steps as materialized (select session, row_number() over trace as step, {columns}
      from log window trace as (partition by session order by ts)) """


def in_mixed_groups(key: str, value: str) -> str:
    return f"""select count(distinct session) from steps semi join
      (select {key} from steps group by {key} having min({value}) < max({value})) using ({key})"""


RULES = {
    "history": Rule(
        on_sessions("forall p, q: (p.response == q.response) W (p.request != q.request)"),
        numbered("response, list(request) over (trace rows unbounded preceding) as requests")
        + in_mixed_groups("requests", "response"),
    ),
    "first_step": Rule(
        on_sessions("forall p, q: p.script == q.script -> G (p.response == q.response)"),
        numbered("script, response") + in_mixed_groups("script, step", "response"),
    ),
    "any_step": Rule(
        on_sessions("forall p, q: G (p.request == q.request -> p.response == q.response)"),
        numbered("request, response") + in_mixed_groups("request, step", "response"),
    ),
    "next_step": Rule(
        on_sessions(
            "forall p, q: G (p.request == q.request & X (p.request == q.request) -> X (p.response == q.response))"
        ),
        numbered("request, response, lag(request) over trace as before")
        + in_mixed_groups("before, request, step", "response"),
    ),
    "ownership": Rule(
        on_sessions("forall p, q: p.account != q.account -> G (p.token != q.token)"),
        numbered("account, token") + in_mixed_groups("token, step", "account"),
    ),
    "order": Rule(
        on_sessions("forall p, q: G (p.weight < q.weight -> p.price <= q.price)"),
        numbered("weight, price")
        + """select count(distinct session) from (select session from steps
          window lighter as (partition by step order by weight range between unbounded preceding and 1 preceding),
                 heavier as (partition by step order by weight range between 1 following and unbounded following)
          qualify max(price) over lighter > price or min(price) over heavier < price)""",
    ),
    "three_traces": Rule(
        on_sessions("forall p, q, r: !(F (p.share == 1) & F (q.share == 2) & F (r.share == 3))"),
        "select if(count(distinct share) = 3, count(distinct session), 0) from log where share <> 0",
    ),
    "distance": Rule(
        on_sessions("forall p, q: G (p.session != q.session -> distance(p.lat, p.lon, q.lat, q.lon) > 10)"),
        numbered("radians(lat) as phi, radians(lon) as lam, (lat * 4000)::int as north, (lon * 4000)::int as east")
        + """select count(distinct p.session) from steps p join
          (select * replace (north + i as north, east + j as east) from steps, range(-1, 2) a(i), range(-1, 2) b(j)) q
          using (step, north, east) where p.session <> q.session and 12742017.6 * asin(sqrt(
            pow(sin((p.phi - q.phi) / 2), 2) + cos(p.phi) * cos(q.phi) * pow(sin((p.lam - q.lam) / 2), 2))) <= 10""",
    ),
    "window": Rule(
        """time ts
        let requests = distinct(request within 15s by account)
        where requests > 34
        trace by $row
        property rule: forall p: p.requests <= 34""",
        # Rows of one millisecond get microseconds, so that a window ends with its own row and not with its last peer.
        """with timed as (select account, request,
            epoch_us(ts::timestamp) + row_number() over (partition by account, ts) as us
          from log)
        select count(*) from (select 1 from timed
          qualify count(distinct request) over (partition by account order by us range 14999500 preceding) > 34)""",
    ),
    "table": Rule(
        """join "parcels.csv" as parcel on id = floor(weight / 10)
        where parcel.banned
        trace by $row
        property rule: forall p: !p.parcel.banned""",
        "select count(*) from log left join 'parcels.csv' on id = weight // 10 where banned = 1",
    ),
}


@dataclass
class Race:
    # That of hypermon, which lacks only the input.
    command: list[str]
    # What both read, and the same log as JSON Lines.
    log: Path
    lines: Path
    rounds: int

    def time_hypermon(self, log: Path) -> tuple[int, float]:
        started = time.perf_counter()
        done = subprocess.run([*self.command, log], capture_output=True, check=False)
        seconds = time.perf_counter() - started
        if done.returncode > 1:
            sys.exit(done.stderr.decode())
        return json.loads(done.stdout.splitlines()[-1])["involved"], seconds

    def time_sql(self, query: str) -> tuple[int, float]:
        with connect() as database:
            reader = "read_json" if self.log == self.lines else "read_parquet"
            query = query.replace("from log", f"from {reader}($log)")
            started = time.perf_counter()
            rows = database.execute(query, {"log": str(self.log)}).fetchall()
            return rows[0][0], time.perf_counter() - started

    def run(self, name: str) -> bool:
        """Prints one row, and says whether the counts agree."""
        Path("rule.hyper").write_text(RULES[name].spec)
        counts = {self.time_hypermon(self.lines)[0]}
        ours: list[float] = []
        theirs: list[float] = []
        for _ in range(self.rounds):
            our_count, our_seconds = self.time_hypermon(self.log)
            their_count, their_seconds = self.time_sql(RULES[name].sql)
            counts |= {our_count, their_count}
            ours.append(our_seconds)
            theirs.append(their_seconds)
        ratio = statistics.median(sql / monitor for monitor, sql in zip(ours, theirs, strict=True))
        medians = f"{statistics.median(ours):.2f} s against {statistics.median(theirs):.2f} s"
        print(f"{name:13} {ratio:5.2f} times as fast: {medians}, counting {sorted(counts)}", flush=True)
        return len(counts) == 1


def connect() -> duckdb.DuckDBPyConnection:
    database = duckdb.connect()
    database.execute("set enable_progress_bar = false")
    return database


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("hypermon", type=Path)
    parser.add_argument("rules", nargs="*", metavar="RULE", help=", ".join(RULES))
    parser.add_argument("--sessions", type=int, default=100_000, help="how many to generate")
    parser.add_argument("--log", type=Path, help="JSON Lines with the same fields, in order of `ts`, to use instead")
    parser.add_argument("--parquet", action="store_true", help="race on the log as Parquet; needs that feature")
    parser.add_argument("--max-memory", help="passed to hypermon")
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_intermixed_args()
    command = [str(options.hypermon.resolve()), "check", "rule.hyper", "--output", "json"]
    if options.max_memory:
        command += ["--max-memory", options.max_memory]
    lines = options.log.resolve() if options.log else Path("generated.jsonl")
    log = Path("log.parquet") if options.parquet else lines
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        with connect() as database:
            database.execute(PARCELS)
            if not options.log:
                database.execute(GENERATE.format(sessions=options.sessions, clicks=CLICKS))
            if options.parquet:
                database.read_json(str(lines)).to_parquet(str(log))
        print(f"{log.name}: {log.stat().st_size // 1_000_000} MB, DuckDB {duckdb.__version__}")
        race = Race(command, log, lines, options.rounds)
        agreements = [race.run(rule) for rule in options.rules or RULES]
    return 0 if all(agreements) else 1


if __name__ == "__main__":
    sys.exit(main())
