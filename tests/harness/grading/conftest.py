import pytest

pytest.importorskip("torch")


@pytest.fixture(autouse=True, scope="session")
def own_folder_for_seats(tmp_path_factory):
    """A timed test would otherwise wait for the graders of the other test processes."""
    from kernsweep.harness.grading import machine

    with pytest.MonkeyPatch.context() as patch:
        folder = tmp_path_factory.mktemp("seats")
        patch.setattr(machine, "user_folder", lambda: folder)
        yield


@pytest.fixture(params=["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
def device(request):
    return request.param


@pytest.fixture
def write(tmp_path):
    def written(name, source):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(source)
        return tmp_path / name

    return written


@pytest.fixture
def graded(cli, write, device):
    def run(task, solution, *flags):
        paths = write("task.py", task), write("solution.py", solution)
        return cli("grade", *paths, "--device", device, *flags, records=True)

    return run
