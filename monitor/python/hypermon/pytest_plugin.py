"""The fixture `hypermon_monitor`. pytest finds it once the package is installed."""

from collections.abc import Callable, Generator

import pytest

from ._monitor import Monitor
from ._spec import SpecLike
from .errors import Error

MONITORS = pytest.StashKey[list[Monitor]]()


@pytest.fixture
def hypermon_monitor(request: pytest.FixtureRequest) -> Callable[[SpecLike], Monitor]:
    """Makes monitors from specs. When the test ends, it fails with the witness unless each one's result is `ok`."""
    monitors = request.node.stash.setdefault(MONITORS, [])

    def make(spec: SpecLike) -> Monitor:
        monitor = Monitor(spec)
        monitors.append(monitor)
        return monitor

    return make


# A fixture's own teardown is too late: pytest would count the test as passed, with an error beside it.
@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item: pytest.Item) -> Generator[None, object, object]:
    returned = yield
    faults = []
    for monitor in item.stash.get(MONITORS, []):
        try:
            monitor.finish().assert_ok()
        except (AssertionError, Error) as fault:
            faults.append(str(fault))
    if faults:
        pytest.fail("\n\n".join(faults), pytrace=False)
    return returned
