"""`overwrites`, and the layout in which a later step gets what an earlier one returned."""

import textwrap
from pathlib import Path

import pytest

TESTS = Path(__file__).parents[2]
EMULATION = f"import sys\nsys.path.append({str(TESTS)!r})\nimport gpu_on_host\ngpu_on_host.install()\n"
IN_PLACE = """
    @ks.kernel("softmax.forward", overwrites=["x"])
    def forward(x):
        x[...] = softmax(x)
        return x

    @ks.kernel("softmax.backward", overwrites=%s)
    def backward(x, y, dy):
        assert np.allclose(softmax(x), y, atol=1e-3)
        dy[...] = gradient(y, dy)
        %s
        return dy
"""
STRAY = "np.lib.stride_tricks.as_strided(dy[-1], (dy.shape[1] + 1,))[-1] = 0"


def test_outputs_may_be_returned_in_the_inputs_memory_on_every_call(softmax):
    result = softmax(IN_PLACE % (["dy"], ""), "run small.yaml --all --repeat 2 --time --time-iter 2")
    assert result.summary["counts"] == {"passed": 12}


@pytest.mark.parametrize(
    ("declared", "fault", "kind", "explained_by"),
    [
        ([], "", "input_changed", {"overwrites": ["dy"]}),
        (["dy"], "y[0, 0] = 2", "input_changed", {"overwrites": ["dy", "y"]}),
        ([], "dy[0, 0] += 1", "input_changed", None),
        (["dy"], "dy[0, 0] += 1", "value", None),
        (["dy"], STRAY, "stray_write", None),
    ],
)
def test_it_excuses_nothing_else(softmax, declared, fault, kind, explained_by):
    (case,) = softmax(IN_PLACE % (declared, fault), "run small.yaml --index 1").cases
    assert (case["status"], case["kind"], case["explained_by"]) == ("failed", kind, explained_by)


def test_backward_may_destroy_an_input_that_forward_kept(softmax):
    result = softmax(
        """
        kept = []

        @ks.kernel("softmax.forward")
        def forward(x):
            kept[:] = [x]
            return softmax(x)

        @ks.kernel("softmax.backward", overwrites="x")
        def backward(dy):
            kept[0][...] = gradient(softmax(kept[0]), dy)
            return kept[0]
        """,
        "run small.yaml --index 3 --repeat 2 --time --time-iter 3",
    )
    assert (result.status, list(result.cases[0]["time_ms"])) == (0, ["forward", "backward"])


@pytest.mark.parametrize("where", ["emulated", pytest.param("real", marks=pytest.mark.gpu)])
@pytest.mark.parametrize(("fault", "status"), [("", "passed"), ("dx[...] = 0", "failed")])
def test_on_the_gpu_the_judge_reads_the_inputs_as_they_were(softmax, where, fault, status):
    source = f"""
        @ks.kernel("activation.forward", arrays="cuda", overwrites="x")
        def forward(x):
            x[...] = x * (x > 0)
            return x

        @ks.kernel("activation.backward", arrays="cuda", overwrites="dy")
        def backward(x, y, dy, dx):
            assert (y == x * (x > 0)).all() and (x < 0).any()
            dx[...], dy[...] = dy * (x > 0), 0
            {fault}
    """
    source = EMULATION * (where == "emulated") + textwrap.dedent(source)
    (case,) = softmax(source, "run activation --input 30x41 --layout padded --judge gpu --repeat 2").cases
    assert (case["status"], case["judged_on"]) == (status, "gpu")


@pytest.mark.parametrize(("returned", "strides"), [("softmax(x)", (5, 1)), ("softmax(x).copy('F')", (1, 3))])
@pytest.mark.parametrize("layout", ["padded", "offset"])
def test_backward_gets_y_as_forward_returned_it(softmax, returned, strides, layout):
    source = f"""
        @ks.kernel("softmax.forward")
        def forward(x):
            return {returned}

        @ks.kernel("softmax.backward")
        def backward(y, dy):
            assert tuple(stride // 4 for stride in y.strides) == {strides} and y.ctypes.data % 16 == 0
            return gradient(y, dy)
    """
    assert softmax(source, f"run small.yaml --layout {layout}").summary["counts"] == {"passed": 1}
