"""One entrant's files, as they were handed in, made into a folder that is a bot."""

import os
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import trio

from fishpond_protocol.errors import UserError
from fishpond_protocol.wording import listed, plain

from ..projects import Confinement, Manifest, build, connects, is_code, resolve_entry
from ..system.child import Caller
from ..system.errors import HostError, blame
from ..system.files import head
from .choice import choose, describe, no_bot, own_names
from .detection import RUN_SH, Recipe, find_bots, top_of
from .members import Refusal, file_member, folder_members, is_archive
from .unpacking import Allowance, copy, replacing, unpack


class Upload(NamedTuple):
    """A file, or a folder of them. A link is refused."""

    path: Path
    #: The name that its author gave it.
    name: str
    #: Greater for a later one, where that is known.
    order: int = 0
    #: The name that it had before a resubmission's number was taken off, which may have been its own.
    numbered: str = ""


async def take_in(
    uploads: Sequence[Upload],
    folder: Path,
    confinement: Confinement,
    reader: Caller,
    allowance: Allowance | None = None,
) -> tuple[Path, list[str]]:
    """Put the entry in `folder`, in place of what is there. Raises UserError with the reason, or HostError.

    Returns the folder that has its bot.toml, and what was chosen or left out, in sentences. Nothing of the
    entry is run, except that a run.sh is read by `reader` and tried under `confinement`.
    """
    work = _Assembly(allowance or Allowance())
    try:
        await trio.to_thread.run_sync(work.gather, uploads, folder)
        recipes = await trio.to_thread.run_sync(lambda: find_bots(folder) or find_bots(folder, guess=True))
        script = next(
            (at / RUN_SH for at in (folder, *(r.folder for r in recipes)) if (at / RUN_SH).is_file()), None
        )
        if script and all(recipe.keys for recipe in recipes):
            if await _starts_bot(script, recipes, folder, confinement, reader):
                return script.parent, [*work.notes, f"With no bot.toml, it is started by its {RUN_SH}."]
            work.notes.append(f"Its {RUN_SH} is passed over, because it does not connect to the server.")
        if not recipes:
            raise no_bot(folder)
        recipe = choose(folder, recipes, lambda path: work.order_of(path, folder))
        if recipe.keys:
            _write_manifest(recipe, folder)
        return recipe.folder, [*work.notes, *describe(folder, recipe, recipes)]
    except OSError as error:
        raise blame(error)(f"its files can't be read or unpacked: {error.strerror or error}.") from None


async def _starts_bot(
    script: Path, recipes: Sequence[Recipe], root: Path, confinement: Confinement, reader: Caller
) -> bool:
    """It follows the build that the entry would have without it. If it starts the bot, its bot.toml stays."""
    builds = [each.keys for each in recipes if each.folder == script.parent and "build" in each.keys]
    _write_manifest(Recipe(script, script.parent, {**(*builds, {})[0], "run": [f"./{RUN_SH}"]}), root)
    try:
        if await connects(await build(await resolve_entry(script.parent, confinement, reader))):
            return True
    except HostError:
        raise
    except UserError:
        pass
    (script.parent / "bot.toml").unlink()
    return False


class _Assembly:
    def __init__(self, allowance: Allowance) -> None:
        self.notes: list[str] = []
        self._allowance = allowance
        # Of files and folders. Any other has the order of the folder that it is in.
        self._orders: dict[Path, int] = {}

    def gather(self, uploads: Sequence[Upload], folder: Path) -> None:
        with replacing(folder) as self._scratch:
            root = self._unpack(uploads)
            bots = find_bots(root) or find_bots(root, guess=True)
            self._top = Path(os.path.commonpath([top_of(root), *(recipe.folder for recipe in bots)]))
            self._top.rename(self._scratch / "draft")

    def order_of(self, path: Path, folder: Path) -> int:
        """Of a file that has been gathered into `folder`."""
        return self._order_of(self._top / path.relative_to(folder))

    def _unpack(self, uploads: Sequence[Upload]) -> Path:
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

    def _open(self, folder: Path, depth: int) -> None:
        """Unpack the archives that a bot may be in. Others are the bot's data."""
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
def _about(name: str) -> Iterator[None]:
    try:
        yield
    except Refusal as refusal:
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
    named = any(upload.numbered.encode() in head(path, 2**20) for path in settings)
    return [upload.name, upload.numbered] if named or not is_code(upload.path) else [upload.name]


def _write_manifest(recipe: Recipe, root: Path) -> None:
    (recipe.folder / "bot.toml").write_bytes(Manifest(**recipe.keys).as_toml())
    # Requirements are looked for beside the bot.toml.
    near = (recipe.main.parent, *(each for each in recipe.folder.parents if each.is_relative_to(root)))
    found = [folder / "requirements.txt" for folder in (recipe.folder, *near)]
    if (first := next(filter(Path.is_file, found), None)) and not found[0].exists():
        shutil.copyfile(first, found[0])
