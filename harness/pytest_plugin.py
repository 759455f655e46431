"""`@pytest.mark.kernsweep(DATASET, impl=...)` makes a test of each case. Until then it imports nothing.

Every pytest run in the environment loads this file, so it uses nothing that an old pytest or pluggy lacks.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from kernsweep.harness.api.pytest_sweeps import Sweeps

_sweeps: dict[pytest.Config, Sweeps] = {}


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers", "kernsweep(dataset, impl=..., **options): one test for each case of a kernsweep dataset"
    )


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    marks = list(metafunc.definition.iter_markers("kernsweep"))
    if marks and not _refusal():
        config = metafunc.config
        if config not in _sweeps:
            from kernsweep.harness.api import pytest_sweeps

            _sweeps[config] = pytest_sweeps.Sweeps()
            config.add_cleanup(lambda: _sweeps.pop(config).close())
        _sweeps[config].parametrize(metafunc, marks)


def pytest_itemcollected(item: pytest.Item) -> None:
    if sweeps := _sweeps.get(item.config):
        sweeps.add_keywords(item)


def pytest_runtest_setup(item: pytest.Item) -> None:
    """Not at collection, where an error would stop the other tests too."""
    if item.get_closest_marker("kernsweep") and (refusal := _refusal()):
        pytest.fail(f"kernsweep: {refusal}", pytrace=False)


@pytest.hookimpl(trylast=True)
def pytest_runtest_call(item: pytest.Item) -> None:
    """The case is judged after the test's own body, so an empty body is no free pass."""
    sweeps = _sweeps.get(item.config)
    if item.get_closest_marker("kernsweep") and not (sweeps and sweeps.judge(item)):
        pytest.fail("@pytest.mark.kernsweep is for a test function that can be parametrized", pytrace=False)


def _refusal() -> str | None:
    from kernsweep.harness.base.system import NEEDS_LINUX, is_supported

    return None if is_supported() else NEEDS_LINUX
