#!/usr/bin/env python3
"""Shows what each fast path gains, by timing builds that go without it on the log of `against_sql.py`.

pip install duckdb
benches/fast_paths.py

It edits and builds a copy of the sources, so that the product needs no switches. That takes two release builds.
"""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from against_sql import CLICKS, GENERATE, RULES, connect

CHECKOUT = Path(__file__).resolve().parent.parent
ROUNDS = 15
# The JSON reader is not here, since its vector instructions only work in what is inlined.
INLINED = ["monitor/traces", "specs"]
CHECK = ["check", "rule.hyper", "generated.jsonl"]
WATCH = ["watch", "rule.hyper", "-", "--no-listen"]
IN_BURSTS = """copy (select session, request, response from 'generated.jsonl'
  order by row_number() over (partition by session order by ts), script, session) to 'bursts.jsonl' (format json)"""


@dataclass
class Switch:
    """`new` takes the place of `old` in `file`. In it, OFF stands for whether the path is switched off."""

    file: str
    old: str
    new: str
    rules: list[str]
    # Then it is timed in the daemon, on the log in an order in which like clicks follow each other.
    needs_bursts: bool = False


SWITCHES = {
    "shapes": Switch(
        "adapters/src/formats/json/mod.rs", "if parsed.is_ok() &&", "if !OFF && parsed.is_ok() &&", ["any_step"]
    ),
    "sieve": Switch(
        "monitor/traces/src/join/sieve.rs",
        "let first = points",
        "if OFF { return None; } let first = points",
        ["order"],
    ),
    "prefetch_slots": Switch(
        "monitor/traces/src/directory.rs",
        "let first_candidate =",
        """if OFF { return keys.map(|key| self.find(key, |_| true).unwrap_or(u32::MAX)).collect(); }
        let first_candidate =""",
        ["any_step"],
    ),
    "prefetch_values": Switch(
        "monitor/traces/src/cell/interner.rs",
        "for &guess in &guesses {",
        "for &guess in &guesses[..if OFF { 0 } else { guesses.len() }] {",
        ["any_step"],
    ),
    "prefetch_rows": Switch(
        "monitor/traces/src/store/queue.rs",
        "if let Some([first, .., last]) =",
        "if !OFF && let Some([first, .., last]) =",
        ["any_step"],
    ),
    "dependency": Switch(
        "monitor/traces/src/plan/join/dependency.rs", "is_mutual.then(", "(!OFF && is_mutual).then(", ["any_step"]
    ),
    "shortlist": Switch(
        "monitor/traces/src/compare/tuples.rs",
        "options.judging == Judging::AtEnd",
        "!OFF && options.judging == Judging::AtEnd",
        ["any_step", "order"],
    ),
    "echoes": Switch(
        "monitor/daemon/src/inputs/mod.rs",
        "submission.batches.iter_mut().for_each(Prepared::note_echoes);",
        "if !OFF { submission.batches.iter_mut().for_each(Prepared::note_echoes); }",
        ["any_step"],
        needs_bursts=True,
    ),
    "neighbours": Switch(
        "monitor/traces/src/join/groups.rs", "key == next", "!OFF && key == next", ["any_step"], needs_bursts=True
    ),
    "waves": Switch("monitor/traces/src/wave.rs", "self.spill.is_none()", "!OFF && self.spill.is_none()", ["any_step"]),
}


def add_switches(sources: Path) -> None:
    """The variable WITHOUT then names the paths that are off."""
    for name, switch in SWITCHES.items():
        is_off = f"""std::convert::identity({{ static IS_OFF: std::sync::OnceLock<bool> = std::sync::OnceLock::new();
            *IS_OFF.get_or_init(|| std::env::var("WITHOUT").is_ok_and(|names| names.contains("{name}"))) }})"""
        text = (sources / switch.file).read_text()
        if text.count(switch.old) != 1:
            sys.exit(f"{switch.file} should hold `{switch.old}` once")
        (sources / switch.file).write_text(text.replace(switch.old, switch.new.replace("OFF", is_off)))


def unforce_inlining(sources: Path) -> None:
    for folder in INLINED:
        for file in (sources / folder).rglob("*.rs"):
            file.write_text(file.read_text().replace("#[inline(always)]", "#[inline]"))


def build(sources: Path, binary: Path) -> Path:
    target = CHECKOUT / "target" / "fast_paths"
    command = ["cargo", "build", "--quiet", "--release", "--no-default-features", "--features", "daemon"]
    subprocess.run([*command, "--target-dir", str(target)], cwd=sources, check=True)
    return Path(shutil.copy(target / "release" / "hypermon", binary))


def time_run(binary: Path, arguments: list[str], without: str) -> tuple[int, float]:
    command = [str(binary), *arguments, "--output", "json"]
    with Path("bursts.jsonl").open("rb") as bursts:
        started = time.perf_counter()
        done = subprocess.run(command, env={"WITHOUT": without}, stdin=bursts, capture_output=True, check=False)
    return json.loads(done.stdout.splitlines()[-1])["involved"], time.perf_counter() - started


def ways_to_run(name: str) -> list[tuple[str, list[str], str]]:
    """Each with its arguments, and the path that is off in both runs. A pipe or a daemon has no shortlist."""
    if name in SWITCHES and SWITCHES[name].needs_bursts:
        return [("in bursts", WATCH, "")]
    if name in ("shortlist", "waves"):
        return [("of a file", CHECK, "")]
    return [("of a file", CHECK, ""), ("as events come", CHECK, "shortlist")]


def compare(name: str, rule: str, fast: Path, plain: Path) -> None:
    Path("rule.hyper").write_text(RULES[rule].spec)
    for way, arguments, also_off in ways_to_run(name):
        ratios = []
        for _ in range(ROUNDS):
            fast_count, fast_seconds = time_run(fast, arguments, also_off)
            plain_count, plain_seconds = time_run(plain, arguments, f"{name} {also_off}")
            if fast_count != plain_count:
                sys.exit(f"{rule}: {fast_count} with {name}, and {plain_count} without")
            ratios.append(plain_seconds / fast_seconds)
        print(f"{name:15} {rule:9} {way:15} {statistics.median(ratios):5.2f} times as fast", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--edits-only", action="store_true", help="only see that the edits still fit the sources")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        sources = folder / "sources"
        shutil.copytree(CHECKOUT, sources, ignore=shutil.ignore_patterns("target", ".git"))
        add_switches(sources)
        if options.edits_only:
            return
        switched = build(sources, folder / "switched")
        unforce_inlining(sources)
        unforced = build(sources, folder / "unforced")
        os.chdir(folder)
        connect().execute(GENERATE.format(sessions=100_000, clicks=CLICKS))
        connect().execute(IN_BURSTS)
        for path, switch in SWITCHES.items():
            for rule in switch.rules:
                compare(path, rule, switched, switched)
        compare("inlining", "any_step", switched, unforced)


if __name__ == "__main__":
    main()
