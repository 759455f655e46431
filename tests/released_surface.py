"""What a release offers its users, as plain data. Run this file to print it."""

import contextlib
import hashlib
import inspect
import io
import json
import re

import kernsweep as ks
from kernsweep.harness import opkit
from kernsweep.harness.cli.main import main

OPS = ("activation", "batchnorm", "convolution", "layernorm", "pooling", "reduce", "softmax")
COMMANDS = (
    *("list", "matrix", "report", "import", "cache", "miopen pool"),
    *(f"run {op}" for op in OPS),
    *(f"{command} pooling" for command in ("shrink", "fuzz", "audit")),
)


def parameters(value):
    """The names by which a function or class is called, in order."""
    try:
        return list(inspect.signature(value).parameters)
    except (TypeError, ValueError):
        return []


def members(value):
    return sorted(name for name in vars(value) if name[0] != "_") if inspect.isclass(value) else []


def names(module):
    values = {name: getattr(module, name) for name in module.__all__}
    return {name: [parameters(value), members(value)] for name, value in values.items()}


def printed(*arguments):
    with contextlib.redirect_stdout(io.StringIO()) as text, contextlib.suppress(SystemExit):
        main(arguments)
    return text.getvalue()


def flags(command):
    """Those that `--help` lists."""
    lines = re.findall(r"^ {2,6}(-\S.*?)(?:  |$)", printed(*command.split(), "--help"), re.MULTILINE)
    return sorted({flag for line in lines for flag in re.findall(r"(?<!\S)--?[\w?-]+", line)})


def ids_digest(name, options, count=None):
    """How many cases there are, and a digest of the indices and ids of the first `count`."""
    cases = ks.load_dataset(name, **options)[:count]
    text = " ".join(f"{case.index}:{case.id}" for case in cases)
    return [len(cases), hashlib.sha256(text.encode()).hexdigest()[:16]]


def datasets():
    for name in re.findall(r"^  (\S+)", printed("list", "datasets"), re.MULTILINE):
        yield name, {}
        if name in ("pooling2d", "pooling3d"):
            yield name, {"limit": 1}
        if name == "pooling2d":
            yield from ((name, {"variant": variant, "limit": 0}) for variant in (1, 2))


if __name__ == "__main__":
    surface = {
        "kernsweep": names(ks),
        "opkit": names(opkit),
        "flags": {command: flags(command) for command in COMMANDS},
        "datasets": {json.dumps(chosen): ids_digest(*chosen) for chosen in datasets()},
    }
    sections = (
        f' "{title}": {{\n'
        + ",\n".join(f"  {json.dumps(k)}: {json.dumps(v)}" for k, v in rows.items())
        + "\n }"
        for title, rows in surface.items()
    )
    print("{\n" + ",\n".join(sections) + "\n}")
