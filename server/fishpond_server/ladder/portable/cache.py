"""This machine's copies of packed bots, unpacked and built once for many batches."""

import faulthandler
import json
import os
import shutil
import time
from collections.abc import Callable
from contextlib import chdir, suppress
from dataclasses import replace
from hashlib import sha256
from pathlib import Path

from ...intake.assembly import Upload, assemble
from ...launch import Confinement, HostError, Program, build
from ...launch.build_cache import cache_folder
from ...launch.confinement import blame
from ...launch.folder_lock import folder_lock
from ...launch.program import name_from
from ...launch.resolving import house_bot, resolve_path
from ...launch.sandbox.stage import stage_of
from ...launch.spelling import storable
from .plan import PackedBot

# Nothing can interrupt the reading of an entry, so the process that takes longer than this over one is ended.
_READ_SECONDS = 300
# A copy is dropped when it has been unused for the first, or for the second if its name has later ones.
_UNUSED, _OUTDATED = 7 * 86400, 3600
_NOTE = "unpacked.json"


def has_file(digest: str) -> bool:
    try:
        os.utime(_files() / digest)
    except OSError:
        return False
    return True


def keep_file(digest: str, data: bytes) -> None:
    """Raises HostError."""
    try:
        _files().mkdir(0o700, parents=True, exist_ok=True)
        draft = _files() / f"{digest}.{os.urandom(4).hex()}"
        draft.write_bytes(data)
        draft.replace(_files() / digest)
    except OSError as error:
        raise HostError(f"can't keep a bot's files in {_files()}: {error.strerror}.") from None


async def prepare(bot: PackedBot, confinement: Confinement, say: Callable[[str], None]) -> Program:
    """A built bot. Its file must have been kept. Raises HostError, or UserError for a fault of the bot's."""
    confinement = replace(confinement, private=(*confinement.private, _files(), _copies()))
    if bot.house:
        program = replace(house_bot(bot.house), confinement=confinement)
    else:
        program = await _unpacked(bot, confinement, say)
    program = replace(
        program, name=bot.name, version=bot.version, env=program.env if bot.env is None else bot.env
    )
    await build(program, (), say)
    return program


def discard(bot: PackedBot) -> None:
    _drop(_copy_of(bot))


def drop_unused() -> None:
    with suppress(OSError):
        for path in _files().iterdir():
            if _age(path) > _UNUSED:
                path.unlink()
        for name in _copies().iterdir():
            for order, copy in enumerate(sorted(name.iterdir(), key=_age)):
                if _age(copy) > (_OUTDATED if order > 1 else _UNUSED):
                    _drop(copy)


async def _unpacked(bot: PackedBot, confinement: Confinement, say: Callable[[str], None]) -> Program:
    copy = _copy_of(bot)
    try:
        _copies().mkdir(0o700, parents=True, exist_ok=True)
        copy.mkdir(parents=True, exist_ok=True)
        os.utime(copy)
        async with folder_lock(copy):
            # From there, the paths in a complaint are the author's own and tell nothing of this machine.
            with chdir(copy):
                faulthandler.dump_traceback_later(_READ_SECONDS, exit=True)
                try:
                    note = _read_note(copy) or _assemble(bot, copy, confinement)
                    program = resolve_path(copy / note["folder"], confinement)
                finally:
                    faulthandler.cancel_dump_traceback_later()
    except OSError as error:
        raise HostError(f"can't unpack a bot in {_copies()}: {error.strerror}.") from None
    for line in filter(None, note["notes"].splitlines()):
        say(line)
    return program


def _assemble(bot: PackedBot, copy: Path, confinement: Confinement) -> dict[str, str]:
    upload = Upload(_files() / bot.digest, bot.file_name)
    upload.path.stat()
    try:
        program, notes = assemble([upload], copy / _folder_name(bot), None, confinement)
    except Exception as error:
        # A full disk is no fault of the entry's.
        if isinstance(cause := error.__context__, OSError) and blame(cause) is HostError:
            raise cause from None
        raise
    folder = str(program.folder.relative_to(copy))
    note = {"folder": folder, "notes": "\n".join(notes), "stage": str(stage_of(program))}
    (copy / _NOTE).write_text(json.dumps(note))
    return note


def _read_note(copy: Path) -> dict[str, str]:
    try:
        return dict(json.loads((copy / _NOTE).read_bytes()))
    except (FileNotFoundError, ValueError):
        return {}


def _drop(copy: Path) -> None:
    if note := _read_note(copy):
        (copy / _NOTE).unlink(missing_ok=True)
        shutil.rmtree(note["stage"], ignore_errors=True)
    shutil.rmtree(copy, ignore_errors=True)


def _copy_of(bot: PackedBot) -> Path:
    key = sha256(ascii((bot.digest, bot.file_name, bot.name)).encode()).hexdigest()[:24]
    return _copies() / _folder_name(bot) / key


def _folder_name(bot: PackedBot) -> str:
    return storable(name_from(bot.name))


def _age(path: Path) -> float:
    return time.time() - path.stat().st_mtime


def _files() -> Path:
    return cache_folder() / "packed"


def _copies() -> Path:
    return cache_folder() / "unpacked"
