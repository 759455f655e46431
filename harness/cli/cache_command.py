"""`kernsweep cache info|prune|clear`."""

from collections.abc import Sequence

from kernsweep.cache.store import File
from kernsweep.harness.base.byte_sizes import format_bytes, parse_bytes
from kernsweep.harness.base.errors import ExitStatus, UsageError
from kernsweep.harness.base.reference_cache import open_store
from kernsweep.harness.model.axes import Choice
from kernsweep.harness.options.parser import Parser, checked


def main(arguments: Sequence[str]) -> int:
    parser = Parser("cache", "Looks after the cache of references. Other files in its folder are left alone.")
    parser.add_argument(
        "action", type=checked(Choice(("info", "prune", "clear"))), help="info, prune or clear"
    )
    parser.add_argument("--verification-cache", "-C", dest="folder", metavar="DIR", help="the cache's folder")
    parser.add_argument(
        "--max-size", type=checked(parse_bytes), metavar="SIZE", help="what prune keeps, such as 500M"
    )
    options = parser.parse(arguments)
    if options.max_size is not None and options.action != "prune":
        raise UsageError("--max-size is for `cache prune`")
    store = open_store(options.folder)
    if options.action != "info":
        removed = store.clear() if options.action == "clear" else store.prune(options.max_size)
        print(f"removed: {_amount(removed)}")
    print(f"folder:  {store.folder}{' (turned off by its .disabled file)' * store.disabled}")
    print(f"holds:   {_amount(store.files())}")
    print(f"limit:   {format_bytes(store.limit)}")
    return ExitStatus.PASSED


def _amount(files: Sequence[File]) -> str:
    noun = "entry" if len(files) == 1 else "entries"
    return f"{len(files)} {noun}, {format_bytes(sum(file.size for file in files))}"
