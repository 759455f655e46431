"""What a run record says in its `arguments` and `extra`."""

from collections.abc import Sequence

from kernsweep.harness.model.records import RunRecord


def is_dry_run(run: RunRecord) -> bool:
    return any(word.lower().replace("_", "-") == "--dry-run" for word in run.arguments)


def is_function(run: RunRecord) -> bool:
    """Whether its op was made from a plain function."""
    return bool(run.extra.get("bound"))


def is_optional(run: RunRecord) -> bool:
    return (run.extra.get("matrix") or {}).get("optional") is True


def expected_cells(run: RunRecord) -> Sequence[str]:
    """The cells that the same night should have."""
    return (run.extra.get("matrix") or {}).get("cells") or ()


def digest_of(run: RunRecord, key: str) -> str | None:
    """Of the kernel's `sources`, its `built` files or the `known` failures."""
    return (run.extra.get("digests") or {}).get(key)
