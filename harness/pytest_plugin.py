"""`@pytest.mark.kernsweep(DATASET, impl=...)` makes a test of each case. Until then it imports nothing."""

from __future__ import annotations

from collections.abc import Generator
from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from kernsweep.harness.api.pytest_sweeps import Sweeps

_SWEEPS: pytest.StashKey[Sweeps] = pytest.StashKey()


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers", "kernsweep(dataset, impl=..., **options): one test for each case of a kernsweep dataset"
    )


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    if marks := list(metafunc.definition.iter_markers("kernsweep")):
        if _SWEEPS not in metafunc.config.stash:
            from kernsweep.harness.api import pytest_sweeps

            metafunc.config.stash[_SWEEPS] = sweeps = pytest_sweeps.Sweeps()
            metafunc.config.add_cleanup(sweeps.close)
        metafunc.config.stash[_SWEEPS].parametrize(metafunc, marks)


def pytest_itemcollected(item: pytest.Item) -> None:
    if _SWEEPS in item.config.stash:
        item.config.stash[_SWEEPS].add_keywords(item)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item: pytest.Item) -> Generator[None, None, None]:
    """The case is judged after the test's own body, so an empty body is no free pass."""
    yield
    sweeps = item.config.stash.get(_SWEEPS, None)
    if item.get_closest_marker("kernsweep") and not (sweeps and sweeps.judge(item)):
        pytest.fail("@pytest.mark.kernsweep is for a test function that can be parametrized", pytrace=False)
