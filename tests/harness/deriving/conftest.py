import pytest

torch = pytest.importorskip("torch")

from kernsweep.harness.deriving import engine  # noqa: E402
from kernsweep.harness.deriving.estimate import type_name  # noqa: E402
from kernsweep.harness.deriving.problem import Key, Operand, Precision, Problem  # noqa: E402


class Trial:
    """A function on some tensors, which are named by their positions. The first sets the case's type."""

    def __init__(self, function, *tensors, backward=False, library="torch", **precision):
        self.tensors, self.seeds = tensors, {}
        if backward:
            outputs = _as_tuple(function(*(x.clone() for x in tensors)) if library == "torch" else tensors[0])
            random = torch.Generator().manual_seed(1)
            self.seeds = {
                place: torch.randn(y.shape, generator=random).to(y.dtype)
                for place, y in enumerate(outputs)
                if y.is_floating_point()
            }
        operands = {str(place): Operand(x, type_name(x.dtype)) for place, x in enumerate(tensors)}
        precision = Precision(type_name(tensors[0].dtype), **precision)
        self.problem = Problem(function, operands, precision, self.seeds or None, library)
        self.derived = engine.derive(self.problem)
        self.output = self.derived.get(Key("output", 0))

    def gradient(self, place):
        return self.derived[Key("gradient", str(place))]

    def objection(self, kernel):
        """Why the kernel is wrong, or None."""
        given = [x.clone().requires_grad_(bool(self.seeds) and x.is_floating_point()) for x in self.tensors]
        outputs = _as_tuple(kernel(*given))
        got = {Key("output", place): y.detach() for place, y in enumerate(outputs)}
        if self.seeds:
            sources = {str(place): x for place, x in enumerate(given) if x.requires_grad}
            found = torch.autograd.grad(
                [outputs[place] for place in self.seeds],
                list(sources.values()),
                list(self.seeds.values()),
                materialize_grads=True,
            )
            got |= {Key("gradient", name): one for name, one in zip(sources, found, strict=True)}
        wrong = engine.failing(engine.review(self.problem, self.derived, got), got)
        return (engine.explain(self.problem, self.derived, got) or "an element differs") if wrong else None

    def passes(self, *outputs):
        return self.objection(lambda *_: outputs) is None


def _as_tuple(returned):
    return tuple(returned) if isinstance(returned, tuple | list) else (returned,)


@pytest.fixture
def trial():
    torch.manual_seed(0)
    return Trial
