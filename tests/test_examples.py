from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parent.parent / "examples"
SMALL_CASES = 2500
gpu = pytest.mark.gpu


@pytest.mark.parametrize(
    ("example", "library", "device", "steps"),
    [
        ("pool_numpy.py", "numpy", "cpu", {"forward"}),
        ("pool_torch.py", "torch", "cpu", {"forward", "backward"}),
        ("pool_cuda.py", "numpy", "cpu", {"forward"}),
        pytest.param("pool_torch.py", "torch", "cuda", {"forward", "backward"}, marks=gpu),
        pytest.param("pool_cuda.py", "cupy", "cuda", {"forward"}, marks=gpu),
        pytest.param("pool_triton.py", "triton", "cuda", {"forward"}, marks=gpu),
    ],
)
def test_an_example_passes_the_edges(cli, example, library, device, steps):
    pytest.importorskip(library)
    flags = "--impl", EXAMPLES / example, "--device", device, "--sample", 300, "--jobs", 1
    result = cli("run", "pooling-edges", "--all", "-e", SMALL_CASES, *flags, records=True)
    assert result.status == 0, result.out + result.err
    passed = [case for case in result.cases if case["status"] == "passed"]
    assert len(passed) >= 5
    assert {check["step"] for case in passed for check in case["checks"]} == steps


def test_an_example_fails_once_it_is_broken(cli, tmp_path):
    broken = tmp_path / "broken.py"
    broken.write_text((EXAMPLES / "pool_numpy.py").read_text().replace("-np.inf", "0"))
    result = cli("run", "pooling", "--pad", 1, "--impl", broken, records=True)
    assert (result.status, result.cases[0]["status"]) == (1, "failed")


@pytest.mark.parametrize("example", sorted(EXAMPLES.glob("pool_*")), ids=lambda path: path.name)
def test_an_example_fits_on_a_screen(example):
    assert len(example.read_text().splitlines()) <= 45
