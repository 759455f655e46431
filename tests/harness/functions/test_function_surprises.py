"""References whose results depend on their data, or on something that a kernel can reach."""

import pytest

import kernsweep as ks

SOURCE = """
import numpy as np, torch, kernsweep as ks

@ks.reference({"g": "n"})
def clip(g):
    if (peak := g.abs().max()) > 10:
        g.mul_(10 / peak)
    return peak

def clip_forgetting(g): return g.abs().max()

@ks.reference({"g": "n"})
def clip_in_numpy(g):
    np.clip(g, -5, 5, out=g)

def clip_nothing(g): np.abs(g)

@ks.reference({"g": "n"})
def lift(g):
    if g.max() < -100:
        g.add_(1)
    return g * 2

@ks.reference(
    {"x": "n", "a": "1", "b": "1", "c": "1", "to": ks.Input("n", dtype="int64", high=3)}, backward=True
)
def routed(x, a, b, c, to):
    return torch.stack([one * (a, b, c)[at][0] for one, at in zip(x, to.tolist())])

def routed_forgetting(x, a, b, c, to): return routed(x, a, b, c.detach(), to)

@ks.reference({"x": "n", "w": "1"}, backward=True)
def by_size(x, w):
    return x * w if len(x) > 99 else x * 2

def by_size_forgetting(x, w): return by_size(x, w.detach())

TABLES, COUNT = {"scale": torch.linspace(1, 2, 8)}, np.zeros(1)

@ks.reference({"x": "8"}, dtype="float32")
def scaled(x):
    COUNT[0] += 1
    return x * TABLES["scale"]

def scaled_spoiling(x): return x * TABLES["scale"].clamp_(max=1.5)

@ks.reference({"logits": "n", "y": "n width"})
def mixed(logits, y):
    return logits.softmax(0) @ y

def mixed_overflowing(logits, y): return logits.exp() / logits.exp().sum() @ y

@ks.reference({"x": "n"})
def named(x):
    return {"x": x * 2, "x2": x * 3, "aux": -x}

def named_in_order(x): return x * 2, x * 3, -x
def named_otherwise(x): return {"aux": -x, "x": x * 2, "x2": x * 3}
"""


@pytest.fixture
def file(tmp_path):
    (tmp_path / "surprises.py").write_text(SOURCE)
    return tmp_path / "surprises.py"


@pytest.mark.parametrize(
    ("reference", "wrong", "case", "fill", "tensor"),
    [
        ("clip", "clip_forgetting", "", "large", "g"),
        ("clip_in_numpy", "clip_nothing", "", "large", "g"),
        ("routed", "routed_forgetting", "n=9", "ties", "grad_c"),
        ("by_size", "by_size_forgetting", "n=100", "signed", "grad_w"),
    ],
)
def test_what_only_some_data_or_sizes_give_is_judged(judged, file, reference, wrong, case, fill, tensor):
    assert judged(reference, "reference", case, file=file, fills=(fill, "tiny")).status == "passed"
    record = judged(reference, wrong, case, file=file, fills=(fill,))
    assert [check["tensor"] for check in record.checks if not check["passed"]] == [tensor]
    assert not any("filled in place" in note for note in record.notes)


def test_a_write_that_no_probe_saw_stops_the_run(judged, file):
    with pytest.raises(ks.UsageError, match="writes to g only for some data"):
        judged("lift", "reference", file=file, fills=("negative",))


def test_a_kernel_may_not_change_what_the_reference_reads(judged, file):
    assert judged("scaled", "reference", file=file, fills=("signed",)).status == "passed"
    with pytest.raises(ks.UsageError, match=r"TABLES\['scale'\], which the reference reads, has changed"):
        judged("scaled", "scaled_spoiling", file=file)


def test_an_input_with_few_dimensions_gets_large_values_too(judged, file):
    record = judged("mixed", "mixed_overflowing", "n=33", file=file)
    assert (record.status, record.fill) == ("failed", "large_weights")


@pytest.mark.parametrize("kernel", ["named_in_order", "named_otherwise"])
def test_results_are_matched_by_name_or_else_in_the_order_written(judged, file, kernel):
    assert judged("named", kernel, file=file, fills=("signed",)).status == "passed"
