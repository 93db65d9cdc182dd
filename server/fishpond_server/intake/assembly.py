"""One entrant's files, as they were handed in, made into a folder that is a bot."""

import json
import os
import re
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from fishpond_protocol.errors import UserError
from fishpond_protocol.wording import listed, plain

from ..launch import Program
from ..launch.confinement import UNCONFINED, Confinement
from ..launch.executables import head
from ..launch.resolving import resolve_path
from ..launch.toml_file import MAX_BYTES, decode_text
from ..launch.versions import is_source
from .bounds import check_dependencies, check_settings
from .choice import choose, describe, no_bot
from .detection import Recipe, find_bots, top_of
from .members import Refusal, file_member, folder_members, is_archive
from .notebooks import MAX_NOTEBOOK_BYTES, notebook_files
from .renaming import own_names
from .unpacking import Allowance, copy, unpack
from .work_folder import replacing

_OWN_NAME = re.compile(r"^(?=(name|version)[ \t]*=)", re.IGNORECASE | re.MULTILINE)
# A year that is before any source's, so that make does not trust a program from another machine.
_LONG_AGO = 10**9


class Upload(NamedTuple):
    """A file, or a folder of them. A link is refused."""

    path: Path
    #: The name that its author gave it.
    name: str
    #: Greater for a later one, where that is known.
    order: int = 0
    #: The name that it had before a resubmission's number was taken off, which may have been its own.
    numbered: str = ""


class Assembled(NamedTuple):
    program: Program
    #: What was chosen for the entrant, in sentences.
    notes: list[str]


def assemble(
    uploads: Sequence[Upload],
    folder: Path,
    allowance: Allowance | None = None,
    confinement: Confinement = UNCONFINED,
) -> Assembled:
    """Put the entry in `folder`, in place of what is there, with a bot.toml. It builds and runs nothing.

    The program is named after `folder`, and its version is derived. Raises UserError with the reason.
    """
    try:
        with replacing(folder) as draft:
            work = _Assembly(draft.scratch, allowance or Allowance())
            root = work.gather(uploads)
            recipe = work.settle_on_bot(root)
            top = Path(os.path.commonpath([top_of(root), recipe.folder]))
            inside = recipe.folder.relative_to(top)
            top.rename(draft.folder)
    except OSError as error:
        raise UserError(f"its files can't be read or unpacked: {error.strerror or error}.") from None
    check_settings(folder / inside, folder)
    program = resolve_path(folder / inside, confinement)
    check_dependencies(program, folder)
    return Assembled(program, work.notes)


class _Assembly:
    def __init__(self, scratch: Path, allowance: Allowance) -> None:
        self.notes: list[str] = []
        self._scratch = scratch
        self._allowance = allowance
        # Of files and folders. Any other has the order of the folder that it is in.
        self._orders: dict[Path, int] = {}

    def gather(self, uploads: Sequence[Upload]) -> Path:
        root, taken = self._new_folder(), set()
        for upload in sorted(uploads, key=lambda upload: -upload.order):
            part, path = self._new_folder(), upload.path
            with _about(upload.name):
                if path.is_dir() and not path.is_symlink():
                    copy(folder_members(path), part, self._allowance)
                elif path.is_symlink() or not path.is_file():
                    raise Refusal("is a link or a device. Put the file in its place.")
                else:
                    names = [name for name in _names_for(upload, uploads) if name not in taken]
                    copy([file_member(path, name) for name in names], part, self._allowance)
                    taken.update(names)
                    if upload.name not in names:
                        self.notes.append(f"An earlier {plain(upload.name)} is left out.")
            self._merge(part, root, upload.order)
        self._open(root, 0)
        return root

    def settle_on_bot(self, root: Path) -> Recipe:
        recipes = find_bots(root) or find_bots(root, guess=True)
        if not recipes:
            raise no_bot(root)
        recipe = choose(root, recipes, self._order_of)
        self.notes += describe(root, recipe, recipes)
        for path in _files(root):
            if not is_source(path):
                os.utime(path, (_LONG_AGO, _LONG_AGO))
        if recipe.keys:
            _write_settings(root, recipe)
        elif recipe.main.stat().st_size <= MAX_BYTES:
            # The name is the entrant's, and the version has to change with the code.
            settings, bracket, rest = decode_text(recipe.main.read_bytes()).lstrip("\ufeff").partition("\n[")
            if _OWN_NAME.search(settings):
                recipe.main.write_bytes((_OWN_NAME.sub("# ", settings) + bracket + rest).encode())
        return recipe

    def _open(self, folder: Path, depth: int) -> None:
        """Unpack the archives and notebooks that a bot may be in. Others are the bot's data."""
        for path, name in own_names(_files(folder)):
            if not path.with_name(name).exists():
                self._orders[path.rename(path.with_name(name))] = self._order_of(path)
                self.notes.append(f"{plain(path.name)} is taken for {plain(name)}.")
        has_bot = bool(find_bots(folder))
        archives = [path for path in _files(folder) if is_archive(path.name)]
        if has_bot:
            archives = [path for path in archives if depth == 0 and path.parent == folder]
        holder: Path | None = None
        for archive in sorted(archives, key=lambda path: -self._order_of(path)):
            holder = self._open_archive(archive, depth, holder) or holder
        newest = max((self._order_of(recipe.main) for recipe in find_bots(folder)), default=-1)
        for path in _files(folder):
            if path.suffix.lower() == ".ipynb" and self._order_of(path) > newest:
                self._open_notebook(path, needed=newest < 0)

    def _open_archive(self, archive: Path, depth: int, holder: Path | None) -> Path | None:
        """`holder` is a newer archive that had a bot in it. Returns this one, if it takes that place."""
        part, order = self._new_folder(), self._order_of(archive)
        with _about(archive.name):
            if depth >= self._allowance.most_nesting:
                raise Refusal(f"is inside {depth} other archives, which is more than the limit allows.")
            unpack(archive, part, self._allowance)
        self._open(part, depth + 1)
        if not find_bots(part):
            self._merge(part, archive.parent, order)
        elif not holder:
            archive.unlink()
            self._merge(top_of(part), archive.parent, order)
            return archive
        elif order < self._order_of(holder):
            archive.unlink()
            self.notes.append(f"{plain(archive.name)} is left out, for the later {plain(holder.name)}.")
        else:
            both = listed([plain(holder.name), plain(archive.name)])
            raise UserError(f"{both} each hold a bot, and nothing tells which is meant. Hand in one.")
        return None

    def _open_notebook(self, path: Path, needed: bool) -> None:
        part = self._new_folder()
        with _about(path.name, only_if=needed):
            for name, text in notebook_files(head(path, MAX_NOTEBOOK_BYTES + 1), f"{path.stem}.py").items():
                (part / name).write_bytes(text.encode(errors="replace"))
        if needed or find_bots(part):
            self.notes.append(f"The code of {plain(path.name)} is taken out of its cells.")
            self._merge(part, path.parent, self._order_of(path))

    def _merge(self, part: Path, into: Path, order: int) -> None:
        """Of two files with one name, the later is kept, or else the first."""
        for source in sorted(part.iterdir()):
            target = into / source.name
            if source.is_dir() and target.is_dir():
                self._merge(source, target, order)
            elif not target.exists() or (
                source.is_file() and target.is_file() and order > self._order_of(target)
            ):
                self._orders[source.replace(target)] = order

    def _order_of(self, path: Path) -> int:
        return next((self._orders[each] for each in (path, *path.parents) if each in self._orders), 0)

    def _new_folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self._scratch))


@contextmanager
def _about(name: str, only_if: bool = True) -> Iterator[None]:
    try:
        yield
    except Refusal as refusal:
        if only_if:
            raise UserError(f"{plain(name)} {refusal}") from None


def _files(folder: Path) -> list[Path]:
    return sorted(Path(parent, name) for parent, _, names in os.walk(folder) for name in names)


def _names_for(upload: Upload, uploads: Sequence[Upload]) -> list[str]:
    """Nothing tells a second model.bin from a first model-1.bin, so data is kept under both names."""
    if not upload.numbered or is_archive(upload.name) or upload.name.lower().endswith((".ipynb", ".toml")):
        return [upload.name]
    settings = [
        each.path for each in uploads if each.name.lower() == "bot.toml" and not each.path.is_symlink()
    ]
    named = any(upload.numbered in decode_text(head(path, MAX_BYTES)) for path in settings)
    return [upload.name, upload.numbered] if named or not is_source(upload.path) else [upload.name]


def _write_settings(root: Path, recipe: Recipe) -> None:
    lines = (f"{key} = {json.dumps(value, ensure_ascii=False)}\n" for key, value in recipe.keys.items())
    (recipe.folder / "bot.toml").write_bytes("".join(lines).encode(errors="replace"))
    # Requirements are looked for beside the bot.toml.
    near = (recipe.main.parent, *(each for each in recipe.folder.parents if each.is_relative_to(root)))
    found = [folder / "requirements.txt" for folder in (recipe.folder, *near)]
    if (first := next(filter(Path.is_file, found), None)) and not found[0].exists():
        shutil.copyfile(first, found[0])
