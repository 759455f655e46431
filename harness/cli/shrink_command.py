"""`kernsweep shrink`."""

from collections.abc import Sequence

from kernsweep.harness.cli.reporters import report_records
from kernsweep.harness.cli.search_options import add_shrink_seconds
from kernsweep.harness.cli.search_output import SearchConsole
from kernsweep.harness.model.option import Place
from kernsweep.harness.options.parser import Parser
from kernsweep.harness.options.run_flags import parse_run


def main(arguments: Sequence[str]) -> int:
    request, options = parse_run(arguments, Place.SHRINK, _extend)
    from kernsweep.harness.searching.first_failure import shrink_first_failure

    return report_records(shrink_first_failure(request, options.shrink_seconds), request, SearchConsole)


def _extend(parser: Parser) -> None:
    parser.description = (
        f"Runs as `run` does, and reduces the first failure to a smallest case. {parser.description}"
    )
    add_shrink_seconds(parser)
