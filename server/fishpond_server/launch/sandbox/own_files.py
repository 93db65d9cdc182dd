"""Which files are a bot's own, and so all that its sandbox shows of the place where it is kept."""

import os
import re
import stat
import sys
from collections.abc import Callable
from hashlib import file_digest, sha256
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from fishpond_protocol.errors import UserError
from fishpond_protocol.wording import quote

from ..build_cache import cache_folder
from ..executables import runs_here
from ..program import Program
from ..spelling import is_inside
from ..versions import named_files, source_files
from .mounts import is_under, view
from .trees import leads_out, sized, walk

_LEFT_OUT = (".git", ".fishpond", "__pycache__")
_MOST_FOLDERS = 20_000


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
    root, private = root_of(program), program.confinement.private
    if program.project:
        # Again, since the folder may have changed, or been resolved with no thought of a sandbox.
        check_content(root)
        check_paths(program)
        return OwnFiles(root, list(walk(root, _left_out_of(root, private))))
    # Its folder may hold anything, so it gets only what it names and what that imports.
    named = _named(program)
    paths = set(named)
    if not _is_among_entries(program):
        homes = [folder.resolve() for folder in (program.folder, *(path.parent for path in named))]
        for path in map(_normal, source_files(program)):
            if is_under(path.resolve(), homes) and path.is_relative_to(root):
                paths.add(path)
            elif not view(private).shows(path):
                raise leads_out(path, program.folder)
    for link in list(filter(os.path.islink, paths)):
        if _is_among_entries(program) or not is_inside(link, root):
            raise leads_out(link, root)
        paths.add(root / link.resolve().relative_to(root.resolve()))
    return OwnFiles(root, sorted(paths))


def root_of(program: Program) -> Path:
    """The folder that becomes the sandbox's. A command line may name files outside the current one."""
    named = () if program.project else _named(program)
    return Path(os.path.commonpath([_normal(program.folder), *(path.parent for path in named)]))


def _is_among_entries(program: Program) -> bool:
    """Whether it is a lone file in a folder of entries, where the files beside it are other people's."""
    return not program.project and program.folder.resolve() in map(Path.resolve, program.confinement.private)


def check_content(bot: Path) -> None:
    """Before a bot's folder or file is read. Raises OSError, or UserError for what must not be opened."""
    folder, paths = (bot, walk(bot)) if bot.is_dir() else (bot.parent, iter([bot]))
    for path in paths:
        if not path.is_symlink():
            if not (path.is_file() or path.is_dir()):
                raise UserError(f"{quote(str(path.relative_to(folder)), 200)} is not a file or a folder.")
        elif not is_inside(path, folder) and not _is_link_to_python(path):
            raise leads_out(path, folder)


def check_paths(program: Program) -> None:
    """Before the files that a bot.toml names are read. Raises UserError if one is outside its folder."""
    folder, shown = program.folder, view(program.confinement.private)
    for pattern in program.sources:
        if re.search(r"^[/\\]|(^|[/\\])\.\.($|[/\\])", pattern):
            raise leads_out(folder / pattern, folder)
    # A pattern follows links to folders, round and round if they make a loop.
    if program.sources and any(islice(os.walk(folder, followlinks=True), _MOST_FOLDERS, None)):
        raise UserError(
            f"with its links followed, it has over {_MOST_FOLDERS:,} folders to look for `sources` in."
        )
    for path in named_files((*program.run, *program.build), folder):
        if not (is_inside(path, folder) or shown.shows(path) or _is_link_to_python(path)):
            raise leads_out(path, folder)


def drop_stray_links(files: Path, private: tuple[Path, ...]) -> None:
    """Links that lead nowhere in the sandbox would lead somewhere for fishpond, which reads the copy."""
    shown = view(private)
    for link in list(filter(os.path.islink, walk(files))):
        if not (is_inside(link, files) or shown.shows(Path(os.path.realpath(link)))):
            link.unlink()


def _left_out_of(folder: Path, private: tuple[Path, ...]) -> Callable[[Path], bool]:
    real, shown = folder.resolve(), view(private)
    ours = [path.resolve() for path in (*private, cache_folder(), Path(sys.prefix))]
    hidden = {folder / path.relative_to(real) for path in ours if real in path.parents}

    def left_out(path: Path) -> bool:
        if os.path.lexists(path / "pyvenv.cfg"):
            python = Path(os.path.realpath(path / "bin/python"))
            if not (python.is_file() and (python.is_relative_to(real) or shown.shows(python))):
                return True
        return path.name in _LEFT_OUT or path in hidden

    return left_out


def _is_link_to_python(path: Path) -> bool:
    """Every virtual environment has such links. Inside the sandbox they lead only to what it shows."""
    in_venv = path.parent.name == "bin" and os.path.lexists(path.parent.parent / "pyvenv.cfg")
    named_so = os.path.basename(os.path.realpath(path)).lower().startswith(("python", "pypy"))
    harmless = not os.path.exists(path) or (named_so and runs_here(path))
    return in_venv and harmless and os.path.islink(path)


def _named(program: Program) -> list[Path]:
    shown = view(program.confinement.private)
    return [path for path in map(_normal, named_files(program.run, program.folder)) if not shown.shows(path)]


def _normal(path: Path) -> Path:
    return Path(os.path.abspath(path))
