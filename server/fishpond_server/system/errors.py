"""Telling this machine's faults from a bot's, and how a process ended."""

import errno
import signal

from fishpond_protocol.errors import UserError

_SHORTAGES = "ENOSPC EDQUOT EROFS EIO EMFILE ENFILE ENOMEM EAGAIN"
_CRASHES = {
    0xC000_0005: " (access violation)",
    0xC000_00FD: " (stack overflow)",
    0xC000_0135: " (a DLL that it needs is missing)",
}


class HostError(UserError):
    """The cause is this machine's, so it counts against no bot, and another try may work."""


def blame(error: OSError) -> type[UserError]:
    """The error to raise for it. Others, such as a name that is too long, can be a bot's doing."""
    return HostError if error.errno in [getattr(errno, name) for name in _SHORTAGES.split()] else UserError


def describe_exit(status: int) -> str:
    """The rest of a sentence that begins with the process's name."""
    if status >= 0xC000_0000:
        # As Windows tells of a crash.
        return f"crashed with status 0x{status:X}{_CRASHES.get(status, '')}"
    if status >= 0:
        return f"exited with status {status}"
    names = {int(number): number.name for number in signal.Signals}
    return f"was killed by {names.get(-status, f'signal {-status}')}"
