"""Numbers of bytes, as people write and read them."""

import re

from kernsweep.harness.base.errors import BadValue

_UNITS = "BKMGTPE"


def parse_bytes(text: str) -> int:
    match = re.fullmatch(r"(\d{1,20}(?:\.\d+)?)\s*(?:([KMGT])I?)?B?", text.strip().upper())
    if not match:
        raise BadValue("use a size such as 500M or 20G")
    return int(float(match[1]) * 1024 ** _UNITS.index(match[2] or "B"))


def format_bytes(count: int) -> str:
    power = min(max(count.bit_length() - 1, 0) // 10, len(_UNITS) - 1)
    return f"{count / 1024**power:.1f} {_UNITS[power]}iB" if power else f"{count} bytes"
