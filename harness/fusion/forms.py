"""NumPy's elementwise functions as CUDA expressions. `{T}` stands for the result's kind."""

from kernsweep.harness.fusion.nodes import REAL, TRUTH

_WIDEST = ""
_AS_IN_C = "exp expm1 exp2 log log1p log2 sqrt sin cos tanh floor ceil trunc rint"

# fmt: off
UFUNCS: dict[str, tuple[str, str]] = {
    **{name: (f"{name}((double){{0}})", REAL) for name in _AS_IN_C.split()},
    "add": ("{0} + {1}", _WIDEST), "subtract": ("{0} - {1}", _WIDEST), "multiply": ("{0} * {1}", _WIDEST),
    "negative": ("-{0}", _WIDEST), "square": ("{0} * {0}", _WIDEST), "absolute": ("absolute({0})", _WIDEST),
    "divide": ("(double){0} / {1}", REAL), "power": ("pow((double){0}, (double){1})", REAL),
    "floor_divide": ("floor_divide({0}, {1})", _WIDEST), "remainder": ("modulo({0}, {1})", _WIDEST),
    "maximum": ("maximum<{T}>({0}, {1})", _WIDEST), "minimum": ("minimum<{T}>({0}, {1})", _WIDEST),
    "fmax": ("fmax((double){0}, (double){1})", REAL), "fmin": ("fmin((double){0}, (double){1})", REAL),
    "sign": ("{0} != {0} ? {0} : ({0} > 0) - ({0} < 0)", _WIDEST),
    "equal": ("{0} == {1}", TRUTH), "not_equal": ("{0} != {1}", TRUTH),
    "less": ("{0} < {1}", TRUTH), "less_equal": ("{0} <= {1}", TRUTH),
    "greater": ("{0} > {1}", TRUTH), "greater_equal": ("{0} >= {1}", TRUTH),
    "isnan": ("{0} != {0}", TRUTH), "isinf": ("fabs((double){0}) == INF", TRUTH),
    "isfinite": ("fabs((double){0}) < INF", TRUTH),
    "bitwise_and": ("{0} & {1}", _WIDEST), "bitwise_or": ("{0} | {1}", _WIDEST),
    "bitwise_xor": ("{0} ^ {1}", _WIDEST), "invert": ("invert({0})", _WIDEST),
    "logical_and": ("{0} && {1}", TRUTH), "logical_or": ("{0} || {1}", TRUTH), "logical_not": ("!{0}", TRUTH),
}
"""Each one's form, and the kind of its result."""

OPERATORS = {
    "add": "add", "sub": "subtract", "mul": "multiply", "truediv": "divide", "floordiv": "floor_divide",
    "mod": "remainder", "neg": "negative", "abs": "absolute", "invert": "invert",
    "and": "bitwise_and", "or": "bitwise_or", "xor": "bitwise_xor",
    "eq": "equal", "ne": "not_equal", "lt": "less", "le": "less_equal",
    "gt": "greater", "ge": "greater_equal",
}
# fmt: on
