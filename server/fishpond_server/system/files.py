"""Files and their names, as they differ between Linux, macOS and Windows."""

import os
import re
import sys
import unicodedata
from contextlib import suppress
from pathlib import Path

WINDOWS = sys.platform == "win32"
IGNORES_CASE = sys.platform in ("win32", "darwin")
_DEVICE = re.compile(r"(con|prn|aux|nul|(com|lpt)[\d¹²³]|conin\$|conout\$) *(\.|$)", re.IGNORECASE)
_NOT_ON_WINDOWS = re.compile(r'[\0-\x1f<>:"|?*\\]|[. ]$')


def cache_folder() -> Path:
    if home := os.environ.get("FISHPOND_HOME"):
        return Path(home).absolute() / "cache"
    # The XDG specification says to ignore a relative path.
    cache = os.environ.get("XDG_CACHE_HOME", "")
    return Path(cache if os.path.isabs(cache) else os.path.expanduser("~/.cache")).absolute() / "fishpond"


def head(path: Path, size: int = 256) -> bytes:
    """A file's first bytes, or none if it is no file or can't be read."""
    with suppress(OSError):
        if os.path.isfile(path):
            with path.open("rb") as file:
                return file.read(size)
    return b""


def write_whole(path: Path, data: bytes) -> None:
    """No reader finds a part of it. Raises OSError."""
    path.parent.mkdir(0o700, parents=True, exist_ok=True)
    draft = path.with_name(f"{path.name}.{os.urandom(4).hex()}")
    draft.write_bytes(data)
    draft.replace(path)


def identity(file: str | Path | int) -> tuple[int, int] | None:
    """What stays the same when a file is renamed, and differs when it is replaced. None if it is missing."""
    try:
        status = os.stat(file)
    except OSError:
        return None
    return status.st_dev, status.st_ino


def is_inside(path: Path, folder: Path) -> bool:
    """Whether it is, wherever its links lead."""
    return Path(os.path.realpath(path)).is_relative_to(os.path.realpath(folder))


def storable(name: str) -> str:
    """The name that a file can have here. No bot's name has a %, so no two become one."""
    if not WINDOWS:
        return name
    name = _NOT_ON_WINDOWS.sub(lambda found: f"%{ord(found[0]):02X}", name)
    return f"%{name}" if _DEVICE.match(name) else name


def folded(name: str) -> str:
    """The same for names that the disks of Windows and macOS take for one."""
    return unicodedata.normalize("NFC", name).lower()


def respelled(path: Path) -> Path:
    """The file that such a disk would open for `path`, or `path` itself if there is none."""
    if os.path.lexists(path):
        return path
    found = Path(path.anchor)
    for part in str(path)[len(path.anchor) :].replace("\\", "/").split("/"):
        if not os.path.lexists(found / part):
            try:
                part = min(name for name in os.listdir(found) if folded(name) == folded(part))
            except (OSError, ValueError):
                return path
        found /= part
    return found


def flush(path: str) -> None:
    """Of a file or a folder. Windows flushes only what is open for writing, which a folder can't be."""
    if sys.platform == "win32" and os.path.isdir(path):
        return
    descriptor = os.open(path, os.O_RDWR if sys.platform == "win32" else os.O_RDONLY)
    try:
        os.fsync(descriptor)
        if sys.platform == "darwin":
            import fcntl

            # There fsync leaves the data in the drive's cache. Some file systems can do no more.
            with suppress(OSError):
                fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
    finally:
        os.close(descriptor)


def most_descriptors(needed: int = 0) -> int:
    """How many files and sockets may be open, once the limit has been raised toward `needed`."""
    if sys.platform == "win32":
        return sys.maxsize
    else:
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        if soft == resource.RLIM_INFINITY:
            return sys.maxsize
        # macOS may allow no more than the last, whatever its hard limit says.
        for attempt in (needed, hard, 10_240):
            if soft < attempt <= needed:
                with suppress(OSError, ValueError):
                    resource.setrlimit(resource.RLIMIT_NOFILE, (attempt, hard))
                    soft = attempt
        return soft
