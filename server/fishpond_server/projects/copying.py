"""A bot's files away from its folder: as a copy in the cache, or as an archive for another machine."""

import io
import os
import re
import shutil
import sys
import time
import zipfile
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import replace
from hashlib import sha256
from pathlib import Path

from fishpond_protocol.errors import UserError
from fishpond_protocol.wording import plain, quote

from ..sandbox import sized, view, walk_tree
from ..system.files import cache_folder, is_inside
from .commands import is_python, named_files
from .manifest import Manifest
from .program import Confinement, Program
from .snapshot import LITTER, Snapshot, digest, files_in, read_memo, take_snapshot
from .variables import as_variables, without_secrets

MAX_PACKED_MB, MAX_PACKED_FILES = 512, 20_000
# Seconds after which an unused copy is dropped, and one of which there are two later versions.
_UNUSED, _OUTDATED = 7 * 86400, 3600


def check_content(folder: Path) -> None:
    """Before an untrusted folder is read. Raises OSError, or UserError for what must not be opened."""
    for path in walk_tree(folder):
        if not (path.is_symlink() or path.is_file() or path.is_dir()):
            raise UserError(f"{quote(str(path.relative_to(folder)), 200)} is not a file or a folder.")
        if path.is_symlink() and not is_inside(path, folder) and not _is_link_to_python(path):
            raise _leads_out(path, folder)


def check_paths(program: Program) -> None:
    """Before the files that an untrusted bot.toml names are read. Raises UserError for one outside."""
    folder = program.folder
    for pattern in program.sources:
        if re.search(r"^([/\\]|.:)|(^|[/\\])\.\.($|[/\\])", pattern):
            raise _leads_out(folder / pattern, folder)
    words = (*program.run, *program.build)
    # Whether or not the file is there, so that an entry learns nothing of what is.
    for path in (*named_files(words, folder), *(folder / w.rpartition("=")[2] for w in words if ".." in w)):
        installed = _is_link_to_python(path) or view(program.confinement.private).shows(path)
        if not (is_inside(path, folder) or installed):
            raise _leads_out(path, folder)


def files_to_copy(program: Program, snapshot: Snapshot) -> tuple[Path, list[Path]]:
    """All that a bot may read, and the folder that holds it. A lone file's folder may hold anything."""
    if not program.project:
        return _rooted(program, snapshot.files)
    real = program.folder.resolve()
    ours = (path.resolve() for path in (*program.confinement.private, cache_folder(), Path(sys.prefix)))
    hidden = {program.folder / path.relative_to(real) for path in ours if real in path.parents}
    return program.folder, list(walk_tree(program.folder, lambda path: path.name in LITTER or path in hidden))


def key_of(root: Path, paths: Sequence[Path], *more: object) -> str:
    """It differs for any two sets of files. Raises OSError, or UserError if they are too large."""
    found = [
        (str(path.relative_to(root)), status.st_mode, os.readlink(path))
        if path.is_symlink()
        else (str(path.relative_to(root)), status.st_mode, path.is_file() and (status.st_size, digest(path)))
        for path, status in sized(sorted(paths))
    ]
    return sha256(ascii([found, more]).encode()).hexdigest()[:32]


def moved(program: Program, root: Path, paths: Collection[Path], folder: Path) -> Program:
    """The bot as it is once those of its `paths` under `root` have been copied to `folder`."""
    copied = {each for path in paths for each in (path, *path.parents)}

    def word_there(word: str) -> str:
        option = word[: word.find("=") + 1] if word.startswith("-") else ""
        path = Path(os.path.abspath(program.folder / (text := word.removeprefix(option))))
        if text and path in copied and root in path.parents:
            stays = root == program.folder and not os.path.isabs(text)
            return word if stays else f"{option}./{path.relative_to(root).as_posix()}"
        # Such as the Python that fishpond runs on, in a checkout that is the current folder.
        return option + str(path) if "/" in text and not program.project and path.is_file() else word

    run, build = (tuple(map(word_there, words)) for words in (program.run, program.build))
    return replace(program, folder=folder, run=run, build=build, copied=True)


def pack(program: Program, *, to_store: bool) -> tuple[bytes, list[str]]:
    """A zip of a bot with a bot.toml, and the names in it, largest first. Raises UserError.

    The same files give the same bytes. One that is `to_store` has only its snapshot, and no secret variable.
    """
    files = set(take_snapshot(program).files)
    if program.project and not to_store:
        made = {program.folder / name for name in read_memo(program).made}
        whole = set(files_to_copy(program, Snapshot({}, {}))[1])
        files |= whole.intersection(files_in(program.folder, hidden=True)) - made
    if program.project and not program.build and os.path.isdir(modules := program.folder / "node_modules"):
        # Nothing would install them again.
        files.update(files_in(modules, caches=True))
    root, paths = _rooted(program, files)
    there, needs = moved(program, root, paths, root), program.requirements
    env = without_secrets(program.env) if to_store else as_variables(program.env)
    manifest = Manifest(
        list(there.run), list(there.build), install=program.install, script=program.script, env=env
    )
    written = {"bot.toml": manifest.as_toml()}
    if needs.names and not program.project:
        written["requirements.txt"] = "".join(f"{line}\n" for line in needs.names).encode()
    return zipped(root, paths, written)


def zipped(root: Path, paths: Collection[Path], written: dict[str, bytes]) -> tuple[bytes, list[str]]:
    """Of these files, and of those that are `written` for it. Raises UserError."""
    packed, files = io.BytesIO(), {path.relative_to(root).as_posix(): path for path in paths}
    files = {name: path for name, path in files.items() if name.lower() not in written}
    try:
        sizes = {name: path.stat().st_size for name, path in files.items()}
        if sum(sizes.values()) > MAX_PACKED_MB * 2**20 or len(files) > MAX_PACKED_FILES:
            raise UserError(
                f"a bot that is sent away may have {MAX_PACKED_MB} MiB in {MAX_PACKED_FILES:,} files. Its "
                f"largest is {quote(max(sizes, key=sizes.__getitem__), 200)}. List its `sources`."
            )
        with zipfile.ZipFile(packed, "w") as archive:
            for name in sorted({*files, *written}):
                info = zipfile.ZipInfo(os.fsencode(name).decode(errors="replace"))
                info.create_system, info.compress_type = 3, zipfile.ZIP_DEFLATED
                runs = name in files and files[name].stat().st_mode & 0o100
                info.external_attr = (0o100755 if runs else 0o100644) << 16
                archive.writestr(info, written[name] if name in written else files[name].read_bytes())
    except OSError as error:
        raise UserError(f"can't read {plain(str(error.filename))}: {error.strerror}.") from None
    return packed.getvalue(), sorted({*files, *written}, key=lambda name: (-sizes.get(name, 0), name))


async def unzip(file: Path, folder: Path, confinement: Confinement) -> tuple[Path, list[str]]:
    """For a zip that `pack` has made. Returns the bot's folder, and no notes."""
    with zipfile.ZipFile(file) as archive:
        for info in archive.infolist():
            os.chmod(archive.extract(info, folder), info.external_attr >> 16 & 0o755)
    return folder, []


def cached(kind: str, bot: str, key: str) -> Path:
    """The folder in the cache for one version of a bot. Those that nobody has used for long are dropped."""
    top = cache_folder() / kind
    top.mkdir(0o700, parents=True, exist_ok=True)
    folder = top / sha256(os.fsencode(bot)).hexdigest()[:16] / key
    if not folder.exists():
        with suppress(OSError):
            for versions in top.iterdir():
                ages = sorted((time.time() - each.stat().st_mtime, each) for each in versions.iterdir())
                for later, (age, each) in enumerate(ages):
                    if age > (_OUTDATED if later > 1 else _UNUSED):
                        shutil.rmtree(each, ignore_errors=True)
    folder.mkdir(parents=True, exist_ok=True)
    os.utime(folder)
    return folder


def _rooted(program: Program, files: Collection[Path]) -> tuple[Path, list[Path]]:
    """Without the installed programs that a command names. It may name other files outside its folder."""
    shown = view(program.confinement.private)
    paths = [path for path in files if program.folder in path.parents or not shown.shows(path)]
    root = Path(os.path.commonpath([program.folder, *(path.parent for path in paths)]))
    return root, paths


def _is_link_to_python(path: Path) -> bool:
    """Every virtual environment has such links. Inside the sandbox they lead only to what it shows."""
    in_venv = path.parent.name == "bin" and os.path.lexists(path.parent.parent / "pyvenv.cfg")
    harmless = not os.path.exists(path) or is_python(Path(os.path.realpath(path)))
    return in_venv and harmless and os.path.islink(path)


def _leads_out(path: Path, folder: Path) -> UserError:
    name = quote(str(path.relative_to(folder) if path.is_relative_to(folder) else path), 200)
    return UserError(f"{name} leads out of the bot's folder, which is not allowed here. Copy it in.")
