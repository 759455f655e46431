"""The entry point: picks the command, and turns exceptions into exit statuses."""

import errno
import importlib
import os
import sys
import traceback
from collections.abc import Sequence

import kernsweep
from kernsweep.harness.base.errors import ExitStatus, HarnessError, Unavailable, UsageError, suggestion
from kernsweep.harness.base.system import require_support
from kernsweep.harness.reporting.text import for_log

# Each is the module COMMAND_command, with `main(arguments) -> int`, imported only when it is asked for.
COMMANDS = {
    "run": "run one case, or a whole sweep with --all",
    "grade": "grade a machine-written solution of a KernelBench task, or many",
    "new": "write a kernel's wrapper, or a plain function's, to start from",
    "list": "ops, datasets and implementations, and why one cannot run here",
    "shrink": "reduce the first failure to a smallest case",
    "fuzz": "draw configs for some seconds, and shrink the failures",
    "audit": "which planted faults a dataset catches, and which it misses",
    "matrix": "run or list a nightly matrix",
    "report": "merge results, compare with a baseline, write HTML or JUnit",
    "import": "turn a MIOpen log, a benchdnn file or an ONNX model into a dataset",
    "miopen": "run one MIOpenDriver command line",
    "cache": "info, prune or clear the caches",
}
_KILLED_BY_SIGPIPE = 141


def main(arguments: Sequence[str] | None = None) -> int:
    sys.stdout = sys.stdout or open(os.devnull, "w")  # noqa: SIM115
    try:
        return int(_dispatch(list(sys.argv[1:] if arguments is None else arguments)))
    except UsageError as error:
        return _complain(error, ExitStatus.USAGE)
    except (Unavailable, HarnessError) as error:
        return _complain(error, ExitStatus.BROKEN)
    except KeyboardInterrupt:
        return _complain("interrupted", ExitStatus.INTERRUPTED)
    except BrokenPipeError:
        # The reader left, as `head` does.
        _drop_output()
        return _KILLED_BY_SIGPIPE
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT) and error.filename is None:
            _drop_output()
        return _complain(error, ExitStatus.BROKEN)
    except Exception:
        print(for_log([traceback.format_exc()]), file=sys.stderr)
        return _complain("the harness broke; this is a bug in kernsweep", ExitStatus.BROKEN)


def _drop_output() -> None:
    """Python would try a broken standard output again on its way out."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _dispatch(arguments: list[str]) -> int:
    if not arguments:
        print(_help(), file=sys.stderr)
        return ExitStatus.USAGE
    command = arguments[0]
    if command in ("-h", "--help", "help", "--version"):
        print(f"kernsweep {kernsweep.__version__}" if command == "--version" else _help())
        return ExitStatus.PASSED
    if command not in COMMANDS:
        raise UsageError(f"unknown command {command!r}; {suggestion(command, COMMANDS)}")
    require_support()
    return importlib.import_module(f"kernsweep.harness.cli.{command}_command").main(arguments[1:])


def _help() -> str:
    commands = "\n".join(f"  {name:8}{summary}" for name, summary in COMMANDS.items())
    return (
        f"usage: kernsweep COMMAND ...\n\n{kernsweep.__doc__}\n\n{commands}\n\n"
        "Start with: kernsweep run pooling-edges --all\nEach command has its own --help."
    )


def _complain(message: object, status: ExitStatus) -> int:
    print(for_log([f"kernsweep: {message}"]), file=sys.stderr)
    return int(status)
