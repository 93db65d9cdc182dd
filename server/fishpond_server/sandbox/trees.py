"""Walking and copying a folder whose content can't be trusted. No link is followed."""

import os
import shutil
import stat
from collections.abc import Callable, Collection, Iterable, Iterator
from pathlib import Path

from fishpond_protocol.errors import UserError

from ..system.files import is_inside
from .mounts import view

MAX_FILES = 200_000
MAX_MB = 4096
MAX_DEPTH = 64


def walk_tree(root: Path, skip: Callable[[Path], bool] = lambda path: False) -> Iterator[Path]:
    """Everything under `root`, each folder before what it holds. Raises UserError past a limit."""
    unread, seen = [(root, 1)], 0
    while unread:
        folder, depth = unread.pop()
        with os.scandir(folder) as entries:
            for entry in entries:
                if skip(path := Path(entry.path)):
                    continue
                seen += 1
                if seen > MAX_FILES or depth > MAX_DEPTH:
                    raise UserError(f"it has over {MAX_FILES:,} files, or folders over {MAX_DEPTH} deep.")
                yield path
                if entry.is_dir(follow_symlinks=False):
                    unread.append((path, depth + 1))


def sized(paths: Iterable[Path]) -> list[tuple[Path, os.stat_result]]:
    """Raises UserError if they are too large. A file with holes counts in full, as its copy would."""
    found = [(path, path.lstat()) for path in paths]
    if sum(status.st_size for _, status in found) > MAX_MB * 2**20:
        raise UserError(f"its files take over {MAX_MB:,} MB.")
    return found


def copy_tree(
    root: Path, paths: Iterable[Path], target: Path, known_as: str = "", keep_links: bool = True
) -> None:
    """Copy paths under `root` to `target`, for any user to read. Pipes and sockets are left out.

    `known_as` is the path that `root` had for whoever made the links in it.
    """
    folders = {target}
    target.mkdir(exist_ok=True)
    for path, status in sized(paths):
        status = status if keep_links else path.stat()
        new = target / path.relative_to(root)
        folder = new if stat.S_ISDIR(status.st_mode) else new.parent
        if folder not in folders:
            folder.mkdir(parents=True, exist_ok=True)
            folders.update(each for each in (folder, *folder.parents) if each.is_relative_to(target))
        if stat.S_ISLNK(status.st_mode):
            new.symlink_to(_link_text(path, root, known_as))
        elif stat.S_ISREG(status.st_mode):
            shutil.copyfile(path, new)
            new.chmod(0o755 if status.st_mode & stat.S_IXUSR else 0o644)
            os.utime(new, ns=(status.st_atime_ns, status.st_mtime_ns))
    for folder in folders:
        folder.chmod(0o755)


def drop_stray_links(files: Path, private: Collection[Path]) -> None:
    """Links that lead nowhere in the sandbox would lead somewhere for fishpond, which reads the copy."""
    shown = view(private)
    for link in list(filter(os.path.islink, walk_tree(files))):
        if not (is_inside(link, files) or shown.shows(Path(os.path.realpath(link)))):
            link.unlink()


def _link_text(link: Path, root: Path, known_as: str) -> str:
    text = os.readlink(link)
    if not (known_as or is_inside(link.parent / os.path.dirname(text), root)):
        return os.path.normpath(link.parent / text)
    known_as = known_as or str(root)
    if Path(text).is_relative_to(known_as):
        return os.path.relpath(text, known_as / link.parent.relative_to(root))
    return text
