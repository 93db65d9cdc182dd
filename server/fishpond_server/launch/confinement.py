"""What an operator allows a bot: whether it runs in the sandbox, and how much of the machine it may use."""

import errno
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from fishpond_protocol.errors import UserError

MIN_MEMORY_MB = 32
MAX_MEMORY_MB = 2**24
_SANDBOX_MEMORY_MB = 2048
_SHORTAGES = (
    errno.ENOSPC,
    errno.EDQUOT,
    errno.EROFS,
    errno.EIO,
    errno.EMFILE,
    errno.ENFILE,
    errno.ENOMEM,
    errno.EAGAIN,
)


class HostError(UserError):
    """A bot could not be built or started, and the cause is this machine's: another try may work."""


def blame(error: OSError) -> type[UserError]:
    """The error to raise for it. Others, such as a name that is too long, can be a bot's doing."""
    return HostError if error.errno in _SHORTAGES else UserError


class ResourceLimits(NamedTuple):
    """For a command together with all its descendants."""

    memory_mb: int
    #: Processes and threads.
    tasks: int = 256
    #: What it may write, in the sandbox.
    scratch_mb: int = 64
    scratch_files: int = 10_000


BUILD_LIMITS = ResourceLimits(memory_mb=4096, tasks=2048, scratch_mb=2048, scratch_files=200_000)


@dataclass(frozen=True)
class Confinement:
    sandbox: bool = False
    memory_mb: int | None = None
    #: Files and folders that the sandbox must not show, even if they lie in a toolchain or among a bot's own.
    private: tuple[Path, ...] = ()

    @property
    def limits(self) -> ResourceLimits | None:
        """For a running bot."""
        if self.sandbox or self.memory_mb:
            return ResourceLimits(self.memory_mb or _SANDBOX_MEMORY_MB)
        return None


UNCONFINED = Confinement()
