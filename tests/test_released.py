"""What was released still works. The sample is `python tests/released_surface.py`, run on that release."""

import json
from pathlib import Path

import pytest
import released_surface as surface

import kernsweep
from kernsweep.harness import opkit

RELEASED = json.loads((Path(__file__).parent / "samples" / "released-surface.json").read_text())


@pytest.mark.parametrize(("title", "module"), [("kernsweep", kernsweep), ("opkit", opkit)])
def test_names_keep_their_parameters_and_members(title, module):
    now = surface.names(module)
    for name, (parameters, members) in RELEASED[title].items():
        is_by_keyword = name.endswith("Record") or name == "kernel"
        kept = [one for one in now[name][0] if one in parameters] if is_by_keyword else now[name][0]
        assert kept[: len(parameters)] == parameters, name
        assert set(members) <= set(now[name][1]), name


@pytest.mark.parametrize("command", RELEASED["flags"])
def test_commands_keep_their_flags(command):
    assert set(RELEASED["flags"][command]) <= set(surface.flags(command))


@pytest.mark.parametrize("chosen", RELEASED["datasets"])
def test_shipped_cases_keep_their_indices_and_ids(chosen):
    count, digest = RELEASED["datasets"][chosen]
    assert surface.ids_digest(*json.loads(chosen), count) == [count, digest]
