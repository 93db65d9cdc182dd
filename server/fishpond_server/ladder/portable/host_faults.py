"""Telling this machine's faults from an entry's, where the two look alike."""

import re
from contextlib import suppress
from pathlib import Path

from ...launch import Confinement, HostError, require_sandbox

_KERNEL_COUNTS = Path("/proc/vmstat")


def oom_kills() -> int:
    """How many processes the kernel has killed for want of memory, or 0 where it does not say."""
    with suppress(OSError):
        if found := re.search(rb"^oom_kill (\d+)", _KERNEL_COUNTS.read_bytes(), re.MULTILINE):
            return int(found[1])
    return 0


async def rule_out_host(confinement: Confinement, oom_kills_before: int) -> None:
    """Call it when an entry has failed. Raises HostError if the machine may be the cause."""
    if oom_kills() > oom_kills_before:
        raise HostError("this machine ran out of memory, and the kernel killed a process. Lower --memory-mb.")
    await require_sandbox(confinement)
