import numpy as np
import pytest

from kernsweep.harness.data.sources import Stored

RIGHT = '@ks.kernel("pooling.forward")\ndef forward(config, x):\n    y, indices = right(config, x)\n    '
TWO_TILES = "input=4x16x100x100 window=2 stride=2"
CACHED = {"fills": ("signed",), "cache": "always"}


def test_other_layouts_and_index_types_share_a_reference(run_kernel):
    cases = TWO_TILES, f"{TWO_TILES} index_type=uint64 layout=channels_last"
    first, second = run_kernel(None, *cases, impl="numpy", **CACHED)
    assert (first.cache_hits, second.cache_hits, second.status) == (0, 2, "passed")


@pytest.mark.parametrize("fault", ["y[3, 15, 49, 49] += 1", "indices[3, 15, 49, 49] ^= 1"])
def test_a_failure_is_never_judged_by_the_cache_alone(run_kernel, fault):
    assert run_kernel(RIGHT + "return y, indices", TWO_TILES, **CACHED).status == "passed"
    record = run_kernel(f"{RIGHT}{fault}; return y, indices", TWO_TILES, **CACHED)
    assert (record.status, record.cache_hits) == ("failed", 0)


def test_integers_hash_by_value_alone():
    def fingerprint(values, dtype):
        return Stored.of(np.array(values, dtype)).fingerprint(None)

    assert fingerprint([3, 300], "u2") == fingerprint([3, 300], "i8")
    assert fingerprint([-1], "i8") != fingerprint([2**64 - 1], "u8")
    assert fingerprint([-1], "i1") != fingerprint([255], "u1")
