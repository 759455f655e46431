"""Turns `--scheduler` into a Dask client."""

import json
import logging
import os
from pathlib import Path
from typing import Any

from kernsweep.harness.base.errors import Unavailable, UsageError

CONNECT_SECONDS = 10


def connect(given: str) -> Any:
    try:
        from distributed import Client
        from distributed.comm import get_address_host_port, parse_address
    except ImportError:
        raise Unavailable("--scheduler needs Dask; install kernsweep[dask]") from None
    address = _address_in(given) if given.endswith(".json") or os.path.isfile(given) else given
    try:
        # A client that is given a bad address hangs as it closes.
        if parse_address(address)[0] != "inproc":
            host, port = get_address_host_port(address)
            if not host or not 0 < port < 2**16:
                raise ValueError
    except (ValueError, TypeError):
        raise UsageError(
            f"--scheduler {given}: give an address such as tcp://HOST:8786, or a scheduler file"
        ) from None
    logging.getLogger("distributed.client").setLevel(logging.CRITICAL)  # Its errors reach us as exceptions.
    try:
        return Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, TypeError) as error:
        raise Unavailable(f"--scheduler {given}: no Dask scheduler answers there ({error})") from None


def _address_in(path: str) -> str:
    try:
        return str(json.loads(Path(path).read_bytes())["address"])
    except OSError as error:
        raise UsageError(f"--scheduler {path}: {error.strerror}; start the scheduler first") from None
    except (ValueError, KeyError, TypeError):
        raise UsageError(f"--scheduler {path}: it has no address; give what --scheduler-file wrote") from None
