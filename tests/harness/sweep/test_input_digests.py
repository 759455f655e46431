import pytest

from kernsweep.harness.implementations.finding import find_target
from kernsweep.harness.implementations.kernel_files import implementation_files
from kernsweep.harness.model.registry import find_op
from kernsweep.harness.sweep.identity import input_digests

FILES = {
    "__init__.py": "from their_kernels import pool",
    "pool.py": "from their_kernels.parts import helper\nSOURCE, LIBRARY = 'pool.cu', 'pool.so'",
    "parts/helper.py": "raise RuntimeError('nothing is imported')",
    "pool.cu": "",
    "pool.so": "",
}


@pytest.mark.parametrize("impl", ["their_kernels", "their_kernels.pool:forward"])
@pytest.mark.parametrize("installed", [False, True])
def test_an_edit_anywhere_in_a_package_s_kernel_changes_a_digest(tmp_path, monkeypatch, impl, installed):
    (monkeypatch.syspath_prepend if installed else monkeypatch.chdir)(tmp_path)
    package = tmp_path / "their_kernels"
    (package / "parts").mkdir(parents=True)
    for name, text in FILES.items():
        (package / name).write_text(text)
    target = find_target(find_op("pooling"), impl)
    for name, text in FILES.items():
        before = input_digests(target, [])
        (package / name).write_text(text + "\n")
        changed = [key for key, digest in input_digests(target, []).items() if digest != before[key]]
        assert changed == ["built" if name.endswith(".so") else "sources"], name


def test_a_built_in_implementation_has_its_cuda_source_and_not_the_harness():
    files = implementation_files(find_target(find_op("pooling"), "cuda"))
    assert any(file.suffix == ".cu" for file in files)
    assert not any("harness" in file.parts for file in files)
