"""The fork server: imports the heavy libraries once, then forks a worker on each request.

It runs no op and no kernel: either may start CUDA or threads, and neither survives a fork.
"""

import contextlib
import gc
import importlib
import json
import os
import select
import signal
import socket
import struct
import sys
from typing import Any, NoReturn

from kernsweep.harness.base import opened_files
from kernsweep.harness.base.processes import end_with_parent

NUMBER = struct.Struct("q")


def main(descriptor: int) -> None:
    control = socket.socket(fileno=descriptor)
    gc.disable()
    opened_files.watch()
    _import("kernsweep.harness.workers.worker")
    woken, waker = socket.socketpair()
    waker.setblocking(False)
    signal.set_wakeup_fd(waker.fileno())
    signal.signal(signal.SIGCHLD, lambda *_: None)
    children: dict[int, int] = {}
    try:
        while True:
            readable = select.select([control, woken], [], [])[0]
            if woken in readable:
                woken.recv(4096)
                _report_exits(children)
            if control in readable:
                size, descriptors, _, _ = socket.recv_fds(control, NUMBER.size, 4)
                if not size:
                    return
                request = json.loads(control.recv(NUMBER.unpack(size)[0], socket.MSG_WAITALL))
                _fork(request, descriptors, children, [control.fileno(), woken.fileno(), waker.fileno()])
    finally:
        # The supervisor has gone, however that came about: no worker may outlive it.
        for pid in children:
            kill_group(pid)
        os.closerange(1, 3)  # Whoever reads the supervisor's output need not wait for this process.
        for pid in children:
            os.waitpid(pid, 0)
        os._exit(0)


def kill_group(pid: int) -> None:
    for kill in (os.killpg, os.kill):
        with contextlib.suppress(OSError):
            kill(pid, signal.SIGKILL)


def _import(module: str) -> None:
    with contextlib.suppress(Exception):  # A worker meets the same error, and reports it.
        importlib.import_module(module)


def _fork(request: dict[str, Any], descriptors: list[int], children: dict[int, int], own: list[int]) -> None:
    *handed, status = descriptors
    for module in request["preload"]:
        _import(module)
    gc.freeze()  # Else each worker's collector would touch, and so copy, every page.
    pid = os.fork()
    if pid == 0:
        signal.set_wakeup_fd(-1)
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        for descriptor in (status, *own, *children.values()):
            os.close(descriptor)
        _become_worker(request, *handed)
    children[pid] = status
    with contextlib.suppress(OSError):
        os.write(status, NUMBER.pack(pid))
    for descriptor in handed:
        os.close(descriptor)


def _become_worker(request: dict[str, Any], channel: int, page: int, printed: int) -> NoReturn:
    try:
        os.setpgid(0, 0)  # So that whatever a kernel starts can be ended with it.
        end_with_parent()
        os.dup2(printed, 1)
        os.dup2(printed, 2)
        os.environ.update(request["environment"])
        if request["wrapper"]:
            for descriptor in (channel, page, printed):
                os.set_inheritable(descriptor, True)
            os.environ["PYTHONPATH"] = os.pathsep.join(sys.path)
            module = [sys.executable, "-u", "-m", "kernsweep.harness.workers.worker"]
            os.execv(
                request["wrapper"][0], [*request["wrapper"], *module, *map(str, (channel, page, printed))]
            )
        gc.enable()
        importlib.import_module("kernsweep.harness.workers.worker").serve(channel, page, printed)
    except BaseException:
        sys.excepthook(*sys.exc_info())
    os._exit(1)


def _report_exits(children: dict[int, int]) -> None:
    for pid in list(children):
        ended, status = os.waitpid(pid, os.WNOHANG)
        if ended:
            with contextlib.suppress(OSError):
                os.killpg(pid, signal.SIGKILL)
            with contextlib.suppress(OSError):
                os.write(children[pid], NUMBER.pack(os.waitstatus_to_exitcode(status)))
            os.close(children.pop(pid))
