"""Turns a compiled Python function on numbers into CUDA, so that it is written once for both.

It takes arithmetic, `if`, `while`, `for` over `range`, tuples of one type, and arrays indexed in full. A
variable keeps the type of its first value, and lasts to the end of the block in which it gets that.
"""

import ast
import inspect
import math
import textwrap
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from typing import Any, NamedTuple, NoReturn

from kernsweep.harness.base.errors import BadOp

# fmt: off
_OPERATORS = {
    ast.Add: "({} + {})", ast.Sub: "({} - {})", ast.Mult: "({} * {})", ast.Div: "((double){} / {})",
    ast.FloorDiv: "floor_divide({}, {})", ast.Mod: "modulo({}, {})", ast.Pow: "pow((double){}, (double){})",
    ast.BitAnd: "({} & {})", ast.BitOr: "({} | {})", ast.And: "({} && {})", ast.Or: "({} || {})",
    ast.Eq: "({} == {})", ast.NotEq: "({} != {})", ast.Lt: "({} < {})", ast.LtE: "({} <= {})",
    ast.Gt: "({} > {})", ast.GtE: "({} >= {})", ast.USub: "(-{})", ast.Not: "(!{})",
}
_CALLS = {
    "abs": "absolute({})", "max": "larger({}, {})", "min": "smaller({}, {})", "len": "{}.shape.at[0]",
    "int": "(i64){}", "int64": "(i64){}", "float": "(double){}", "float64": "(double){}",
    **{name: name + "((double){})" for name in ("floor", "ceil", "rint", "sqrt", "exp", "log", "erfc")},
}
# fmt: on


class Translation(NamedTuple):
    name: str
    definitions: tuple[str, ...]
    """Of all that it calls, and then its own."""
    extents: tuple[Any, ...]
    """For each `prange`, outermost first, the code of its length."""
    written: frozenset[str]
    """The arrays that it may assign to."""


_by_name: dict[str, Translation] = {}


@cache
def translated(function: Callable[..., Any]) -> Translation:
    translation = _Translator(getattr(function, "py_func", function)).translation()
    _by_name[translation.name] = translation
    return translation


def definitions_for(forms: Iterable[str]) -> list[str]:
    """Of the translated functions that these expressions begin by calling."""
    called = filter(None, (_by_name.get(form.partition("(")[0]) for form in forms))
    return list(dict.fromkeys(text for one in called for text in one.definitions))


class _Translator:
    def __init__(self, function: Any) -> None:
        self._function, self._temporaries = function, 0
        self._tree: Any = ast.parse(textwrap.dedent(inspect.getsource(function))).body[0]
        self._definitions: dict[str, None] = {}
        self._extents: list[Any] = []
        self._written: set[str] = set()
        self._shared: set[str] = set()
        """Variables from outside the innermost `prange`. Each thread has a copy of its own."""

    def translation(self) -> Translation:
        names = [argument.arg for argument in self._tree.args.args]
        body = self._block(self._tree.body, set(names))
        name = "_".join(["py", *filter(None, self._function.__module__.replace("_", ".").split("."))])
        name = f"{''.join(filter(str.isidentifier, name))}_{self._tree.name}"
        names = ["thread"] * bool(self._extents) + [f"py_{one}" for one in names]
        types = ", ".join(f"class T{number}" for number in range(len(names)))
        parameters = ", ".join(f"T{number} {one}" for number, one in enumerate(names))
        own = f"template <{types}> inline __device__ auto {name}({parameters}) {body}"
        return Translation(name, (*self._definitions, own), tuple(self._extents), frozenset(self._written))

    def _block(self, statements: list[ast.stmt], known: set[str]) -> str:
        known = set(known)
        return "\n".join(["{", *(line for one in statements for line in self._statement(one, known)), "}"])

    def _statement(self, node: ast.stmt, known: set[str]) -> Iterator[str]:
        match node:
            case ast.Expr(ast.Constant()):
                pass
            case ast.Return(value) if value:
                yield f"return {self._value(value, known)};"
            case ast.Assign([ast.Tuple(targets)], ast.Tuple(values)):
                held = [self._temporary() for _ in values]
                pairs = zip(held, values, strict=True)
                yield from (f"auto {name} = {self._value(value, known)};" for name, value in pairs)
                for target, name in zip(targets, held, strict=True):
                    yield from self._assign(target, name, known)
            case ast.Assign([target], value):
                yield from self._assign(target, self._value(value, known), known)
            case ast.AugAssign(ast.Subscript() as target, ast.Add(), value):
                element = self._element(target, "at", known)
                yield f"atomicAdd(&{element}, (double){self._value(value, known)});"
            case ast.AugAssign(ast.Name() as target, operator, value):
                yield from self._assign(target, self._value(ast.BinOp(target, operator, value), known), known)
            case ast.If(test, body, otherwise):
                yield f"if ({self._value(test, known)}) {self._block(body, known)}"
                yield f"else {self._block(otherwise, known)}" if otherwise else ""
            case ast.While(test, body, []):
                yield f"while ({self._value(test, known)}) {self._block(body, known)}"
            case ast.For(
                ast.Name(name), ast.Call(ast.Name("prange") | ast.Attribute(_, "prange"), [extent]), body, []
            ):
                self._shared = set(known)
                yield f"{{ const i64 py_{name} = thread.at[{len(self._extents)}];"
                self._extents.append(compile(ast.Expression(extent), "<prange>", "eval"))
                yield self._block(body, known | {name}) + "}"
            case ast.For(ast.Name(name), ast.Call(ast.Name("range"), [*_] as ends), body, []) if (
                len(ends) < 3
            ):
                first, end = ["0", *(self._value(one, known) for one in ends)][-2:]
                last = self._temporary()
                yield f"for (i64 py_{name} = {first}, {last} = {end}; py_{name} < {last}; py_{name}++)"
                yield self._block(body, known | {name})
            case _:
                self._refuse(node)

    def _assign(self, target: ast.expr, value: str, known: set[str]) -> Iterator[str]:
        match target:
            case ast.Name("_"):
                pass
            case ast.Name(name) if name not in self._shared:
                yield f"assign(py_{name}, {value});" if name in known else f"auto py_{name} = {value};"
                known.add(name)
            case ast.Subscript():
                yield f"{self._element(target, 'at', known)} = {value};"
            case ast.Tuple(targets):
                yield f"auto {(held := self._temporary())} = {value};"
                for number, one in enumerate(targets):
                    yield from self._assign(one, f"{held}.at[{number}]", known)
            case _:
                self._refuse(target)

    def _value(self, node: ast.expr, known: set[str]) -> str:
        def each(*nodes: ast.expr) -> list[str]:
            return [self._value(one, known) for one in nodes]

        if isinstance(number := self._constant(node, known), int | float):
            return _literal(number)
        match node:
            case ast.Name(name) if name in known:
                return f"py_{name}"
            case ast.BinOp(left, op, right) | ast.Compare(left, [op], [right]) if type(op) in _OPERATORS:
                return _OPERATORS[type(op)].format(*each(left, right))
            case ast.Compare(left, [op, *ops], [middle, *rest]) if ops:
                return "({} && {})".format(
                    *each(ast.Compare(left, [op], [middle]), ast.Compare(middle, ops, rest))
                )
            case ast.BoolOp(op, [first, *rest]):
                return _OPERATORS[type(op)].format(
                    *each(first, ast.BoolOp(op, rest) if rest[1:] else rest[0])
                )
            case ast.UnaryOp(op, operand) if type(op) in _OPERATORS:
                return _OPERATORS[type(op)].format(*each(operand))
            case ast.IfExp(test, body, otherwise):
                return "({} ? {} : {})".format(*each(test, body, otherwise))
            case ast.Tuple(items):
                return f"tuple({', '.join(each(*items))})"
            case ast.Attribute(array, "shape"):
                return f"{self._value(array, known)}.shape"
            case ast.Subscript(items, index) if isinstance(self._constant(index, known), int):
                return "item({}, {})".format(*each(items, index))
            case ast.Subscript():
                return self._element(node, "get", known)
            case ast.Call(ast.Attribute(value, "view"), [ast.Attribute(_, "int64" | "float64" as kind)]):
                return f"as_{kind}({self._value(value, known)})"
            case ast.Call(callee, arguments, []):
                if (
                    hasattr(function := self._constant(callee, known), "py_func")
                    and translated(function).written
                ):
                    self._written |= {ast.unparse(one) for one in arguments}
                return self._call(node, function, each(*arguments))
        self._refuse(node)

    def _call(self, node: ast.expr, callee: Any, arguments: list[str]) -> str:
        if hasattr(callee, "py_func"):
            self._definitions |= dict.fromkeys(translated(callee).definitions)
            return f"{translated(callee).name}({', '.join(arguments)})"
        form = _CALLS.get(getattr(callee, "__name__", ""), "")
        if inspect.isfunction(callee) or not form or form.count("{}") != len(arguments):
            self._refuse(node)
        return f"({form.format(*arguments)})"

    def _element(self, node: ast.Subscript, how: str, known: set[str]) -> str:
        self._written |= {ast.unparse(node.value)} if how == "at" else set()
        indices = node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice]
        return f"{self._value(node.value, known)}.{how}({', '.join(self._value(i, known) for i in indices)})"

    def _constant(self, node: ast.expr, known: set[str]) -> Any:
        """Its value, if it names no variable."""
        if any(isinstance(part, ast.Name) and part.id in known for part in ast.walk(node)):
            return None
        try:
            return eval(ast.unparse(node), self._function.__globals__)
        except (NameError, SyntaxError):
            self._refuse(node)

    def _temporary(self) -> str:
        self._temporaries += 1
        return f"held{self._temporaries}"

    def _refuse(self, node: ast.AST) -> NoReturn:
        code, first_line = self._function.__code__, ast.unparse(node).partition("\n")[0]
        line = code.co_firstlineno + getattr(node, "lineno", 1) - 1
        raise BadOp(f"{code.co_filename}:{line}: a loop for the GPU cannot hold `{first_line}`")


def _literal(number: float) -> str:
    if isinstance(number, int):
        return str(number).lower() if isinstance(number, bool) else f"({number}LL)"
    if math.isfinite(number):
        return f"({float(number).hex()})"
    return "NOT_A_NUMBER" if math.isnan(number) else "INF" if number > 0 else "(-INF)"
