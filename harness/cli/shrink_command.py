"""`kernsweep shrink`."""

from collections.abc import Sequence

from kernsweep.harness.cli.reporters import report_records
from kernsweep.harness.cli.search_options import adapt_run_flags
from kernsweep.harness.cli.search_output import SearchConsole
from kernsweep.harness.options.nightly_options import add_nightly_flags, with_nightly_options
from kernsweep.harness.options.parser import Parser
from kernsweep.harness.options.run_options import parse_run

_REFUSED = (
    *("--dry-run", "--maxfail", "--load", "--time", "--time-iter", "--warmup-iter", "--against"),
    *("--resume", "--time-limit", "--scheduler"),
)


def main(arguments: Sequence[str]) -> int:
    request, options = parse_run(arguments, "shrink", _extend)
    request = with_nightly_options(request, options)
    from kernsweep.harness.searching.first_failure import shrink_first_failure

    return report_records(shrink_first_failure(request, options.shrink_seconds), options, SearchConsole)


def _extend(parser: Parser) -> None:
    parser.description = (
        f"Runs as `run` does, and reduces the first failure to a smallest case. {parser.description}"
    )
    add_nightly_flags(parser.add_argument_group("which failure"))
    adapt_run_flags(parser, lambda flag: flag not in _REFUSED, "leave it out, or use kernsweep run")
