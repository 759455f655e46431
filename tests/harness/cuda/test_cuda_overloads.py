"""A call compiles for the CPU just where NVRTC compiles it, and has the same type."""

from itertools import product

from kernsweep.harness.cuda import host_compiler
from kernsweep.harness.cuda.program import Instance, Program

WHOLE = ["bool", "char", "signed char", "short", "int", "long", "long long"]
WHOLE += [f"unsigned {name}" for name in ("char", "short", "int", "long", "long long")]
HALVES = ["__half", "__half2", "__nv_bfloat16", "__nv_bfloat162"]
SCALARS = [*WHOLE, "float", "double", *HALVES]
STEMS = "char uchar short ushort int uint long ulong longlong ulonglong float double".split()  # noqa: SIM905
VECTORS = [f"{stem}{width}" for stem in STEMS for width in (1, 2, 3, 4)]
TYPES = [*SCALARS, *VECTORS, "Colour", "Pair", "Wide", "int*"]
FEW = ["int", "float", "double", *HALVES[:3]]
REALS = ["float", "double"]

SHUFFLES = "__shfl_sync __shfl_up_sync __shfl_down_sync __shfl_xor_sync"
REDUCTIONS = " ".join(f"__reduce_{name}_sync" for name in ("add", "min", "max", "and", "or", "xor"))
POINTED = [*TYPES, "volatile int", "const int"]


def atomics(names):
    return " ".join(f"atomic{name}{scope}" for name in names.split() for scope in ("", "_block", "_system"))


# Functions or operators, and the lists of argument types to try on each.
CALLS = [
    (SHUFFLES, [("unsigned", name, "int") for name in TYPES]),
    (f"{REDUCTIONS} __match_any_sync", [("unsigned", name) for name in TYPES]),
    (atomics("Add Sub Exch Min Max And Or Xor Inc Dec"), [(f"{name}*", name) for name in POINTED]),
    (atomics("CAS"), [(f"{name}*", name, name) for name in POINTED]),
    (atomics("Add Max"), [(f"{name}*", other) for name, other in product(FEW, FEW)]),
    ("__ldg __ldca __ldcg __ldcs __ldlu __ldcv", [(f"{name}*",) for name in POINTED]),
    ("__stwb __stcg __stcs __stwt", [(f"{name}*", name) for name in POINTED]),
    ("abs hexp h2exp __hneg __hisnan __low2float __half2float", [(name,) for name in SCALARS]),
    ("min max __hadd __hadd2 __hmul __hmax __hgt __hgt2_mask", list(product(SCALARS, SCALARS))),
    ("+ < +=", list(product(FEW, FEW))),
    ("__hfma __hfma2", list(product(FEW, FEW, FEW))),
    ("exp rsqrt normcdf lrint llround", [(name,) for name in (*REALS, "__half")]),
    ("isnan isinf isfinite signbit", [(name,) for name in HALVES]),
    ("pow fmax fmod copysign", list(product(REALS, REALS))),
    ("pow ldexp", [(name, "int") for name in REALS]),
    ("frexp modf", list(product(REALS, ("int*", "float*", "double*")))),
    ("sincos", [(name, f"{name}*", f"{name}*") for name in REALS]),
]
RESULTS = ["no such call", "another type", "void", *TYPES]

PRELUDE = """
#include <cuda_bf16.h>
enum Colour { RED };
struct Pair { int first, second; };
struct alignas(16) Wide { long long first, second; };
template <class T> T& value();
template <class T> constexpr char code = 1;
template <class T> constexpr char code<T&> = code<T>;
"""
MARK = "results:"


def probing_source(calls):
    """A file whose table holds, for each call, the place of its type in RESULTS."""
    lines = [PRELUDE]
    lines += [f"template <> constexpr char code<{name}> = {at};" for at, name in enumerate(RESULTS) if at > 1]
    numbers = {name: number for number, name in enumerate(dict.fromkeys(name for name, _ in calls))}
    for name, number in numbers.items():
        if name.isidentifier():
            types, call = "class... A", f"{name}(value<A>()...)"
        else:
            types, call = "class A, class B", f"value<A>() {name} value<B>()"
        lines += [
            f"template <{types}> constexpr auto probe{number}(int) -> decltype({call}, char())"
            f" {{ return code<decltype({call})>; }}",
            f"template <{types}> constexpr char probe{number}(long) {{ return 0; }}",
        ]
    entries = [*map(repr, MARK), *(f"probe{numbers[name]}<{', '.join(types)}>(0)" for name, types in calls)]
    lines += ["__device__ char table[] = {", ",\n".join(entries), "};"]
    return "\n".join([*lines, 'extern "C" __global__ void keep(char** out) { *out = table; }'])


def test_the_cpu_has_the_overloads_of_the_gpu(nvrtc, source_of):
    calls = [(name, types) for names, lists in CALLS for name in names.split() for types in lists]
    source = source_of(probing_source(calls))
    source.compile("keep", device="cpu")
    instance = Instance.of(Program.read(source.path), "keep", {})
    on_gpu, on_cpu = (
        dict(zip(calls, (RESULTS[code] for code in binary.partition(MARK.encode())[2]), strict=False))
        for binary in (nvrtc.compile_cubin(instance, "sm_90").image, host_compiler.load_kernel(instance)[1])
    )
    assert on_gpu["__reduce_add_sync", ("unsigned", "bool")] == "int"
    assert on_gpu["atomicMax", ("float*", "float")] == "no such call"
    assert [(call, on_gpu[call], on_cpu[call]) for call in calls if on_gpu[call] != on_cpu[call]] == []
