"""What the workers of a cluster are sent: the op's name, the settings, and the user's kernel files."""

import os
import uuid
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import kernsweep
from kernsweep.harness.base.byte_sizes import format_bytes
from kernsweep.harness.base.errors import UsageError
from kernsweep.harness.implementations.finding import find_target
from kernsweep.harness.implementations.kernel_files import kernel_files, main_file
from kernsweep.harness.model.op import Op
from kernsweep.harness.model.registry import op_target
from kernsweep.harness.model.settings import Settings

MOST_SHIPPED_BYTES = 256 << 20


@dataclass(frozen=True)
class Job:
    op: str
    settings: Settings
    space_words: Sequence[str]
    files: Mapping[str, bytes] = field(default_factory=dict)
    """By their paths below `root`."""
    root: str = ""
    """The folder on the sending machine that holds all the files."""
    main: str = ""
    """`--impl` with its file's path below `root`."""
    name: str = field(default_factory=lambda: f"kernsweep-{uuid.uuid4().hex}")
    version: str = field(default_factory=lambda: kernsweep.__version__)


def make_job(op: Op, settings: Settings, space_words: Sequence[str]) -> Job:
    if op._file:
        raise UsageError(f"{op._file} cannot be sent to a cluster; install the op there, as a package")
    target = None if settings.impl == "auto" else find_target(op, settings.impl)
    if target is None or (main := main_file(target)) is None:
        return Job(op_target(op), settings, space_words)
    paths = kernel_files(main)
    if (size := sum(path.stat().st_size for path in paths)) > MOST_SHIPPED_BYTES:
        raise UsageError(
            f"--impl {settings.impl} and the files that it names come to {format_bytes(size)}, too much "
            "to send; install it on the workers, and give its module's name"
        )
    root = Path(os.path.commonpath([path.parent for path in paths]))
    try:
        files = {str(path.relative_to(root)): path.read_bytes() for path in paths}
    except OSError as error:
        raise UsageError(f"--impl {settings.impl}: cannot read {error.filename}: {error.strerror}") from None
    members = f":{','.join(target.members)}" if target.members else ""
    return Job(op_target(op), settings, space_words, files, str(root), f"{main.relative_to(root)}{members}")
