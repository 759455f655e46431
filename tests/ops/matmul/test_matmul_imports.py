import numpy as np
import pytest

import kernsweep as ks
from kernsweep.harness.importing.files import read_file
from kernsweep.harness.model.case import make_case
from kernsweep.harness.model.registry import find_op

OP = find_op("matmul")
BENCH = "hipblaslt-bench -m 5 -n 3 -k 7"
LOGGED = (
    "hipblaslt-bench --api_method c -m 5 -n 3 -k 7 --lda 7 --ldb 7 --ldc 5 --ldd 5  --stride_a 0 "
    "--stride_b 0 --stride_c 0 --stride_d 0  --alpha 1.000000 --alphai 0.000000 --beta 0.000000 --transA T "
    "--transB N --batch_count 1 --scaleA 2 --scaleB 2  --bias_vector --bias_source d --a_type f8_r "
    "--b_type f8_r --c_type bf16_r --d_type bf16_r --scale_type f32_r --bias_type bf16_r   "
    "--compute_type f32_r --algo_method index --solution_index 9 --activation_type none --any_stride"
)
VERBOSE = (
    "onednn_verbose,v1,primitive,exec,cpu,matmul,brg_matmul:avx512_core,undef,src:bf16::blocked:ab::f0 "
    "wei:bf16::blocked:ba::f0 bia:bf16::blocked:ab::f0_mask2 dst:bf16::blocked:ab::f0,"
    "attr-scratchpad:user attr-post-ops:sum:0.5,,3x7:7x5,0.01"
)


@pytest.fixture
def read(tmp_path):
    """The values that differ from the defaults in each case of a file, and the account."""

    def run(content):
        (tmp_path / "file").write_bytes(content if isinstance(content, bytes) else content.encode())
        findings = read_file(str(tmp_path / "file"))
        try:
            rows = findings.rows(findings.ops(OP)[0])
        except ks.UsageError as error:
            return [], str(error)
        return [dict(row.values) for row in rows], "\n".join(findings.report([OP]))

    return run


def case(**others):
    return {"m": 3, "n": 5, "k": 7, **others}


def half(**others):
    return case(**{"dtype": "float16", **others})


@pytest.mark.parametrize(
    ("text", "values"),
    [
        (BENCH, half()),
        (f"A=1 ./{BENCH} -r s --alpha -2 \\\n --beta 0.5 -v > log", case(alpha=-2, beta=0.5)),
        (f"{BENCH} --transB T --batch_count 4 --lda 2 --stride_a 0", half(a_layout="column", batch=4)),
        (f"{BENCH} --batch_count 4 --stride_a 0 --any_stride", half(m=12)),
        (f"{BENCH} -r i8_r --c_type i32_r --d_type i32_r --compute_type i32_r", case(dtype="int8")),
        (f"{BENCH} --scaleA --scaleB s", half(scaling="tensor")),
        (f"[rank0]: {LOGGED}", case(dtype="float8_e4m3fn", b_layout="column", bias=True, scaling="row")),
        ("3x7:7x5", case()),
        ('3x7:7x5:3x5_n"fc*2"', case()),
        (
            "--matmul --dt=bf16:bf16:f32 --wtag=ba 3x7:7x5",
            case(dtype="bfloat16", out_dtype="float32", b_layout="column"),
        ),
        ("--matmul --dtag=abdc 2x4x3x7:2x4x7x5", case(batch=8, y_layout="column")),
        ("--matmul --wtag=cab 4x3x7:1x7x5", case(m=12, b_layout="column")),
        ("--matmul 2x4x3x7:2x1x7x5", case(m=12, batch=2)),
        ("--matmul --strides=1x3:: --attr-post-ops=sum:-2 3x7:7x5", case(a_layout="column", beta=-2)),
        ("--matmul --bia_dt=f32 --bia_mask=4 1x3x7:1x7x5", case(batch=1, bias=True)),
        ("--matmul --dt=s8:s8:s32 --match=3x7 3x7:7x5 4x7:7x5", case(dtype="int8")),
        ("--matmul --attr-scales=src:common:2+wei:0:1e+2:f32 3x7:7x5", case(scaling="tensor")),
        ("--matmul --attr-scales=src0:per_dim_0+wei:per_oc 3x7:7x5", case(scaling="row")),
        (
            "--matmul --attr-scales=src:per_ocic:f32:1x4+wei:3:f32:4x4 3x8:8x8",
            case(k=8, n=8, scaling="block", block=4),
        ),
        (VERBOSE, case(dtype="bfloat16", b_layout="column", beta=0.5, bias=True)),
        (
            VERBOSE.replace("post-ops:sum:0.5", "scales:src0:1:f32+wei:2:f32"),
            case(dtype="bfloat16", b_layout="column", scaling="row", bias=True),
        ),
    ],
)
def test_what_a_line_becomes(read, text, values):
    found, account = read(text)
    assert found == [values]
    assert "passed over" not in account


@pytest.mark.parametrize("trans_a", "NT")
@pytest.mark.parametrize("trans_b", "NT")
def test_a_hipblaslt_case_reads_the_same_memory_to_the_same_result(read, trans_a, trans_b):
    (values,), _ = read(f"{BENCH} -r d --transA {trans_a} --transB {trans_b}")
    specs = OP.tensors(make_case(OP, values).config)
    first, second = np.arange(35.0) ** 2, np.arange(21.0) ** 3

    def theirs(memory, trans, shape):
        return memory.reshape(shape, order="F") if trans == "N" else memory.reshape(shape[::-1], order="F").T

    def ours(name, memory):
        return np.ndarray(specs[name].shape, buffer=memory, strides=[8 * s for s in specs[name].strides])

    d = (theirs(first, trans_a, (5, 7)) @ theirs(second, trans_b, (7, 3))).ravel(order="F")
    assert np.array_equal(ours("a", second) @ ours("b", first), ours("y", d))


@pytest.mark.parametrize(
    ("text", "values", "note"),
    [
        (f"{BENCH} --lda 8", half(b_layout="padded"), "the exact strides of b, taken as padded"),
        (f"{BENCH} --ldb 8 --transB T", half(a_layout="column"), "the exact strides of a, taken as column"),
        (f"{BENCH} --ldc 8 --beta 1", half(beta=1), "the exact strides of c, taken as row"),
        (f"{BENCH} --bias_vector --bias_type f32_r", half(bias=True), "the type of the bias (float32)"),
        (f"{BENCH} -r s --compute_type xf32_r", case(), "--compute_type xf32_r"),
        (VERBOSE.replace("ba::", "ba:1x9:"), None, "the exact strides of b, taken as column"),
        (VERBOSE.replace("ba::", "BA16a64b::"), None, "a blocked layout"),
    ],
)
def test_what_a_case_lacks_is_noted(read, text, values, note):
    (found,), account = read(text)
    assert values in (None, found)
    assert f"passed over, in what was taken:\n  1 {note}" in account


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        (f"{BENCH} --activation_type gelu", "an activation"),
        (f"{BENCH} --grouped_gemm -m 9", "a grouped GEMM"),
        (f"{BENCH} --scaleC --scaleD", "a scale for the output"),
        (f"{BENCH} --scaleA 1", "scales other than one kind"),
        (f"{BENCH} --scaleA 3 --scaleB 3", "block scales that are not float32"),
        (f"{BENCH} --scaleA 1 --scaleB 1 --batch_count 2", "scales that are not one set for each product"),
        (f"{BENCH} --a_type f8_r --b_type bf8_r", "operands of two types"),
        (f"{BENCH} -r f8_fnuz_r", "a type that matmul does not have (f8_fnuz_r)"),
        (f"{BENCH} -r i8_r", "an output type that matmul does not have (int8)"),
        (f"{BENCH} -r i8_r --d_type i32_r --alpha 0.5", "what matmul refuses"),
        (f"{BENCH} --c_type f32_r --beta 1", "a c that is broadcast, or of another type"),
        (f"{BENCH} --batch_count 2 --stride_b 0 --any_stride", "an operand that is broadcast"),
        (f"{BENCH} --lda $LD", "a shell variable"),
        (f"# {BENCH}", "commented out"),
        ("hipblaslt-bench --yaml problems.yaml", "problems that are in another file"),
        ("--matmul 1x3x7:4x7x5", "an operand that is broadcast"),
        ("--matmul 0x3x7:0x7x5", "an empty batch"),
        ("--matmul --bia-dt=f32 2x3x7:2x7x5", "a bias that is not one value for each column"),
        ("--matmul --attr-post-ops=sum+relu 3x7:7x5", "post-ops other than a plain sum"),
        ("--matmul --attr-zero-points=src:common:1 3x7:7x5", "zero points"),
        ("--matmul --attr-scales=src:3:f32:1x4+wei:3:f32:4x5 3x8:8x8", "scales other than one kind"),
        ("--matmul --attr-scales=src:1:f16+wei:2:f16 3x7:7x5", "scales that are not float32"),
        ("--matmul --encoding=csr+0.9:: 3x7:7x5", "sparse or grouped tensors"),
        (VERBOSE.replace("attr-post-ops", "attr-zero-points"), "an attribute (attr-zero-points)"),
    ],
)
def test_what_is_left_out(read, text, reason):
    found, account = read(text)
    assert not found
    assert f"left out, 1:\n  1 {reason}" in account


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (f"{BENCH} --transA X", "--transA is 'X'; use one of N, T, C"),
        (f"{BENCH} --trans_c T", "hipblaslt-bench has no flag '--trans_c'"),
        (f"{BENCH} -m 6", "-m is '5 6'"),
        (f"{BENCH} --alpha", "--alpha is ''"),
        (f"{BENCH} 9", "'9' stands where a flag should"),
        (f"{BENCH}\n  --transA T", "the next line holds more flags"),
        (LOGGED[: LOGGED.index(" --a_type")], "cut off"),
        ("--matmul 3x7:6x5", "shapes [3, 7] and [6, 5] cannot be multiplied"),
        ("--matmul --dt=f32 3x7:7x", "like 10x30:30x20"),
        ("--matmul 3x7:7x5:3x6", "the third shape should be 3x5"),
        ("--matmul --dt=f32:f32 3x7:7x5", "--dt is 'f32:f32'"),
        ("--matmul --strides=7x1x1:: 3x7:7x5", "2 dimensions has 3 strides"),
        ("--matmul --mb=4 3x7:7x5", "which matmul does not have"),
        ("--matmul --attr-scales=src:each+wei:0 3x7:7x5", "--attr-scales has 'each'"),
    ],
)
def test_bad_input_names_its_line_and_cause(read, text, cause):
    found, account = read(text)
    assert not found
    assert cause in account.partition("malformed or cut off, 1:\n  file:1: ")[2]


def test_a_log_names_its_program_and_counts_mentions_as_other_lines(read):
    _, account = read(f"hipblaslt-bench --help\nhipblaslt-bench is slow\n{LOGGED}\n{LOGGED}\n")
    assert "(hipblaslt-bench commands): 2 of 2 commands became 1 case of matmul" in account
    assert "2 other lines" in account


@pytest.mark.parametrize(
    ("inputs", "node", "outcome"),
    [
        ("float[2,3,7] a, float[7,5] b", "MatMul(a, b)", case(m=6)),
        ("float16[2,4,3,7] a, float16[2,4,7,5] b", "MatMul(a, b)", half(batch=8)),
        ("float[7] a, float[7] b", "MatMul(a, b)", case(m=1, n=1)),
        ("int8[3,7] a, int8[7,5] b", "MatMulInteger(a, b)", case(dtype="int8")),
        (
            "float[3,7] a, float[5,7] b, float[5] c",
            "Gemm<transB=1>(a, b, c)",
            case(b_layout="column", bias=True),
        ),
        (
            "float[7,3] a, float[7,5] b, float[3,5] c",
            "Gemm<transA=1, alpha=0.1, beta=0.3>(a, b, c)",
            case(a_layout="column", alpha=0.1, beta=0.3),
        ),
        ("float[3,7] a, float[7,5] b", "Gemm<beta=2.0>(a, b)", case()),
        ("float[3,7] a, float[7,5] b, float[3,1] c", "Gemm(a, b, c)", "1 a c that is broadcast"),
        ("int8[3,7] a, int8[7,5] b, int8 z", "MatMulInteger(a, b, z)", "1 zero points"),
        ("float[3,7] a, float[7,N] b", "MatMul(a, b)", "1 a shape that could not be inferred"),
    ],
)
def test_onnx(read, inputs, node, outcome):
    onnx = pytest.importorskip("onnx")
    graph = f'<ir_version: 8, opset_import: ["" : 17]> net ({inputs}) => (y) {{ y = {node} }}'
    found, account = read(onnx.parser.parse_model(graph).SerializeToString())
    assert found == [outcome] if isinstance(outcome, dict) else not found and outcome in account


def test_pytorch_calls():
    torch = pytest.importorskip("torch")

    def empty(*shape, dtype=torch.float32):
        return torch.empty(shape, dtype=dtype, device="meta")

    def calls():
        torch.nn.functional.linear(empty(2, 3, 7), empty(5, 7), empty(5))
        torch.mm(empty(3, 9)[:, :7], empty(7, 5))
        torch.bmm(empty(2, 7, 3).mT, empty(2, 7, 5))
        torch.addmm(empty(3, 5), empty(3, 7), empty(7, 5), alpha=2, beta=3)
        torch.baddbmm(empty(1), empty(4, 3, 7), empty(4, 7, 5), beta=0, alpha=0.5)
        torch.addmv(empty(3), empty(3, 7), empty(7))
        empty(2, 4, 3, 7) @ empty(2, 4, 7, 5)
        torch._int_mm(empty(3, 7, dtype=torch.int8), empty(7, 5, dtype=torch.int8))
        a, b = empty(16, 256, dtype=torch.float8_e5m2), empty(256, 256, dtype=torch.float8_e5m2).T
        torch._scaled_mm(a, b, empty(16, 1), empty(1, 256), out_dtype=torch.bfloat16)
        torch._scaled_mm(a, b, empty(), empty(), out_dtype=torch.bfloat16)

    scaled = {"m": 16, "n": 256, "k": 256, "dtype": "float8_e5m2", "b_layout": "column"}
    assert [found.values for found in ks.dataset_from_module(calls, ())] == [
        case(m=6, b_layout="column", bias=True),
        case(a_layout="padded"),
        case(batch=2, a_layout="column"),
        case(alpha=2, beta=3),
        case(batch=4, alpha=0.5),
        case(n=1, beta=1),
        case(batch=8),
        case(dtype="int8"),
        {**scaled, "scaling": "row"},
        {**scaled, "scaling": "tensor"},
    ]
    with pytest.raises(ks.UsageError, match="1 sparse, nested or opaque tensors"):
        ks.dataset_from_module(torch.mm, (torch.eye(2).to_sparse(), torch.eye(2)))


def test_run_takes_a_log_as_it_is(cli, tmp_path):
    (tmp_path / "gemms.log").write_text(f"{LOGGED}\n{BENCH} --beta 2 --ldd 8 --batch_count 2\n")
    result = cli("run", tmp_path / "gemms.log", "--all", "--dry-run", records=True)
    assert [record["config"]["output"] for record in result.cases] == [[3, 5], [2, 3, 5]]
