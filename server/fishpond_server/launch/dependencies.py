"""What a Python bot says that it needs, whichever file it says it in."""

from dataclasses import dataclass, replace
from pathlib import Path


@dataclass(frozen=True)
class Dependencies:
    #: Lines for an installer that name a package and its versions, perhaps with hashes, and never a place.
    requirements: tuple[str, ...] = ()
    constraints: tuple[str, ...] = ()
    #: Lines that say where to get things: the bot's own index options, URLs and paths.
    origins: tuple[str, ...] = ()
    #: The versions of Python that it asks for.
    python: str = ""
    #: Every file that was read, or was to be.
    files: tuple[Path, ...] = ()
    #: What to tell the author as it is installed, such as a line that was left out.
    notes: tuple[str, ...] = ()
    #: Why a file can't be understood. It may quote the file.
    fault: str = ""
    #: Install wheels alone, and run no Python but ours to do it.
    wheels_only: bool = False

    def __bool__(self) -> bool:
        return bool(self.requirements or self.fault or self.unnamed)

    @property
    def unnamed(self) -> bool:
        """Whether it needs a package that is known only by its URL or path."""
        return any(not line.startswith("--") and " @ " not in line for line in self.origins)

    def from_our_index(self) -> "Dependencies":
        """The same packages, for a bot that may not choose where they come from or run code to get them."""
        return replace(self, origins=(), wheels_only=True)
