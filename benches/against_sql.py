#!/usr/bin/env python3
"""Races hypermon against DuckDB on a generated web log. Both must count the same violations.

pip install duckdb
benches/against_sql.py target/release/hypermon [--visits N] [--max-memory SIZE] [RULE...]
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import duckdb

CLICKS = 20
ROUNDS = 5

# Thousands of visits are under way at once. Eight follow each route, and three share a user. A rare click is faulty.
GENERATE = """
copy (
  with clicks as (
    select visit, click, visit % ({visits} // 8) as route, (click > 5 and hash(visit, click) % 25000 = 0)::int as fault,
           hash(route // greatest(1, 512 >> click), click, 1) % 80000 as article,
           hash(visit, click, 2) % 10000000 as grams, 1770000000000 + 4 * visit + 1300 * click as ms
    from range({visits}) v(visit), range({clicks}) c(click))
  select strftime(epoch_ms(ms::bigint), '%Y-%m-%dT%H:%M:%S.%gZ') as ts, 'shop-eu-1' as host, 'page was sent' as note,
         'v' || visit as visit, 'user' || visit // 3 as "user", route, '/articles/' || article as page,
         'e' || (article % 911 + 1000 * fault) as etag, grams, grams // 20 + 40 * fault as postage,
         'c' || (visit // 3 + fault) as cookie, fault * (1 + visit % 3) as keypart,
         round(50 + hash(visit, click, 3) % 4000000 / 1e6, 6) as lat,
         round(8 + hash(visit, click, 4) % 4000000 / 1e6, 6) as lon
  from clicks order by ms, clicks.visit) to 'log.jsonl' (format json);
copy (select id, (id % 4000 = 0)::int as banned from range(1000000) t(id)) to 'parcels.csv'
"""


@dataclass
class Rule:
    spec: str
    sql: str


def on_visits(formula: str) -> str:
    return f"trace by visit\nproperty rule: {formula}"


def numbered(columns: str) -> str:
    return f"""with steps as materialized (select visit, row_number() over trace as step, {columns}
      from 'log.jsonl' window trace as (partition by visit order by ts)) """


def in_mixed_groups(key: str, value: str) -> str:
    return f"""select count(distinct visit) from steps semi join
      (select {key} from steps group by {key} having min({value}) < max({value})) using ({key})"""


RULES = {
    "history": Rule(
        on_visits("forall p, q: (p.etag == q.etag) W (p.page != q.page)"),
        numbered("etag, list(page) over (trace rows unbounded preceding) as pages") + in_mixed_groups("pages", "etag"),
    ),
    "first_step": Rule(
        on_visits("forall p, q: p.route == q.route -> G (p.etag == q.etag)"),
        numbered("route, etag") + in_mixed_groups("route, step", "etag"),
    ),
    "any_step": Rule(
        on_visits("forall p, q: G (p.page == q.page -> p.etag == q.etag)"),
        numbered("page, etag") + in_mixed_groups("page, step", "etag"),
    ),
    "next_step": Rule(
        on_visits("forall p, q: G (p.page == q.page & X (p.page == q.page) -> X (p.etag == q.etag))"),
        numbered("page, etag, lag(page) over trace as before") + in_mixed_groups("before, page, step", "etag"),
    ),
    "ownership": Rule(
        on_visits("forall p, q: p.user != q.user -> G (p.cookie != q.cookie)"),
        numbered('"user", cookie') + in_mixed_groups("cookie, step", '"user"'),
    ),
    "order": Rule(
        on_visits("forall p, q: G (p.grams < q.grams -> p.postage <= q.postage)"),
        numbered("grams, postage")
        + """select count(distinct visit) from (select visit from steps
          window lighter as (partition by step order by grams range between unbounded preceding and 1 preceding),
                 heavier as (partition by step order by grams range between 1 following and unbounded following)
          qualify max(postage) over lighter > postage or min(postage) over heavier < postage)""",
    ),
    "three_traces": Rule(
        on_visits("forall p, q, r: !(F (p.keypart == 1) & F (q.keypart == 2) & F (r.keypart == 3))"),
        "select if(count(distinct keypart) = 3, count(distinct visit), 0) from 'log.jsonl' where keypart <> 0",
    ),
    "distance": Rule(
        on_visits("forall p, q: G (p.visit != q.visit -> distance(p.lat, p.lon, q.lat, q.lon) > 10)"),
        numbered("radians(lat) as phi, radians(lon) as lam, (lat * 4000)::int as north, (lon * 4000)::int as east")
        + """select count(distinct p.visit) from steps p join
          (select * replace (north + i as north, east + j as east) from steps, range(-1, 2) a(i), range(-1, 2) b(j)) q
          using (step, north, east) where p.visit <> q.visit and 12742017.6 * asin(sqrt(
            pow(sin((p.phi - q.phi) / 2), 2) + cos(p.phi) * cos(q.phi) * pow(sin((p.lam - q.lam) / 2), 2))) <= 10""",
    ),
    "window": Rule(
        """time ts
        let pages = distinct(page within 15s by user)
        where pages > 34
        trace by $row
        property rule: forall p: p.pages <= 34""",
        # Rows of one millisecond get microseconds, so that a window ends with its own row and not with its last peer.
        """with timed as (select "user", page,
            epoch_us(ts::timestamp) + row_number() over (partition by "user", ts) as us
          from 'log.jsonl')
        select count(*) from (select 1 from timed
          qualify count(distinct page) over (partition by "user" order by us range 14999500 preceding) > 34)""",
    ),
    "table": Rule(
        """join "parcels.csv" as parcel on id = floor(grams / 10)
        where parcel.banned
        trace by $row
        property rule: forall p: !p.parcel.banned""",
        "select count(*) from 'log.jsonl' left join 'parcels.csv' on id = grams // 10 where banned = 1",
    ),
}


def time_hypermon(command: list[str], folder: Path) -> tuple[int, float]:
    started = time.perf_counter()
    done = subprocess.run(command, cwd=folder, capture_output=True, check=False)
    seconds = time.perf_counter() - started
    if done.returncode > 1:
        sys.exit(done.stderr.decode())
    return json.loads(done.stdout.splitlines()[-1])["involved"], seconds


def time_sql(query: str, folder: Path) -> tuple[int, float]:
    with duckdb.connect() as database:
        database.execute("set enable_progress_bar = false")
        database.execute("set file_search_path = ?", [str(folder)])
        started = time.perf_counter()
        rows = database.execute(query).fetchall()
        return rows[0][0], time.perf_counter() - started


def race(name: str, command: list[str], folder: Path) -> bool:
    """Prints one row, and says whether the counts agree."""
    (folder / "rule.hyper").write_text(RULES[name].spec)
    ours: list[float] = []
    theirs: list[float] = []
    counts = set()
    for _ in range(ROUNDS):
        for times, (count, seconds) in (
            (ours, time_hypermon(command, folder)),
            (theirs, time_sql(RULES[name].sql, folder)),
        ):
            times.append(seconds)
            counts.add(count)
    ratio = statistics.median(sql / monitor for monitor, sql in zip(ours, theirs, strict=True))
    medians = f"{statistics.median(ours):.2f} s against {statistics.median(theirs):.2f} s"
    print(f"{name:13} {ratio:5.2f} times as fast: {medians}, counting {sorted(counts)}", flush=True)
    return len(counts) == 1


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("hypermon", type=Path)
    parser.add_argument("rules", nargs="*", metavar="RULE", help=", ".join(RULES))
    parser.add_argument("--visits", type=int, default=100_000)
    parser.add_argument("--max-memory", help="passed to hypermon")
    options = parser.parse_intermixed_args()
    command = [str(options.hypermon.resolve()), "check", "rule.hyper", "log.jsonl", "--output", "json"]
    if options.max_memory:
        command += ["--max-memory", options.max_memory]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        duckdb.execute("set enable_progress_bar = false")
        duckdb.execute(GENERATE.format(visits=options.visits, clicks=CLICKS).replace(" to '", f" to '{folder}/"))
        megabytes = (folder / "log.jsonl").stat().st_size // 1_000_000
        print(f"{options.visits * CLICKS} events in {megabytes} MB, DuckDB {duckdb.__version__}")
        agreements = [race(rule, command, folder) for rule in options.rules or RULES]
    return 0 if all(agreements) else 1


if __name__ == "__main__":
    sys.exit(main())
