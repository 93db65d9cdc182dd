"""Which files are a bot's own, and so all that its sandbox shows of the place where it is kept."""

import os
import stat
from collections.abc import Iterator
from hashlib import file_digest, sha256
from pathlib import Path
from typing import NamedTuple

from fishpond_protocol.errors import UserError
from fishpond_protocol.wording import quote

from ..build_cache import cache_folder
from ..program import Program
from ..versions import named_files, source_files
from .mounts import view
from .trees import sized, walk

_LEFT_OUT = (".git", ".fishpond", "__pycache__")


class OwnFiles(NamedTuple):
    root: Path
    paths: list[Path]

    def digest(self) -> str:
        hashed = sha256()
        for path, status in sorted(sized(self.paths)):
            hashed.update(ascii((str(path.relative_to(self.root)), status.st_mode)).encode())
            if stat.S_ISLNK(status.st_mode):
                hashed.update(os.fsencode(os.readlink(path)))
            elif stat.S_ISREG(status.st_mode):
                with path.open("rb") as file:
                    hashed.update(file_digest(file, sha256).digest())
        return hashed.hexdigest()


def own_files(program: Program) -> OwnFiles:
    """Raises OSError, or UserError if one of them leads to a file that is not the bot's."""
    root = root_of(program)
    if program.project:
        return OwnFiles(root, list(folder_content(root, program.confinement.private)))
    # Its folder may hold anything, so it gets only what it names and what that imports.
    named = _named(program)
    paths = set(named)
    for path in map(_normal, source_files(program)):
        if any(path.resolve().is_relative_to(file.parent.resolve()) for file in named):
            paths.add(path)
        elif path not in named and not view(program.confinement.private).shows(path):
            raise _leaves(path, root)
    links = filter(os.path.islink, paths)
    if outside := [path for path in links if not path.resolve().is_relative_to(root.resolve())]:
        raise _leaves(outside[0], root)
    targets = {root / path.resolve().relative_to(root.resolve()) for path in paths if path.is_symlink()}
    return OwnFiles(root, sorted(paths | targets))


def root_of(program: Program) -> Path:
    """The folder that becomes the sandbox's. A command line may name files outside the current one."""
    named = () if program.project else _named(program)
    return Path(os.path.commonpath([_normal(program.folder), *(path.parent for path in named)]))


def folder_content(folder: Path, private: tuple[Path, ...]) -> Iterator[Path]:
    real = folder.resolve()
    ours = [path.resolve() for path in (*private, cache_folder())]
    hidden = {folder / path.relative_to(real) for path in ours if real in path.parents}

    def skip(path: Path) -> bool:
        # A virtual environment is made of links to one machine's Python.
        return path.name in _LEFT_OUT or path in hidden or os.path.lexists(path / "pyvenv.cfg")

    for path in walk(folder, skip):
        if path.is_symlink():
            if not Path(os.path.realpath(path)).is_relative_to(real):
                raise _leaves(path, folder)
        elif not (path.is_file() or path.is_dir()):
            raise UserError(f"{quote(str(path.relative_to(folder)), 200)} is not a file or a folder.")
        yield path


def _named(program: Program) -> list[Path]:
    shown = view(program.confinement.private)
    return [path for path in map(_normal, named_files(program.run, program.folder)) if not shown.shows(path)]


def _normal(path: Path) -> Path:
    return Path(os.path.abspath(path))


def _leaves(path: Path, folder: Path) -> UserError:
    name = quote(os.path.relpath(path, folder), 200)
    return UserError(f"{name} leads out of the bot's folder, which the sandbox does not allow. Copy it in.")
