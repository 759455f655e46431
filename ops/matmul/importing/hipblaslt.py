"""hipblaslt-bench. Its D = A B is stored by columns, so a case is the same memory read by rows: D' = B' A'.

That also turns its bias, which has a value for each row of D, into the op's.
"""

from kernsweep.harness.opkit import BadValue, BenchProgram, DriverLine, Flag, LeftOut, Operand, Values
from kernsweep.ops.matmul.importing.product import OTHER_SCALES, product, transposed

_TYPES = {
    **dict.fromkeys(("f32_r", "s"), "float32"),
    **dict.fromkeys(("f64_r", "d"), "float64"),
    **dict.fromkeys(("f16_r", "h"), "float16"),
    **dict.fromkeys(("i8_r", "i8"), "int8"),
    **dict.fromkeys(("i32_r", "i"), "int32"),
    "bf16_r": "bfloat16",
    "f8_r": "float8_e4m3fn",
    "bf8_r": "float8_e5m2",
    **{name: name for name in ("f8_fnuz_r", "bf8_fnuz_r", "f6_r", "bf6_r", "f4_r", "i4_r", "f32_c", "f64_c")},
}
_FULL_COMPUTE_TYPES = ("f32_r", "s", "f64_r", "d", "i32_r", "i")
_NARROW_COMPUTE_TYPES = ("xf32_r", "x", "f32_f16_r", "f32_bf16_r", "f16_r")
# Releases have spelled these as a bare flag, as a letter and as a number.
_SCALE_KINDS = {"0": "none", "": "scalar", "s": "scalar", "1": "scalar", "v": "vector", "2": "vector"}
_BEYOND_THE_OP = {
    "problems that are in another file (--yaml or --data)": "yaml data",
    "a grouped GEMM": "grouped_gemm",
    "an activation": "activation_type",
    "a gradient or auxiliary output": "gradient use_e amaxD",
    "a scale for the output": "scaleC scaleD scaleAlpha_vector",
    "scales that the library computes": "amaxScaleA amaxScaleB",
    "swizzled operands": "swizzleA swizzleB",
    "operands that are converted first": "compute_input_typeA compute_input_typeB",
    "complex factors": "alphai betai",
}
_READ = """lda ldb ldc ldd stride_a stride_b stride_c stride_d any_stride a_type b_type c_type d_type
    bias_vector bias_stride batch"""
# These say how to run a problem, or belong to something that is left out.
_UNREAD = """api_method algo_method solution_index requested_solution initialization scale_type aux_type lde
    stride_e activation_arg1 activation_arg2 int4_encoding batch_mode c_equal_d HMM ulp use_user_args device
    workspace log_function_name function_filter print_kernel_info rotating use_gpu_timer splitk wgm flush
    skip_slow_solution_ratio dump_matrix cotenant-cus cotenant-max-occupancy sm_count_target
    streamk_tile_scheduling hybrid_assignment_policy uniform_summation_order adaptive"""
_ADAPTIVE = """warmup_time sample_time measure_time max_measure_time min_iters max_iters noise_threshold
    stability_threshold stability_window stability_interval"""
_FLAGS = (
    *(Flag(f"size{letter}", letter, "128") for letter in "mnk"),
    *(
        Flag(f"{stem}{letter}", "", default)
        for stem, default in (("trans", "N"), ("scale", "0"))
        for letter in "AB"
    ),
    Flag("alpha", "", "1"),
    Flag("beta", "", "0"),
    Flag("batch_count", "", "1"),
    Flag("precision", "r", "f16_r"),
    Flag("compute_type", "", "f32_r"),
    Flag("bias_type", "", "default"),
    Flag("bias_source", "", "d"),
    Flag("function", "f", "matmul"),
    Flag("verify", "v"),
    Flag("iters", "i"),
    Flag("cold_iters", "j"),
    *(Flag(name, "", "0") for name in " ".join([_READ, _UNREAD, *_BEYOND_THE_OP.values()]).split()),
    *(Flag(f"adaptive_{name}") for name in _ADAPTIVE.split()),
)


def _convert(line: DriverLine) -> Values:
    if line.in_loggers_order and not (line.given("compute_type") or line.given("precision")):
        raise BadValue("cut off: the logger goes on to --compute_type")
    line.choice("function", {"matmul": None})
    for reason, names in _BEYOND_THE_OP.items():
        if any(_is_on(line, name) for name in names.split()):
            raise LeftOut(reason)
    m, n, k = line.wholes("sizem", "sizen", "sizek")
    compute = line.choice(
        "compute_type", {name: name for name in _FULL_COMPUTE_TYPES + _NARROW_COMPUTE_TYPES}
    )
    y = _read_by_rows(line, "d", m, n)
    return product(
        _operand(line, "b", k, n),
        _operand(line, "a", m, k),
        y,
        alpha=line.real("alpha"),
        beta=line.real("beta"),
        c=_read_by_rows(line, "c", m, n),
        bias=_bias(line, m, y.dtype),
        scales=_scales(line, m, n),
        passed_over=[f"--compute_type {compute}"] * (compute in _NARROW_COMPUTE_TYPES),
    )


def _is_on(line: DriverLine, name: str) -> bool:
    text = line.text(name).lower()
    return text not in ("false", "none") and not (text and not text.strip("-0."))


def _count(line: DriverLine) -> int:
    return line.whole("batch" if line.given("batch") else "batch_count", 1)


def _operand(line: DriverLine, name: str, rows: int, columns: int) -> Operand:
    if line.choice(f"trans{name.upper()}", {"N": False, "T": True, "C": True}):
        return transposed(_read_by_rows(line, name, columns, rows))
    return _read_by_rows(line, name, rows, columns)


def _read_by_rows(line: DriverLine, name: str, rows: int, columns: int) -> Operand:
    """The transpose of a matrix that is stored by columns. The program raises strides that are too small."""
    dtype = line.choice(f"{name}_type" if line.given(f"{name}_type") else "precision", _TYPES)
    pitch, stride = max(line.whole(f"ld{name}"), rows), line.whole(f"stride_{name}")
    if not (line.given(f"stride_{name}") and _is_on(line, "any_stride")):
        stride = max(stride, pitch * columns)
    if _count(line) == 1 or (name == "a" and not stride):
        return Operand((columns, rows), dtype, (pitch, 1))
    return Operand((_count(line), columns, rows), dtype, (stride, pitch, 1))


def _bias(line: DriverLine, m: int, out_dtype: str) -> Operand | None:
    if not _is_on(line, "bias_vector"):
        return None
    if line.choice("bias_source", {"a": True, "b": True, "d": False}):
        raise LeftOut("a gradient or auxiliary output")
    count = _count(line) if line.whole("bias_stride") else 1
    return Operand((count, 1, m), line.choice("bias_type", {**_TYPES, "default": out_dtype}))


def _scales(line: DriverLine, m: int, n: int) -> list[Operand]:
    for name in ("scaleA", "scaleB"):
        if line.text(name) not in _SCALE_KINDS and line.whole(name):
            raise LeftOut("block scales that are not float32")
    kinds = {_SCALE_KINDS.get(line.text(name), "none") for name in ("scaleA", "scaleB")}
    if len(kinds) > 1:
        raise LeftOut(OTHER_SCALES)
    shapes = {"none": [], "scalar": [(1, 1), (1, 1)], "vector": [(n, 1), (1, m)]}[kinds.pop()]
    return [Operand(shape, "float32") for shape in shapes]


BENCH = BenchProgram(
    ["hipblaslt-bench"],
    _FLAGS,
    _convert,
    logged=("--api_method -m -n -k --lda --ldb --ldc --ldd --stride_a",),
)
