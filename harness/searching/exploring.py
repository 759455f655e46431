"""Hypothesis searches below a case, for a smaller failure that no single reduction reaches."""

import contextlib
import random
import tempfile
from collections.abc import Callable, Iterator

from hypothesis import HealthCheck, Phase, Verbosity, configuration, find, settings
from hypothesis import strategies as st
from hypothesis.errors import NoSuchExample, Unsatisfiable

from kernsweep.harness.model.case import Case
from kernsweep.harness.searching.reductions import Number, Reductions, Values


class _Escape(BaseException):
    """Carries an error past Hypothesis, which would take it for a finding and replay it."""


def explore(reductions: Reductions, fails: Callable[[Case], bool], examples: int) -> None:
    """Calls `fails` on draws, and on Hypothesis's shrinks of one that does. It must remember its answers."""

    def is_failing(values: Values) -> bool:
        try:
            case = reductions.simpler_case(values)
            return case is not None and fails(case)
        except Exception as error:
            raise _Escape(error) from None

    numbers = st.tuples(*(st.tuples(st.just(number), _at_most(number)) for number in reductions.numbers))
    dropped = (
        st.lists(st.sampled_from(reductions.features), max_size=2) if reductions.features else st.just(())
    )
    search = settings(
        database=None,
        deadline=None,
        max_examples=examples,
        phases=(Phase.generate, Phase.shrink),
        suppress_health_check=list(HealthCheck),
        verbosity=Verbosity.quiet,
    )
    try:
        with _temporary_home(), contextlib.suppress(NoSuchExample, Unsatisfiable):
            find(
                st.builds(reductions.changed, numbers, dropped),
                is_failing,
                settings=search,
                random=random.Random(0),
            )
    except _Escape as escape:
        raise escape.args[0] from None


def _at_most(number: Number) -> st.SearchStrategy[int]:
    # Drawn as a share, since Hypothesis mixes large constants of the loaded modules into wide ranges.
    span = number.value - number.least
    steps = min(abs(span), 64)
    return st.integers(0, steps).map(lambda step: number.least + span * step // steps)


@contextlib.contextmanager
def _temporary_home() -> Iterator[None]:
    """Hypothesis keeps notes on the loaded modules, by default in the current folder."""
    with tempfile.TemporaryDirectory(prefix="kernsweep-") as folder:
        configuration.set_hypothesis_home_dir(folder)
        try:
            yield
        finally:
            configuration.set_hypothesis_home_dir(None)
