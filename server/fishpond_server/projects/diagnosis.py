"""Naming the cause, where the last output of a failed bot or build shows a common one."""

import os
import re
from collections.abc import Iterable
from itertools import islice
from pathlib import Path

from fishpond_protocol.wording import quote

from ..system.files import head, is_inside, respelled

_NOT_FOUND = re.compile(
    r"no such file|not found|cannot find|can't (find|open|locate)|no module named|no rule to make",
    re.IGNORECASE,
)
_CRLF = "has Windows line ends (CRLF). Save it with LF, or run dos2unix on it."
_POINTER = "is a Git LFS pointer, and not the file. Run git lfs pull, and hand in the file itself."
_CAUSES = {
    r"\\r'|bad interpreter": f"A script {_CRLF}",
    r"(^|[/\s'\"])\._\w": (
        "Files whose names begin with ._ are left by macOS, and are not the bot's. "
        "Delete them: find . -name '._*' -delete"
    ),
    r"\./\S+: Permission denied": "A script has lost its execute bit. Run chmod +x on it, or use sh.",
    r"Exec format error|invalid ELF header|file format not recognized|for another platform": (
        "A file was compiled for another system. Leave out compiled files and node_modules, "
        "and let `build` make them."
    ),
    r"No such file or directory: '([A-Za-z]:[\\/]|/Users/|/content/)": (
        "That path is on another computer. Put the file in the bot's folder, and open it by a relative path."
    ),
    r"No module named '(msvcrt|winsound|winreg|win32\w+)'|cannot instantiate 'WindowsPath'": (
        "That works only on Windows. Do without it."
    ),
    r"^ModuleNotFoundError": (
        "If that is a package, name it in a requirements.txt beside the bot, and it will be installed."
    ),
    r"^UnicodeDecodeError: 'utf-8'|Non-UTF-8 code|'utf-8' codec can't decode|unmappable character": (
        "A file is not saved as UTF-8, which is the default here. Save it as UTF-8."
    ),
    r"^EOFError: EOF when reading a line": (
        'A bot has no keyboard. Move `input()` under if __name__ == "__main__":, which is not run.'
    ),
    r"java\.lang\.OutOfMemoryError": "Under a limit on memory, Java's heap gets three quarters of it.",
    r"^NameError": "The file is imported, so a name that only its `__main__` block sets is not there.",
    r"no makefile found": "make reads a file named exactly Makefile, with no ending.",
}


def lfs_notes(files: Iterable[Path]) -> list[str]:
    pointers = (path for path in files if head(path, 64).startswith(b"version https://git-lfs."))
    return [f"{quote(path.name)} {_POINTER}" for path in islice(pointers, 3)]


def diagnose(output: str, folder: Path, notes: Iterable[str] = ()) -> str:
    """A sentence or two with the cause and the fix, or nothing. `notes` are the bot's."""
    if pointers := [note for note in notes if _POINTER in note]:
        return pointers[0]
    lines = output.splitlines()[-30:]
    missing = "\n".join(filter(_NOT_FOUND.search, lines))
    for quoted, bare in re.findall(
        r"""['"`‘]([^'"`‘’\n]+)['"’]|([^\s:'"`]+): (?i:no such|not found)""", missing
    )[-10:]:
        word = re.sub(r"\\+", r"\\", quoted or bare).removeprefix("/sandbox/bot/")
        # An import leaves out the ending.
        for asked in (folder / word, folder / f"{word.replace('.', '/')}.py"):
            if (there := respelled(asked)) != asked and is_inside(there, folder):
                rule = (
                    "Only Windows takes \\ in a path"
                    if "\\" in word
                    else "Letter case and accents count here"
                )
                name = os.path.relpath(there, folder)
                return f"{rule}: the file is {quote(name, 200)}, not {quote(word, 200)}."
    # A shell begins its complaints with the script and the line.
    for name in sorted(set(re.findall(r"([\w./-]+\.(?:ba)?sh): (?:line |\d|not found)", "\n".join(lines)))):
        if b"\r\n" in head(folder / name) and is_inside(folder / name, folder):
            return f"{name} {_CRLF}"
    return next((cause for sign, cause in _CAUSES.items() if re.search(sign, "\n".join(lines), re.M)), "")
