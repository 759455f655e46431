"""The flags of `run`, which `shrink`, `fuzz` and `audit` take too."""

from collections.abc import Callable, Sequence
from typing import Any

from kernsweep.harness.base.errors import BadValue
from kernsweep.harness.model.axes import Choice, format_value, parse_whole, real, whole
from kernsweep.harness.model.op import Op
from kernsweep.harness.model.settings import CHECKS
from kernsweep.harness.options.model_options import add_size_flags
from kernsweep.harness.options.nightly_options import add_nightly_flags
from kernsweep.harness.options.parser import Parser, checked
from kernsweep.harness.workers.sanitizer import TOOLS

Extend = Callable[[Parser], object]

_DTYPE_FLAGS = {
    "--float": "float32",
    "--half": "float16",
    "--double": "float64",
    "--bfloat16": "bfloat16",
    "--int8": "int8",
}
_DESCRIPTION = (
    "NAME is a shipped dataset, a YAML file, a file to import, or an op. `NAME --help` lists its axes too."
)


def run_parser(command: str, op: Op | None, extend: Extend | None) -> Parser:
    # An op's axis, such as a norm's epsilon, takes its flag over from an option of the same name.
    parser = Parser(command, _DESCRIPTION, usage="%(prog)s NAME [flags]", conflict_handler="resolve")
    _add_selection_flags(parser.add_argument_group("which cases"))
    add_file_flags(parser.add_argument_group("a MIOpen log, benchdnn file or ONNX model as NAME"))
    _add_verdict_flags(parser.add_argument_group("the verdict"), op)
    _add_running_flags(parser.add_argument_group("running"))
    _add_output_flags(parser.add_argument_group("output"))
    if command == "run":
        add_nightly_flags(parser.add_argument_group("nightly runs"))
    if extend:
        extend(parser)
    group = parser.add_argument_group(f"axes of {op.name}; a flag pins its axis" if op else "types")
    for flag, dtype in _DTYPE_FLAGS.items():
        group.add_argument(
            flag, dest="axis_dtype", action="append_const", const=[dtype], help=f"--dtype {dtype}"
        )
    for axis in op.axes if op else ():
        default = "" if axis.default is None else f" (default: {format_value(axis.default)})"
        flags = ["--" + word.replace("_", "-") for word in (axis.name, *axis.aliases)]
        help = (axis.help + default).replace("%", "%%")
        # A switch such as --ceil-mode may stand alone, and sizes may be several words.
        count = "*" if isinstance(axis.default, bool) else "+"
        group.add_argument(
            *flags, dest=f"axis_{axis.name}", action="append", nargs=count, metavar="V", help=help
        )
    return parser


def _add_selection_flags(group: Any) -> None:
    add, count = group.add_argument, checked(whole(0))
    add("--all", action="store_true", help="the whole product, not just each axis's first value")
    add("--index", type=count, metavar="N", help="case N of the product, from 0")
    add(
        "--limit",
        type=checked(whole()),
        metavar="N",
        help="keep N x per_limit values of limited axes; 0 keeps all (default: 2)",
    )
    add("--dataset", dest="variant", metavar="V", help="a variant, by number or name (default: 0)")
    add("--config-iter-start", "-i", dest="start", type=count, metavar="N", help="the first index to run")
    add(
        "--config-iter-end",
        "-e",
        dest="end",
        type=checked(whole()),
        metavar="N",
        help="the index to stop before",
    )
    add("--batch-factor", "-n", type=count, metavar="N", help="divide each batch size by N, down to 1")
    add(
        "--cover", type=checked(whole()), metavar="T", help="meet every combination of T axis values (2 or 3)"
    )
    add("--sample", type=checked(whole(1)), metavar="N", help="a seeded sample of N cases")
    add("--shard", type=checked(_parse_shard), metavar="K/N", help="part K of N, from 1, balanced by cost")


def add_file_flags(group: Any) -> None:
    group.add_argument("--op", help="which op's cases to take from it")
    add_size_flags(group)


def _add_verdict_flags(group: Any, op: Op | None) -> None:
    add, number = group.add_argument, checked(real(0))
    fills = _names(op.fill_names) if op else str.split
    add(
        "--direction",
        type=checked(Choice(("forward", "backward", "both"))),
        metavar="D",
        help="forward, backward or both (default)",
    )
    add(
        "--fill",
        dest="fills",
        type=checked(fills),
        nargs="+",
        action="extend",
        metavar="F",
        help=f"run these alone{': ' + ', '.join(op.fill_names) if op else ''}",
    )
    add("--seed", type=checked(whole(0)), metavar="N", help="of the fills and of --sample (default: 0)")
    add(
        "--check",
        dest="checks",
        type=checked(_names(CHECKS)),
        nargs="+",
        action="extend",
        metavar="RULE",
        help=f"the rules that decide, on every fill: {', '.join(CHECKS)}",
    )
    add(
        "--tolerance",
        "-t",
        type=number,
        metavar="T",
        help="RMS may be T x epsilon, and the bound is scaled by T/80 (default: 80)",
    )
    add(
        "--epsilon",
        "--rms-epsilon",
        type=number,
        metavar="E",
        help="in place of the type's, for the rule eps",
    )
    add(
        "--rtol", type=number, metavar="R", help="with --atol, replaces the bound by atol + rtol x |expected|"
    )
    add("--atol", type=number, metavar="A")
    add(
        "--repeat",
        type=checked(whole(1)),
        metavar="N",
        help="judge each case N times, and warn of bits that differ",
    )
    add(
        "--sanitize",
        type=checked(Choice(TOOLS)),
        metavar="TOOL",
        help=f"run under compute-sanitizer: {', '.join(TOOLS)}",
    )
    add(
        "--sampled",
        action="store_true",
        default=None,
        help="compare regions of each output, for huge tensors",
    )
    add(
        "--disable-validation",
        dest="validate",
        action="store_false",
        help="run the kernels and judge nothing",
    )
    add(
        "--max-skipped",
        type=checked(_parse_percent),
        metavar="PERCENT",
        help="fail if more cases than this are skipped",
    )


def _add_running_flags(group: Any) -> None:
    add = group.add_argument
    add("--impl", metavar="NAME|FILE", help="an implementation, a Python file or a module (default: auto)")
    add(
        "--device",
        type=checked(Choice(("cpu", "cuda"), {"gpu": "cuda", "cuda-host": "cpu"})),
        metavar="D",
        help="cpu or cuda, for kernels that can run on either",
    )
    add("--devices", type=checked(_parse_devices), metavar="0,1", help="spread the cases over these GPUs")
    add(
        "--jobs",
        "-j",
        type=checked(whole(1)),
        metavar="N",
        help="worker processes (default: by the number of cores)",
    )
    add(
        "--timeout",
        type=checked(real(0)),
        metavar="SECONDS",
        help="for one call of a kernel; 0 for none (default: 300)",
    )
    add("--maxfail", type=checked(whole(0)), metavar="N", help="stop after N failures")
    add("--rethrow", action="store_true", help="stop at a kernel's first exception, with its traceback")
    add("--dry-run", action="store_true", help="list the cases and run none")
    add("--time", action="store_true", help="time each kernel that passed")
    add("--time-iter", type=checked(whole(1)), metavar="N", help="timed calls (default: 20)")
    add("--warmup-iter", type=checked(whole(0)), metavar="N", help="calls before those (default: 3)")
    add("--against", metavar="IMPL", help="time this implementation beside it")
    add(
        "--cache",
        type=checked(Choice(("auto", "always", "off"))),
        metavar="WHEN",
        help="keep references: auto (default), always or off",
    )
    add("--verification-cache", "-C", dest="cache_dir", metavar="DIR", help="the cache's folder")
    add("--disable-verification-cache", dest="cache", action="store_const", const="off", help="--cache off")
    add("--load", metavar="DIR", help="take the inputs from .npy files")


def _add_output_flags(group: Any) -> None:
    add = group.add_argument
    add("--verbose", "-v", action="store_true", help="print every case")
    add(
        "--jsonl",
        metavar="FILE",
        help="write the records; - is standard output, and the text then goes to standard error",
    )
    add("--junit", metavar="FILE", help="write JUnit XML")
    add("--dump", metavar="DIR", help="save each failing case's tensors as .npy files")


def _names(known: Sequence[str]) -> Callable[[str], list[str]]:
    choose = Choice(known)
    return lambda text: [choose(word) for word in text.split(",")]


def _parse_shard(text: str) -> tuple[int, int]:
    shard, slash, shards = text.partition("/")
    if not slash:
        raise BadValue("use K/N, such as 1/4")
    return parse_whole(shard), parse_whole(shards)


def _parse_percent(text: str) -> float:
    percent = real(0)(text.removesuffix("%"))
    if percent > 100:
        raise BadValue("use 0 to 100")
    return percent


def _parse_devices(text: str) -> tuple[int, ...]:
    return tuple(parse_whole(word, 0) for word in text.split(","))
