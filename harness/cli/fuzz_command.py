"""`kernsweep fuzz`."""

from collections.abc import Sequence

from kernsweep.harness.base.errors import UsageError
from kernsweep.harness.cli.reporters import report_records
from kernsweep.harness.cli.search_options import add_shrink_seconds, parse_seconds
from kernsweep.harness.cli.search_output import SearchConsole
from kernsweep.harness.model.axes import whole
from kernsweep.harness.model.option import Place
from kernsweep.harness.model.registry import op_target
from kernsweep.harness.options.clashes import same_file
from kernsweep.harness.options.parser import Parser, checked
from kernsweep.harness.options.run_flags import parse_run

_SECONDS = 30.0


def main(arguments: Sequence[str]) -> int:
    request, options = parse_run(arguments, Place.FUZZ, _extend)
    name, op = request.dataset.name, op_target(request.dataset.op)
    if not request.dataset.is_an_op:
        raise UsageError(f"fuzz draws its own cases, and {name} is a dataset; use: kernsweep fuzz {op}")
    for flag in ("jsonl", "junit"):
        if same_file(options.save, getattr(request, flag)):
            raise UsageError(
                f"--{flag} would write over {options.save}, which --save adds to; choose another name"
            )
    if options.save in ("", "-"):
        raise UsageError("--save adds to a file; name one")
    from kernsweep.harness.searching.fuzzing import Fuzzer, Limits

    limits = Limits(
        options.seconds or (None if options.cases else _SECONDS), options.cases, options.shrink_seconds
    )
    return report_records(Fuzzer(request, limits, options.save).records(), request, SearchConsole)


def _extend(parser: Parser) -> None:
    parser.usage = "%(prog)s OP [flags]"
    parser.description = "Draws configs of an op, leaning to edges, and shrinks each distinct failure."
    add_shrink_seconds(parser)
    add = parser.add_argument
    add(
        "--seconds",
        type=checked(parse_seconds),
        metavar="S",
        help=f"how long to draw (default: {_SECONDS:g})",
    )
    add("--cases", type=checked(whole(1)), metavar="N", help="stop after N cases, which repeats exactly")
    add("--save", metavar="FILE", help="add the shrunk failures to this dataset of cases")
