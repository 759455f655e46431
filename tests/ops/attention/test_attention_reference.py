import itertools
import math
from unittest import mock

import numpy as np
import pytest

from kernsweep.harness.data import tiles
from kernsweep.harness.data.inputs import sources_of
from kernsweep.harness.data.sources import TileArrays
from kernsweep.harness.model.case import make_case
from kernsweep.harness.opkit import allowed_error
from kernsweep.harness.verdict.on_gpu import OnGpu
from kernsweep.ops.attention import OP, expected

DEFAULTS = {"accumulate": "float32", "flush_subnormals": False}
DEFAULTS |= {one.name: one.choices[0] for one in OP.conventions}
CASES = [
    {"batch": 2, "heads": 6, "kv_heads": 2, "q_len": 9, "kv_len": 13, "v_dim": 3, "causal": "top_left"},
    {
        "batch": 2,
        "heads": 2,
        "q_len": 13,
        "kv_len": 9,
        "causal": "bottom_right",
        "bias": "dense",
        "softcap": 2.0,
    },
    {
        "heads": 4,
        "kv_heads": 2,
        "q_len": 150,
        "kv_len": 170,
        "window_left": 3,
        "window_right": 2,
        "sinks": True,
    },
    {"batch": 9, "heads": 4, "kv_heads": 2, "q_len": 7, "kv_len": 11, "packing": "varlen", "bias": "alibi"},
    {"batch": 3, "q_len": 40, "packing": "varlen", "causal": "bottom_right", "window_left": 5, "scale": -0.5},
    {
        "batch": 9,
        "heads": 2,
        "q_len": 3,
        "kv_len": 23,
        "packing": "paged",
        "page_size": 5,
        "causal": "bottom_right",
    },
]


def made(values, fill="signed"):
    config = make_case(OP, {"head_dim": 4, **values}).config
    return config, sources_of(OP.fills(config)[fill], OP.tensors(config), "a test", {})


def answers(config, sources, tile=tiles.WHOLE, steps=None):
    found = {}
    for step in steps or OP.steps_for(config):
        found |= OP.reference(step, config, TileArrays(sources, tile), DEFAULTS)
    return found


def one_head(config, given, sequence, head):
    """Where its queries and keys lie."""
    key_head = head // (config.heads // config.kv_heads)
    if config.packing == "varlen":
        q, k = (slice(*given[f"cu_seqlens_{side}"][sequence : sequence + 2].long().tolist()) for side in "qk")
        return (q, head), (k, key_head), (head, q)
    if config.packing == "dense":
        return (sequence, head), (sequence, key_head), (sequence, head)
    places = np.arange(int(given["seqlens_k"][sequence]))
    pages = given["page_table"][sequence].long()[places // config.page_size]
    return (sequence, head), (pages, key_head, places % config.page_size), (sequence, head)


def by_the_definition(config, sources):
    torch = pytest.importorskip("torch")
    given = {name: torch.tensor(source.read(None)) for name, source in sources.items()}
    q, k, v = (given[name].requires_grad_() for name in "qkv")
    y, lse = (torch.zeros(OP.tensors(config)[name].shape).double() for name in ("y", "lse"))
    for sequence, head in itertools.product(range(config.batch), range(config.heads)):
        rows, keys, of_lse = one_head(config, given, sequence, head)
        scores = q[rows] @ k[keys].T * config.scale
        i, j = torch.arange(len(scores))[:, None], torch.arange(scores.shape[1])
        i = i if config.causal == "top_left" else i + len(j) - len(i)
        scores = config.softcap * torch.tanh(scores / config.softcap) if config.softcap else scores
        if config.bias != "none":
            scores = scores + (
                given["bias"][rows] if config.bias == "dense" else -given["bias"][head] * abs(i - j)
            )
        hidden = (j > i) & (config.causal != "none")
        hidden |= (config.window_left >= 0) & (j < i - config.window_left)
        hidden |= (config.window_right >= 0) & (j > i + config.window_right)
        weights = scores.masked_fill(hidden, -math.inf).exp()
        total = weights.sum(1) + (given["sinks"][head].exp() if config.sinks else 0)
        y[rows], lse[of_lse] = weights / total.clamp(min=1e-100)[:, None] @ v[keys], total.log()
    found = {"y": y, "lse": lse}
    if "dy" in given:
        found |= zip(("dq", "dk", "dv"), torch.autograd.grad(y, (q, k, v), given["dy"]), strict=True)
    return {name: one.detach().numpy() for name, one in found.items()}


@pytest.mark.parametrize("values", CASES, ids=str)
@pytest.mark.parametrize("scores_at_once", [2**15, 50])
def test_the_reference_follows_the_definition(values, scores_at_once):
    config, sources = made(values, "masked" if values.get("bias") == "dense" else "signed")
    with mock.patch.multiple(expected, _SCORES_ON_CPU=scores_at_once, _FEWEST_ROWS=2):
        found = answers(config, sources)
    for name, right in by_the_definition(config, sources).items():
        np.testing.assert_allclose(found[name].value, right, rtol=1e-10, atol=1e-12, err_msg=name)
        assert np.isfinite(found[name].bound).all()


@pytest.mark.parametrize("values", CASES, ids=str)
@pytest.mark.parametrize(("count", "fill"), [(3, "signed"), (40, "sparse")])
def test_no_value_or_bound_depends_on_tiles_or_blocks(values, count, fill):
    config, sources = made(values, fill)
    whole = answers(config, sources)
    for step in OP.steps_for(config):
        for tile in tiles.split(OP, config, step, OP.tensors(config), None, count):
            with mock.patch.multiple(expected, _SCORES_ON_CPU=200, _FEWEST_ROWS=2):
                parts = answers(config, sources, tile, [step])
            for name, part in parts.items():
                np.testing.assert_allclose(part.value, whole[name].value[tile[name]], rtol=1e-10, atol=1e-12)
                np.testing.assert_allclose(part.bound, whole[name].bound[tile[name]], rtol=1e-6, atol=1e-20)


@pytest.mark.parametrize(
    "values", [one for one in CASES if "bias" not in one and "sinks" not in one], ids=str
)
def test_operations_are_counted_for_the_scores_that_are_seen(values):
    config, sources = made(values, "uniform")
    seen = round(np.exp(answers(config, sources)["lse"].value).sum())
    assert OP.flops(config, OP.steps[0]) == 2 * seen * (config.head_dim + config.v_dim)


@pytest.mark.parametrize("dtype", ["float16", "bfloat16", "float32"])
def test_any_one_key_of_32768_shows(dtype):
    config, sources = made({"q_len": 1, "kv_len": 32768, "head_dim": 64, "dtype": dtype}, "uniform")
    y, v = answers(config, sources, steps=OP.steps[:1])["y"], sources["v"].read(None)[0, 0]
    without_each = (v.sum(0) - v) / (len(v) - 1)
    assert (abs(without_each - y.value[0, 0]) > 2 * allowed_error(y, dtype)[0, 0]).any(1).all()


def test_pages_are_shuffled_and_all_else_is_nan():
    config, sources = made(CASES[-1])
    lengths, table = (sources[name].fetch(None) for name in ("seqlens_k", "page_table"))
    assert 0 in lengths
    assert (np.diff(table[lengths.argmax()]) < 0).any()
    for name in "kv":
        assert np.isfinite(sources[name].read(None)).sum() == lengths.sum() * config.kv_heads * 4


@pytest.mark.parametrize(
    ("values", "step"),
    [
        ({**CASES[3], "softcap": 2.0, "sinks": True, "causal": "bottom_right"}, 1),
        (CASES[-1], 0),
        *(pytest.param(one, step, marks=pytest.mark.gpu) for one in CASES[:-1] for step in (0, 1)),
    ],
    ids=str,
)
def test_the_gpus_judge_has_the_same_values_and_bounds(gpu, values, step):
    (config, sources), step = made(values), OP.steps[step]
    tile = tiles.split(OP, config, step, OP.tensors(config), None, 2)[-1]
    inputs = TileArrays({name: OnGpu(gpu, one, None) for name, one in sources.items()}, tile, 2**20)
    on_gpu = OP.reference(step, config, inputs, DEFAULTS)
    for name, right in answers(config, sources, tile, [step]).items():
        assert not isinstance(on_gpu[name].value, np.ndarray)
        np.testing.assert_allclose(np.asarray(on_gpu[name].value), right.value, rtol=1e-10, atol=1e-12)
        np.testing.assert_allclose(np.asarray(on_gpu[name].bound), right.bound, rtol=1e-6, atol=1e-20)


def test_scores_that_overflow_free_the_masked_keys_too():
    config, sources = made({"q_len": 1, "kv_len": 90, "window_left": 70}, "huge")
    for scores, is_free in (("float32", False), ("input", True)):
        dk = OP.reference(OP.steps[1], config, TileArrays(sources, {}), {**DEFAULTS, "scores": scores})["dk"]
        assert (np.isinf(dk.bound) == is_free).all()
