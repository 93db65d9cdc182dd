"""What an archive or a folder holds, as a list that is made before anything is written."""

import bz2
import gzip
import lzma
import os
import posixpath
import re
import stat
import tarfile
import unicodedata
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import IO, Any, NamedTuple, cast

from fishpond_protocol.errors import UserError

from ..projects import LITTER, MACHINE_MADE

ARCHIVE_ENDING = re.compile(r"\.(zip|tar|tgz|tbz2?|txz|tar\.(gz|bz2|xz))$", re.IGNORECASE)
_DECOMPRESSORS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ": lzma.open,
}
_DAMAGE = (zipfile.BadZipFile, tarfile.TarError, zlib.error, lzma.LZMAError, gzip.BadGzipFile, EOFError)
# What the standard library also raises, for a header that makes no sense.
_NONSENSE = (ValueError, OverflowError, NotImplementedError, RecursionError, IndexError)


class Refusal(UserError):
    """The rest of a sentence that begins with the name of an archive or a folder."""


class Member(NamedTuple):
    """A file or a link. Its name has / between the parts, and may lead anywhere."""

    name: str
    size: int
    executable: bool
    open: Callable[[], IO[bytes]]
    #: Where a link leads, from the folder that it is in.
    link: str | None = None


def is_archive(name: str) -> bool:
    return bool(ARCHIVE_ENDING.search(name))


@contextmanager
def archive_members(path: Path, index_bytes: int) -> Iterator[Iterator[Member]]:
    """A zip or a tar, told apart by what is in it. Its index may take `index_bytes`. Raises Refusal."""
    try:
        with path.open("rb") as file:
            start = file.read(262)
            file.seek(0)
            packed = [opener for magic, opener in _DECOMPRESSORS.items() if start.startswith(magic)]
            if packed or start[257:] == b"ustar":
                stream = _short_reads(packed[0](file) if packed else file, 2**20)
                with tarfile.open(fileobj=stream, mode="r:") as tar:
                    yield _tar_members(tar)
            else:
                with zipfile.ZipFile(_short_reads(file, index_bytes)) as zipped:
                    yield _zip_members(zipped)
    except (*_DAMAGE, *_NONSENSE):
        raise Refusal(
            "is damaged, or is not a zip or a tar archive. Unpack it with another program, or pack it again."
        ) from None


def folder_members(folder: Path) -> Iterator[Member]:
    """Links are listed and never followed. Pipes and devices are left out."""
    unread = [(os.fspath(folder), "")]
    while unread:
        parent, prefix = unread.pop()
        with os.scandir(parent) as listing:
            found = [entry for entry in listing if entry.name not in LITTER]
        if prefix and any(entry.name in MACHINE_MADE for entry in found):
            continue
        for entry in found:
            if entry.is_dir(follow_symlinks=False):
                unread.append((entry.path, f"{prefix}{entry.name}/"))
            elif entry.is_symlink() or entry.is_file():
                yield file_member(Path(entry.path), prefix + entry.name)


def file_member(path: Path, name: str) -> Member:
    status = path.lstat()
    link = os.readlink(path) if stat.S_ISLNK(status.st_mode) else None
    return Member(name, status.st_size, bool(status.st_mode & 0o100), lambda: path.open("rb"), link)


def _zip_members(zipped: zipfile.ZipFile) -> Iterator[Member]:
    for info in zipped.infolist():
        name = info.filename
        if unicode_path := re.search(rb"(?s)\x75\x70(..)\x01", info.extra):
            # Windows' archivers add the name in UTF-8, which zipfile reads only from Python 3.12 on.
            start = unicode_path.end(1)
            name = info.extra[start + 5 : start + int.from_bytes(unicode_path[1], "little")].decode() or name
        elif not info.flag_bits & 0x800:
            # macOS writes UTF-8 without saying so.
            with suppress(UnicodeError):
                name = name.encode("cp437").decode()
        # PowerShell writes paths as Windows has them.
        name, mode = _composed(name.replace("\\", "/")), info.external_attr >> 16
        if name.endswith("/"):
            continue
        if info.flag_bits & 1:
            raise Refusal("has a password. Pack it again without one.")
        # The other methods are read with no bound on memory.
        if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise Refusal("is compressed by an unusual method. Pack it again as an ordinary zip.")
        link = None
        if stat.S_ISLNK(mode):
            with zipped.open(info) as target:
                link = os.fsdecode(target.read(4096))
        yield Member(name, info.file_size, bool(mode & 0o100), partial(zipped.open, info), link)


def _tar_members(tar: tarfile.TarFile) -> Iterator[Member]:
    for info in tar:
        if info.size < 0:
            raise tarfile.HeaderError
        name, link = _composed(info.name), info.linkname if info.issym() else None
        if info.islnk():
            # A hard link's target starts from the top of the archive.
            up = "../" * posixpath.normpath(name).count("/")
            link = posixpath.join(up, info.linkname)
        read = cast(Callable[[], IO[bytes]], partial(tar.extractfile, info))
        # Folders and devices get no name, and are listed only so that they count toward the limits.
        yield Member(name if info.isreg() or link else "", info.size, bool(info.mode & 0o100), read, link)


def _composed(name: str) -> str:
    """macOS stores é as e and a mark, and the code that opens the file has é."""
    # It is written as UTF-8 even where the locale has no such letters.
    return os.fsdecode(unicodedata.normalize("NFC", name).encode(errors="surrogateescape"))


class _ShortReads:
    """zipfile and tarfile read a whole index or header at once, however long the archive says that it is."""

    def __init__(self, file: IO[bytes], most: int) -> None:
        self._file, self._most = file, most
        self.seek, self.tell, self.seekable = file.seek, file.tell, file.seekable

    def read(self, size: int = -1) -> bytes:
        if size > self._most:
            raise Refusal("lists too many files, or files with names that are too long.")
        return self._file.read(size)


def _short_reads(file: IO[bytes], most: int) -> IO[bytes]:
    return cast(IO[bytes], _ShortReads(file, most))
