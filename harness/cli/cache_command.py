"""`kernsweep cache info|prune|clear`."""

from collections.abc import Sequence

from kernsweep.cache.entries import Entries, File
from kernsweep.harness.base.byte_sizes import format_bytes, parse_bytes
from kernsweep.harness.base.code_store import cuda_kernels, machine_code
from kernsweep.harness.base.errors import ExitStatus, UsageError
from kernsweep.harness.base.reference_cache import open_store
from kernsweep.harness.model.axes import Choice
from kernsweep.harness.options.parser import Parser, checked


def main(arguments: Sequence[str]) -> int:
    parser = Parser(
        "cache",
        "Looks after the caches of references, machine code and CUDA kernels. Other files are left alone.",
    )
    parser.add_argument(
        "action", type=checked(Choice(("info", "prune", "clear"))), help="info, prune or clear"
    )
    parser.add_argument(
        "--verification-cache", "-C", dest="folder", metavar="DIR", help="only the references in this folder"
    )
    parser.add_argument(
        "--max-size",
        type=checked(parse_bytes),
        metavar="SIZE",
        help="what prune keeps of each cache, such as 500M",
    )
    options = parser.parse(arguments)
    if options.max_size is not None and options.action != "prune":
        raise UsageError("--max-size is for `cache prune`")
    store = open_store(options.folder)
    caches: dict[str, Entries] = {"references": store}
    if options.folder is None:
        caches |= {"machine code": machine_code(), "CUDA kernels": cuda_kernels()}
    for name, cache in caches.items():
        print(f"cache:   {name}" if cache is store else f"\ncache:   {name}")
        if options.action != "info":
            removed = cache.clear() if options.action == "clear" else cache.prune(options.max_size)
            print(f"removed: {_amount(removed)}")
        if cache is store:
            print(f"folder:  {store.folder}{' (turned off by its .disabled file)' * store.disabled}")
        else:
            print(f"folder:  {cache.path}")
        print(f"holds:   {_amount(cache.files())}")
        print(f"limit:   {format_bytes(cache.limit)}")
    return ExitStatus.PASSED


def _amount(files: Sequence[File]) -> str:
    noun = "entry" if len(files) == 1 else "entries"
    return f"{len(files)} {noun}, {format_bytes(sum(file.size for file in files))}"
