from dataclasses import replace
from pathlib import Path

import pytest

import kernsweep as ks
from kernsweep.harness.auditing.pairs import Pairs
from kernsweep.harness.model.settings import Selection
from kernsweep.harness.space.dataset import load_dataset
from kernsweep.harness.space.selecting import select
from kernsweep.harness.space.space import Space
from kernsweep.ops.attention import OP
from kernsweep.ops.attention.features import FEATURES

EXAMPLE = Path(__file__).parents[3] / "examples" / "attention_triton.py"
gpu = pytest.mark.gpu

NAMES_ONLY_SINKS = """
import kernsweep as ks
from kernsweep.ops.attention.kernels.flash import Flash

@ks.kernel("attention.forward")
def forward(config, q, k, v, sinks, y, lse):
    Flash(config).forward(q, k, v, None, sinks, None, None, None, None, y, lse)
    lse *= 1.4426950408889634
"""


def test_every_pair_is_met_without_bias_sinks_or_packing():
    plain = {"packing": "dense", "bias": "none", "sinks": False}
    features = replace(FEATURES, choices={**FEATURES.choices, **{name: [one] for name, one in plain.items()}})
    cases = select(Space(load_dataset("attention-edges"), Selection(all=True)))
    met, unmet, _ = Pairs(OP, features, {}).unmet(
        one for one in cases if plain.items() <= vars(one.config).items()
    )
    assert met > 1000
    assert not unmet


def test_an_unnamed_tensor_is_a_skip_and_a_base_is_explained(cli, tmp_path):
    (tmp_path / "kernel.py").write_text(NAMES_ONLY_SINKS)
    flags = "--sinks", "true", "--bias", "none,alibi", "--impl", tmp_path / "kernel.py", "--jobs", 1
    plain, biased = cli("run", "attention", "--q-len", 5, *flags, records=True).cases
    assert (plain["status"], plain["explained_by"]) == ("failed", {"lse_base": 2})
    assert (biased["status"], biased["reason"]) == ("skipped", "forward does not name bias")


@pytest.mark.parametrize(
    ("impl", "library"),
    [
        ("torch-flash", "torch"),
        ("flex-attention", "torch"),
        ("jax", "jax"),
        *(pytest.param(name, "torch", marks=gpu) for name in ("torch-efficient", "torch-cudnn")),
        pytest.param(EXAMPLE, "triton", marks=gpu),
    ],
    ids=str,
)
def test_a_library_passes_a_causal_case_with_grouped_heads(impl, library):
    pytest.importorskip(library)
    pins = {"heads": 4, "kv_heads": 2 if impl != "torch-efficient" else 4, "q_len": 70, "causal": "top_left"}
    ks.assert_passes("attention", impl=str(impl), **pins)
