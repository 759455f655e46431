"""Which pending jobs share a kernel, and in what order. Each kernel costs a pass over the tensors."""

from collections.abc import Iterable, Iterator

from kernsweep.harness.fusion.nodes import Job, Node, Storage

# Each reduction of a kernel takes a share of its registers and its shared memory.
_MOST_JOBS = 16
_NONE: frozenset[Storage] = frozenset()


def in_groups(nodes: Iterable[Node]) -> Iterator[list[Job]]:
    """All that `nodes` wait for. Each group must be run before the next is asked for."""
    graph = _Waits()
    for node in nodes:
        graph.of(node)
    waiting, heights = graph.jobs, dict.fromkeys(graph.jobs, 0)
    for storage, (_, waits) in reversed(waiting.items()):
        for earlier in waits:
            heights[earlier] = max(heights[earlier], heights[storage] + 1)
    while waiting:
        ready = [(one, job) for one, (job, waits) in waiting.items() if waiting.keys().isdisjoint(waits)]
        # The longest chain goes first, which lets the others wait for company.
        _, lead = max(ready, key=lambda pair: (pair[1].dims is None, heights[pair[0]]))
        alike = [
            pair for pair in ready if (pair[1].value.shape, pair[1].dims) == (lead.value.shape, lead.dims)
        ]
        for storage, job in alike[:_MOST_JOBS]:
            job.target.storage = storage
        yield [job for _, job in alike[:_MOST_JOBS]]
        for storage, _ in alike[:_MOST_JOBS]:
            storage.job = None
            del waiting[storage]


class _Waits:
    def __init__(self) -> None:
        self.jobs: dict[Storage, tuple[Job, frozenset[Storage]]] = {}
        """Each after all that it waits for."""
        self._seen: dict[Node, frozenset[Storage]] = {}

    def of(self, node: Node) -> frozenset[Storage]:
        """The storages that it reads and that have yet to be filled."""
        if not node.form:
            storage = node.storage
            if storage.job is None:
                return _NONE
            if storage not in self.jobs:
                self.jobs[storage] = storage.job, self.of(storage.job.value)
            self._seen[node] = only = frozenset((storage,))
            return only
        waits = self._seen.get(node)
        if waits is None:
            waits = _NONE
            for operand in node.operands:
                if isinstance(operand, Node):
                    own = self._seen.get(operand) or self.of(operand)
                    waits = own if waits <= own else waits | own
            self._seen[node] = waits
        return waits
