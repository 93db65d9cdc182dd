"""Writing the members of an archive or a folder into a folder of ours, within limits and never outside it."""

import os
import posixpath
import re
import shutil
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from fishpond_protocol.wording import quote

from ..projects import LITTER, MACHINE_MADE
from ..system.files import IGNORES_CASE, folded, storable
from .members import Member, Refusal, archive_members, file_member, folder_members

MAX_DEPTH = 40
# The members that are left out, such as a virtual environment's, may be this many times the limits.
_LISTED = 5
_INDEX_BYTES_A_FILE = 200


@dataclass
class Allowance:
    """The limits of one entry, which all its archives share, and what is used of them."""

    most_bytes: int = 512 * 2**20
    most_files: int = 20_000
    #: Archives within archives.
    most_nesting: int = 4
    size: int = 0
    files: int = 0
    listed_size: int = 0
    listed_files: int = 0

    def note_listed(self, member: Member) -> None:
        self.listed_size += member.size
        self.listed_files += 1
        # To list a compressed tar's next member, this one has to be read through.
        self._check(max(member.size, self.listed_size // _LISTED), self.listed_files // _LISTED)

    def take(self, members: list[Member]) -> None:
        self.size += sum(member.size for member in members)
        self.files += len(members)
        self._check(self.size, self.files)

    def _check(self, size: int, files: int) -> None:
        if size > self.most_bytes:
            raise Refusal(f"is too large: the limit is {self.most_bytes >> 20:,} MiB, unpacked.")
        if files > self.most_files:
            raise Refusal(f"has too many files: the limit is {self.most_files:,}.")


def unpack(archive: Path, into: Path, allowance: Allowance) -> None:
    """Raises Refusal, as a rule before it has written anything."""
    with archive_members(archive, _index_bytes(allowance)) as members:
        copy(members, into, allowance)


def copy(members: Iterable[Member], into: Path, allowance: Allowance) -> None:
    """A link becomes a copy of what it leads to, so that nothing in `into` leads out of it."""
    wanted, escaping = _sorted_out(members, allowance)
    if escaping:
        raise Refusal(f"has a file whose path leads out of it: {quote(escaping[0], 100)}.")
    links = {link.name: _target_of(link) for link in wanted if link.link is not None}
    _write([member for member in wanted if member.link is None], into, allowance)
    # A link may lead to another, which has to be copied first.
    for _ in range(8):
        for name, target in list(links.items()):
            if (into / target).exists() and not f"{name}/".startswith(f"{target}/") and target != ".":
                del links[name]
                _write(_copies(into / target, name), into, allowance)


def unpack_download(archive: Path, into: Path, allowance: Allowance) -> list[str]:
    """As `unpack`, where one entry's fault must not stop the others. Returns the paths that it left out.

    Links stay links, for each entry to be judged by.
    """
    with archive_members(archive, _index_bytes(allowance)) as members:
        wanted, escaping = _sorted_out(members, allowance)
        _write([member for member in wanted if member.link is None], into, allowance)
    links = [(into / member.name, member.link) for member in wanted if member.link]
    # Every folder is made before the first link is, so that nothing is made through one.
    for path, _ in links:
        path.parent.mkdir(parents=True, exist_ok=True)
    for path, target in links:
        if not os.path.lexists(path):
            try:
                path.symlink_to(target.replace("\0", ""))
            except OSError:
                # Windows lets few users make one. As git does there, it becomes a file that names its target.
                path.write_bytes(os.fsencode(target))
    return escaping


def _index_bytes(allowance: Allowance) -> int:
    return max(2**16, allowance.most_files * _LISTED * _INDEX_BYTES_A_FILE)


def _sorted_out(members: Iterable[Member], allowance: Allowance) -> tuple[list[Member], list[str]]:
    """The members that are worth writing, under plain names, and the names that escape."""
    kept: dict[tuple[str, ...], Member] = {}
    escaping, skipped = [], set()
    for member in members:
        allowance.note_listed(member)
        parts = [part for part in member.name.split("/") if part not in ("", ".")]
        if ".." in parts or re.match("/|[A-Za-z]:/", member.name):
            escaping.append(member.name)
        elif len(parts) > MAX_DEPTH:
            raise Refusal(f"has folders more than {MAX_DEPTH} deep.")
        elif parts and LITTER.isdisjoint(parts) and not parts[-1].startswith("._"):
            # In the archive's order, because going back in a compressed tar reads it again from its start.
            kept.pop(tuple(parts), None)
            kept[tuple(parts)] = member._replace(name="/".join(parts))
            skipped |= {tuple(parts[:at]) for at, part in enumerate(parts) if at and part in MACHINE_MADE}
    wanted = [member for parts, member in kept.items() if skipped.isdisjoint(_folders_of(parts))]
    return list(_as_stored(wanted)), escaping


def _as_stored(members: Iterable[Member]) -> Iterator[Member]:
    """Under names that this system's disks can hold, and can tell apart."""
    stored: dict[tuple[str, str], str] = {}
    alike: Counter[str] = Counter()
    for member in members:
        path = ""
        for part in member.name.split("/"):
            if (path, part) not in stored:
                new = posixpath.join(path, storable(part))
                alike[key := folded(new) if IGNORES_CASE else new] += 1
                stem, ending = posixpath.splitext(new)
                stored[path, part] = new if alike[key] == 1 else f"{stem}%{alike[key]}{ending}"
            path = stored[path, part]
        yield member._replace(name=path)


def _folders_of(parts: tuple[str, ...]) -> Iterator[tuple[str, ...]]:
    return (parts[:end] for end in range(1, len(parts)))


def _target_of(link: Member) -> str:
    target = posixpath.normpath(posixpath.join(posixpath.dirname(link.name), link.link or ""))
    if target.startswith("/") or target.split("/")[0] == "..":
        raise Refusal(f"has a link that leads out of it: {quote(link.name, 100)}. Put the file in its place.")
    return "/".join(map(storable, target.split("/"))) if target != "." else target


def _copies(target: Path, name: str) -> list[Member]:
    if target.is_dir():
        return [member._replace(name=f"{name}/{member.name}") for member in folder_members(target)]
    return [file_member(target, name)]


def _write(members: list[Member], into: Path, allowance: Allowance) -> None:
    allowance.take(members)
    into.mkdir(parents=True, exist_ok=True)
    for member in members:
        path = into / member.name
        if member.name.count("/") >= MAX_DEPTH:
            raise Refusal(f"has folders more than {MAX_DEPTH} deep.")
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            target = path.open("wb")
        except (FileExistsError, NotADirectoryError, IsADirectoryError):
            raise Refusal(f"has a file and a folder with the same name: {quote(member.name, 100)}.") from None
        with target, member.open() as source:
            shutil.copyfileobj(source, target, 2**15)
        if member.executable:
            path.chmod(0o755)


@contextmanager
def replacing(folder: Path) -> Iterator[Path]:
    """`folder` is removed. If the block succeeds, `draft` in the scratch folder takes its place."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".part-", dir=folder.parent, ignore_cleanup_errors=True) as name:
        if os.path.lexists(folder):
            folder.rename(Path(name, "old"))
        yield Path(name)
        Path(name, "draft").chmod(0o755)
        Path(name, "draft").rename(folder)
