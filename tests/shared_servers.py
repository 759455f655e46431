"""Fork servers that outlive a test. Starting one takes seconds, which is most of what a small run costs."""

import os
import sys

from kernsweep.harness.workers.fork_client import ForkClient

USERS = (
    "api.grades",
    "auditing.audit",
    "cli.grade_command",
    "cli.list_command",
    "cli.run_command",
    "matrix.running",
    "searching.trials",
    "workers.runner",
)
_OF_EACH_TEST = ("PYTEST_CURRENT_TEST", "KERNSWEEP_CACHE")
_MOST_KEPT = 8

_servers = {}


class SharedForkClient:
    """Each worker comes from a server that has the modules, the environment and the path of a new one."""

    def __init__(self, preload=()):
        self.preload, self._path = list(preload), tuple(sys.path)

    def __enter__(self):
        return self

    def close(self, *_):
        pass

    __exit__ = close

    def spawn(self, preload, environment, wrapper):
        own = {name: os.environ[name] for name in _OF_EACH_TEST if name in os.environ}
        modules = (*preload, *self.preload)
        key = frozenset(modules), frozenset(os.environ.items() - own.items()), self._path
        _servers[key] = server = _servers.pop(key, None) or ForkClient()
        close_all_but(_MOST_KEPT)
        return server.spawn(modules, own | dict(environment), wrapper)


def close_all_but(count):
    while len(_servers) > count:
        _servers.pop(next(iter(_servers))).close()
