"""A task's module-level numbers, and its file as it would be with other ones."""

import ast
from collections.abc import Iterator, Mapping
from types import ModuleType
from typing import Any, NamedTuple

from kernsweep.harness.model.axes import normal_name

Numbers = Mapping[str, Any]
"""By the name of an axis. Anything else in it is ignored."""

_RESERVED = ("dtype", "layout", "config")
_LITERAL_NODES = (
    ast.Constant,
    ast.BinOp,
    ast.UnaryOp,
    ast.Tuple,
    ast.List,
    ast.operator,
    ast.unaryop,
    ast.Load,
)


class Place(NamedTuple):
    statement: int
    variable: str
    position: int | None
    """In a tuple or a list."""


class Script:
    """The statements that work out a task's sizes and make its inputs."""

    def __init__(self, module: ModuleType, source: bytes) -> None:
        # Classes stay as they are: a solution cannot know of a change to a number that `Model` reads itself.
        kinds = ast.Assign, ast.AnnAssign, ast.AugAssign, ast.FunctionDef
        statements = [one for one in ast.parse(source).body if isinstance(one, kinds)]
        path = str(module.__file__)
        self._code = [compile(ast.Module([one], []), path, "exec", dont_inherit=True) for one in statements]
        self._globals = vars(module)
        self.places: dict[str, Place] = {}
        self.own: dict[str, int | float] = {}
        last = {name: at for at, one in enumerate(statements) for name in _assigned(one)}
        for variable, at in last.items():
            value = getattr(statements[at], "value", None)
            is_literal = value and all(isinstance(node, _LITERAL_NODES) for node in ast.walk(value))
            if is_literal and not isinstance(statements[at], ast.AugAssign):
                self._add(at, variable, self._globals.get(variable))

    def _add(self, statement: int, variable: str, value: Any) -> None:
        for position, item in enumerate(value) if isinstance(value, tuple | list) else [(None, value)]:
            if type(item) in (int, float) and abs(item) < 2**62:
                name = variable.strip("_") + f"_{position}" * (position is not None)
                while normal_name(name) in map(normal_name, ("", *_RESERVED, *self.places)):
                    name += "2"
                self.places[name], self.own[name] = Place(statement, variable, position), item

    def with_numbers(self, numbers: Numbers) -> dict[str, Any]:
        """Its variables. Those that are worked out from the numbers follow them."""
        variables = dict(self._globals)
        for at, code in enumerate(self._code):
            exec(code, variables)
            for name, (statement, variable, position) in self.places.items():
                if statement == at and name in numbers:
                    old = variables[variable]
                    variables[variable] = (
                        numbers[name]
                        if position is None
                        else type(old)([*old[:position], numbers[name], *old[position + 1 :]])
                    )
        return variables


def _assigned(statement: ast.stmt) -> Iterator[str]:
    for node in () if isinstance(statement, ast.FunctionDef) else ast.walk(statement):
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            yield node.id
