"""A lock between processes, for work that only one of them need do."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Where the file cannot be made or the system has no such locks, this goes on with none."""
    with ExitStack() as stack:
        with suppress(OSError, ImportError):
            import fcntl

            path.parent.mkdir(parents=True, exist_ok=True)
            lock = stack.enter_context(path.open("ab"))
            fcntl.flock(lock, fcntl.LOCK_EX)
            # Closing alone would leave it locked if another thread has forked meanwhile.
            stack.callback(fcntl.flock, lock, fcntl.LOCK_UN)
        try:
            yield
        finally:
            with suppress(OSError):
                path.unlink()
