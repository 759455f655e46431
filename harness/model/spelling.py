"""A decorator's keywords as Python source, so that a summary can print the decorator with changes."""

import ast
import json
import linecache
from collections.abc import Mapping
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


def _lambda_source(code: Any) -> str:
    nodes = ast.walk(ast.parse("".join(linecache.getlines(code.co_filename))))
    found = (one for one in nodes if isinstance(one, ast.Lambda) and one.lineno == code.co_firstlineno)
    return next(map(ast.unparse, found), "...")
