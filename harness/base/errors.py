"""The exceptions, named for the user's situation, and the exit statuses that they lead to."""

import os
import traceback
from collections.abc import Iterable
from difflib import get_close_matches
from enum import IntEnum
from pathlib import Path


class ExitStatus(IntEnum):
    PASSED = 0
    FAILED = 1
    USAGE = 2
    BROKEN = 3
    NOTHING_VERIFIED = 5
    INTERRUPTED = 130


class UsageError(Exception):
    """Bad arguments, dataset or kernel file. The message names the place, the value and the remedy."""


class BadOp(UsageError):
    """An op's own code or declarations are at fault."""


class NotHere(UsageError):
    """The kernel's file, or a package that it imports, is not on this machine."""


class Unavailable(Exception):
    """The implementation cannot run on this machine."""


class HarnessError(Exception):
    """The harness itself broke, so the run says nothing about the kernel."""


class Unsupported(Exception):
    """Raised by a kernel for a config that it does not handle: the case is skipped with this reason."""


class BadValue(ValueError):
    """A value that an axis does not take. Whoever read the value adds its place."""


class Mismatch(ValueError):
    """Axis values that are each valid but make no config together, such as a 2-D window on a 3-D input."""


def suggestion(word: str, known: Iterable[str]) -> str:
    """The end of a message about an unknown word: the nearest known one, or else all of them."""
    words = list(dict.fromkeys(known))
    spelt = {one.lower(): one for one in reversed(words)}
    nearest = get_close_matches(word.lower(), spelt, n=1)
    return f"did you mean {spelt[nearest[0]]}?" if nearest else f"use one of {', '.join(words)}"


def message_of(error: BaseException) -> str:
    """A user's exception may fail even to say what it is."""
    try:
        return "".join(str(error))
    except BaseException as failure:
        return f"(its __str__ raised {type(failure).__name__})"


def describe(error: BaseException) -> str:
    """A user's exception in a line or two, with the last place in their own file that it passed."""
    if isinstance(error, SyntaxError) and error.filename:
        return f"{error.filename}:{error.lineno}: {type(error).__name__}: {error.msg}"
    message = f"{type(error).__name__}: {message_of(error)}".removesuffix(": ")
    not_theirs = (
        str(Path(__file__).parent.parent),
        str(Path(traceback.__file__).with_name("contextlib.py")),
        "<",
    )
    frames = [
        one for one in traceback.extract_tb(error.__traceback__) if not one.filename.startswith(not_theirs)
    ]
    # A library may stand between, as torch.nn.Module does.
    theirs = [frame for frame in frames if "-packages" + os.sep not in frame.filename] or frames
    own = [frame for frame in frames if frame.filename == theirs[0].filename]
    if not own:
        return message
    first, newline, rest = message.partition("\n")
    return f"{first} ({Path(own[-1].filename).name}:{own[-1].lineno}, in {own[-1].name}){newline}{rest}"
