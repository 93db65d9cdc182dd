"""The private copy of a bot that a sandbox starts from. The bot's own folder is never shown or written to."""

import os
from collections.abc import Sequence
from hashlib import sha256
from pathlib import Path

from ..build_cache import cache_folder
from ..program import Program
from .inside import FOLDER
from .own_files import root_of


def stage_of(program: Program) -> Path:
    """A folder in the cache. Once the bot is built, it holds `files` and the `digest` of their sources."""
    key = ascii((os.path.abspath(program.folder), program.build, program.run, program.env))
    return cache_folder() / "sandbox" / sha256(key.encode()).hexdigest()[:32]


def as_staged(words: Sequence[str], program: Program, files: Path) -> list[str]:
    """A bot's command, with each path that would miss the copy in `files` made relative to that."""
    root = root_of(program)

    def moved(word: str) -> str:
        option = word[: word.find("=") + 1] if word.startswith("-") else ""
        text = word.removeprefix(option)
        path = Path(os.path.abspath(program.folder / text))
        if not path.is_relative_to(root) or not text:
            return word
        if os.path.lexists(files / path.relative_to(root)):
            stays = root == Path(os.path.abspath(program.folder)) and not os.path.isabs(text)
            return word if stays else f"{option}./{path.relative_to(root)}"
        # Such as the Python that fishpond runs on, in a checkout that is the current folder.
        return option + str(path) if "/" in text and not program.project and path.is_file() else word

    return list(map(moved, words))


def as_inside(command: Sequence[str], files: Path) -> list[str]:
    return [
        FOLDER + word.removeprefix(str(files)) if word.startswith(f"{files}/") else word for word in command
    ]
