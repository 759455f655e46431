"""Resolves a sweep's first cases while its workers are still starting, when there is nothing else to do."""

import itertools
from collections import deque
from collections.abc import Iterable, Iterator

from kernsweep.harness.model.case import Case

_AT_ONCE, _MOST = 128, 8192


class ReadAhead:
    """The same cases, to be walked once."""

    def __init__(self, cases: Iterable[Case]) -> None:
        self._unread, self._read = iter(cases), deque[Case]()

    def read_some(self) -> bool:
        """Whether there were any to read."""
        before = len(self._read)
        self._read += itertools.islice(self._unread, min(_AT_ONCE, _MOST - before))
        return len(self._read) > before

    def __iter__(self) -> Iterator[Case]:
        while self._read:
            yield self._read.popleft()
        yield from self._unread
