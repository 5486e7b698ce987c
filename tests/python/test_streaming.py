"""The monitor, the logging handler and the pytest fixture."""

import logging
from concurrent.futures import ThreadPoolExecutor

import hypermon
import polars
import pytest

SPEC = "trace by user\nproperty same: noninterference(page, status)"


def test_events_are_numbered_across_every_way_to_push() -> None:
    monitor = hypermon.Monitor(SPEC)
    assert monitor.push({"user": "a", "page": "/a", "status": 200}) == []
    assert monitor.push_all([{"user": "b", "page": "/b", "status": 200}]) == []
    [finding] = monitor.push_all(polars.DataFrame({"user": ["c", "d"], "page": ["/c", "/b"], "status": [200, 403]}))
    assert sorted(trace.steps[0].line for trace in finding.witness) == [2, 4]
    assert monitor.verdicts()["same"].is_violated and monitor.problems()[0].id == finding.problem
    assert [kept.id for kept in monitor.finish().findings] == [finding.id]
    with pytest.raises(hypermon.Error, match="has finished"):
        monitor.push({"user": "e"})


def test_long_ids_stay_apart() -> None:
    monitor = hypermon.Monitor(SPEC)
    assert monitor.push_all({"user": 2**80 + n, "page": "/", "status": n} for n in range(2))


def test_threads_share_a_monitor() -> None:
    monitor = hypermon.Monitor(SPEC)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(monitor.push, [{"user": user, "page": "/", "status": 200} for user in range(200)]))
    result = monitor.finish()
    assert result.ok and result.verdicts["same"].traces == 200


def test_the_handler_reads_extras_and_survives_a_callback_that_logs() -> None:
    logger = logging.Logger("shop")  # noqa: LOG001 - it must not outlive the test
    findings = []

    def on_finding(finding: hypermon.Finding) -> None:
        findings.append(finding)
        logger.info("served", extra={"user": "callback", "page": "/", "status": 1})

    monitor = hypermon.Monitor(f'where message == "served" & level == "INFO" & logger == "shop" & $time > 1e9\n{SPEC}')
    logger.addHandler(hypermon.Handler(monitor, on_finding))
    logger.info("starting")
    for user, status in [("ann", 200), ("bo", 403)]:
        logger.info("served", extra={"user": user, "page": "/", "status": status, "request": object()})
    assert len(findings) == 1 and monitor.finish().verdicts["same"].traces == 2


def test_the_fixture_fails_a_test_with_the_witness(pytester: pytest.Pytester) -> None:
    pytester.makepyfile(f"""
import pytest

@pytest.mark.parametrize("statuses", [[200, 200], [200, 403], []], ids=["sound", "leaky", "idle"])
def test_service(hypermon_monitor, statuses):
    monitor = hypermon_monitor({SPEC!r})
    for user, status in enumerate(statuses):
        monitor.push(dict(user=user, page="/", status=status))
""")
    run = pytester.runpytest_subprocess()
    run.assert_outcomes(passed=1, failed=2)
    run.stdout.fnmatch_lines(["*[[]leaky[]]*", "*403*200*<- differs", "*[[]idle[]]*", "*nothing was checked*"])
