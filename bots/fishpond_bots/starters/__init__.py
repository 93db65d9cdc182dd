"""The starter projects, one folder a language and one for a game, and the copying of one."""

from pathlib import Path
from random import Random

from fishpond_protocol.errors import UserError

# Each language, and the one file that holds its strategy.
STRATEGY_FILES = {
    "python": "bot.py",
    "javascript": "strategy.js",
    "c": "strategy.c",
    "go": "strategy.go",
    "rust": "src/strategy.rs",
    "java": "src/main/java/bot/Strategy.java",
}


def first_choices(seed: int, moves: int) -> tuple[int, int]:
    """Which of so many moves an untouched starter makes first: the Python one, and each of the others."""
    return Random(seed).randrange(moves), (seed * 1664525 + 1013904223) % 2**32 * moves >> 32


def starter_files(language: str) -> dict[str, bytes]:
    """A new project's files, by their paths inside it."""
    folder = Path(__file__).parent / language
    return {
        # Kept under another name, or git and the wheel's builder would obey it here.
        ".gitignore" if path.name == "gitignore" else path.relative_to(folder).as_posix(): path.read_bytes()
        for path in sorted(folder.rglob("*"))
        if path.is_file() and "__pycache__" not in path.parts
    }


def create(language: str, folder: Path) -> None:
    """Write a starter into `folder`. If it has any of those files, raises UserError and writes nothing."""
    files = starter_files(language)
    try:
        taken = [name for name in files if (folder / name).is_symlink() or (folder / name).exists()]
        if taken:
            raise UserError(
                f"{folder} already has {', '.join(taken)}, and nothing is overwritten. Name a new folder."
            )
        for name in files:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
        for name, content in files.items():
            with (folder / name).open("xb") as file:
                file.write(content)
    except (FileExistsError, NotADirectoryError) as error:
        raise UserError(f"can't make {error.filename}: a file is in the way. Name a new folder.") from None
    except OSError as error:
        raise UserError(f"can't write {error.filename or folder}: {error.strerror}.") from None
