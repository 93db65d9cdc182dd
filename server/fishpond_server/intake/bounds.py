"""Refusing an entry whose links or bot.toml reach out of it, before anything that they name is read."""

import os
from pathlib import Path

from fishpond_protocol.errors import UserError
from fishpond_protocol.wording import plain, quote

from ..launch import Program
from ..launch.resolving import BOT_KEYS, bot_toml_in
from ..launch.sandbox.own_files import check_content
from ..launch.spelling import relative
from ..launch.toml_file import read_keys


def check_entry(path: Path) -> None:
    """For a file or a folder that came in an archive, and is played where it is. Raises UserError."""
    if path.is_symlink():
        raise UserError(f"{plain(path.name)} is a link. Put the file in its place.")
    if path.is_dir():
        try:
            check_content(path)
            check_settings(path, path)
        except OSError as error:
            raise UserError(f"can't read {plain(path.name)}: {error.strerror}.") from None


def check_settings(folder: Path, entry: Path) -> None:
    """`folder` has the bot.toml, and is `entry` or inside it. Raises UserError."""
    settings = bot_toml_in(folder)
    if settings is None:
        return
    if not settings.is_file():
        raise UserError("its bot.toml is not a file.")
    keys = read_keys(Path(relative(settings, Path())), BOT_KEYS)
    # A command may name the system's programs in full.
    words = [word for key in ("run", "build") for word in keys.command(key) if not Path(word).anchor]
    for path in (*keys.texts("sources"), *(word.rpartition("=")[2] for word in words if ".." in word)):
        # ** can stand for no folder at all.
        reached = os.path.abspath(folder / path.replace("**/", ""))
        if not Path(reached).is_relative_to(os.path.abspath(entry)):
            keys.refuse(f"{quote(path, 100)} is outside the entry. Hand in everything that the bot needs.")


def check_dependencies(program: Program, entry: Path) -> None:
    """A file of requirements may name another, and a complaint about that one would quote it."""
    if not all(
        Path(os.path.realpath(path)).is_relative_to(entry.resolve()) for path in program.dependencies.files
    ):
        raise UserError("its requirements name a file outside the entry. List the packages themselves.")
