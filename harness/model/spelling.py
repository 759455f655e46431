"""A decorator's keywords as Python source, so that a summary can print the decorator with changes."""

import ast
import inspect
import json
import linecache
from collections.abc import Iterator, Mapping
from typing import Any


def source_of(value: Any) -> str:
    if isinstance(value, str):
        return json.dumps(value, ensure_ascii=False)
    if value is ...:
        return "..."
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{source_of(key)}: {source_of(one)}" for key, one in value.items()) + "}"
    if isinstance(value, list):
        return f"[{', '.join(map(source_of, value))}]"
    if getattr(value, "__name__", "") == "<lambda>":
        return _lambda_source(value.__code__)
    if isinstance(value, type):
        return f"{value.__module__}.{value.__name__}".removeprefix("builtins.")
    return getattr(value, "__name__", None) or repr(value)


def keyword_sources(function: Any, keywords: Mapping[str, Any]) -> dict[str, str]:
    """A value that is no literal is spelled as the function's decorator has it: only that is sure to run."""
    sources = {name: source_of(value) for name, value in keywords.items()}
    for name, source in sources.items():
        try:
            ast.literal_eval(source)
        except (ValueError, TypeError, SyntaxError):
            written = [one.value for one in _decorator_keywords(function) if one.arg == name]
            sources[name] = ast.unparse(written[0]) if len(written) == 1 else source
    return sources


def _decorator_keywords(function: Any) -> Iterator[ast.keyword]:
    code = getattr(inspect.unwrap(function), "__code__", None)
    for node in _nodes_beside(code) if code else ():
        decorators = getattr(node, "decorator_list", ())
        if code and decorators and decorators[0].lineno == code.co_firstlineno:
            yield from (keyword for one in decorators for keyword in getattr(one, "keywords", ()))


def _nodes_beside(code: Any) -> Iterator[ast.AST]:
    try:
        return ast.walk(ast.parse("".join(linecache.getlines(code.co_filename))))
    except SyntaxError:  # The file has been edited since, or is a notebook's cell.
        return iter(())


def _lambda_source(code: Any) -> str:
    found = (
        one
        for one in _nodes_beside(code)
        if isinstance(one, ast.Lambda) and one.lineno == code.co_firstlineno
    )
    return next(map(ast.unparse, found), "...")
