"""The file that a reporter writes to."""

import contextlib
import os
import sys
from collections.abc import Iterator
from pathlib import Path

from kernsweep.harness.base.errors import HarnessError, UsageError


class Destination:
    """A path, or `-` for standard output. Opened at once, so that a bad path is known before any work."""

    def __init__(self, path: str | Path, append: bool = False) -> None:
        self._path = path
        self._stdout = sys.stdout
        try:
            self._file = None if str(path) == "-" else open(path, "ab" if append else "wb", buffering=0)  # noqa: SIM115
        except OSError as error:
            remedy = "name a file in a folder that exists and can be written"
            raise UsageError(f"cannot write {path}: {error.strerror}; {remedy}") from None

    def put(self, data: bytes) -> None:
        """Writes and flushes UTF-8. A file gets all of it or none, even when the disk fills up."""
        with self.explained():
            if self._file is None:
                self._put_on_stdout(data)
                return
            written = 0
            try:
                while written < len(data):
                    written += os.write(self._file.fileno(), data[written:])
            except OSError:
                with contextlib.suppress(OSError):
                    self._file.truncate(self._file.seek(-written, os.SEEK_END))
                raise

    def _put_on_stdout(self, data: bytes) -> None:
        self._stdout.flush()
        if hasattr(self._stdout, "buffer"):
            self._stdout.buffer.write(data)
        else:
            self._stdout.write(data.decode())
        self._stdout.flush()

    @contextlib.contextmanager
    def explained(self) -> Iterator[None]:
        try:
            yield
        except BrokenPipeError:
            raise
        except OSError as error:
            raise HarnessError(f"cannot write {self._path}: {error.strerror}") from None

    def close(self) -> None:
        if self._file is not None:
            self._file.close()
