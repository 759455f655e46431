"""The files that a sweep's workers have read, as its records name them and as `--resume` checks them."""

import os
from collections.abc import Iterable, Mapping

from kernsweep.harness.base.opened_files import ABSENT, PACKAGE, WRITTEN, digest_of_file, digests_of_packages
from kernsweep.harness.implementations.finding import Target


def packages_now(names: Iterable[str]) -> dict[str, str]:
    """The digests of those names that are packages. It reads every installed package's list of files."""
    return digests_of_packages(name.removeprefix(PACKAGE) for name in names if name.startswith(PACKAGE))


class ReadFiles:
    def __init__(self, by_workers: Mapping[str, str], target: Target | None) -> None:
        """`by_workers` grows as the sweep goes on."""
        self._by_workers, self._told = by_workers, dict[str, str]()
        # Paths start from the kernel's own folder, so that a copy of it is checked and not the original.
        self._folder = os.path.abspath(os.path.dirname(target.location) if target and target.is_file else "")

    def news(self) -> dict[str, str]:
        if self._told == self._by_workers:
            return {}
        news = sorted(self._by_workers.items() - self._told.items())
        self._told.update(news)
        return {
            name if name.startswith(PACKAGE) else os.path.relpath(name, self._folder): digest
            for name, digest in news
        }

    def first_changed(self, earlier: Mapping[str, str], packages: Mapping[str, str]) -> str | None:
        """A file that the kernel writes itself, as an autotuner does, may change."""
        for name, digest in earlier.items():
            path = os.path.normpath(os.path.join(self._folder, name))
            if name.startswith(PACKAGE):
                if packages.get(name, ABSENT) != digest:
                    return f"the package {name.removeprefix(PACKAGE)}"
            elif digest not in (WRITTEN, digest_of_file(path)):
                return path
        return None
