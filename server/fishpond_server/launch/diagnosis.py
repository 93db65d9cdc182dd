"""Naming the cause, where the last output of a failed bot or build shows a common one."""

import os
import re
from contextlib import suppress
from itertools import islice
from pathlib import Path

from fishpond_protocol.errors import UserError
from fishpond_protocol.wording import plain, quote

from .executables import WINDOWS, head
from .spelling import folded, is_inside
from .versions import files_in

_NOT_FOUND = re.compile(
    r"no such file|not found|cannot find|can't (find|open|locate)|no module named|no rule to make",
    re.IGNORECASE,
)
_CRLF = "has Windows line ends (CRLF). Save it with LF, or run dos2unix on it."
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
    r"no makefile found": "make reads a file named exactly Makefile, with no ending.",
}


def diagnose(output: str, folder: Path) -> str:
    """A sentence or two with the cause and the fix, or nothing."""
    lines = output.splitlines()[-30:]
    # What is wrong with such a name is wrong only on other systems.
    if not WINDOWS and (found := _misspelled([line for line in lines if _NOT_FOUND.search(line)], folder)):
        return found
    # A shell begins its complaints with the script and the line.
    for name in sorted(set(re.findall(r"(?m)^([\w./-]+\.(?:ba)?sh): (?:line )?\d+:", "\n".join(lines)))):
        if b"\r\n" in head(folder / name) and is_inside(folder / name, folder):
            return f"{name} {_CRLF}"
    return next((cause for sign, cause in _CAUSES.items() if re.search(sign, "\n".join(lines), re.M)), "")


def _misspelled(lines: list[str], folder: Path) -> str:
    """For a file that is there, though it was not found."""
    named = [
        word
        for line in lines
        for pattern in (r"""['"`‘]([^'"`‘’]+)['"’]""", r"([^\s:'\"`]+): (?i:no such|not found|cannot exec)")
        for word in re.findall(pattern, line)
    ]
    # Both are bounded, since this runs in the process that referees.
    files: dict[Path, str] = {}
    with suppress(UserError):
        for path in islice(files_in(folder, with_output=False), 2000 if named else 0):
            files[path] = "/" + os.path.relpath(path, folder)
    for word in list(dict.fromkeys(named))[-10:]:
        inside = re.sub(rf"^(\./|.*/{re.escape(folder.name)}/|/sandbox/bot/)", "", word)
        written = re.sub(r"\\+", "/", inside).removeprefix("./")
        for path, full in files.items():
            # An import leaves out the ending, and Python's has dots for slashes.
            stem = os.path.splitext(full)[0].removesuffix("/__init__")
            for there, asked in ((full, written), (stem, written), (stem, written.replace(".", "/"))):
                end = "/".join(there.split("/")[-asked.count("/") - 1 :])
                if folded(end) == folded(asked) and (cause := _difference(inside, asked, end, path)):
                    return cause
    return ""


def _difference(word: str, asked: str, there: str, path: Path) -> str:
    if "\\" in word:
        return f"Only Windows takes \\ in a path. Write {quote(there, 200)}."
    if asked.lower() != there.lower():
        return f"The accents in the name of {quote(there, 200)} are stored as macOS does. Rename the file."
    if asked != there:
        return f"Letter case counts here: the file is {quote(there, 200)}, not {quote(asked, 200)}."
    if re.match(rb"#![^\n]*\r\n", head(path)):
        return f"{plain(there)} {_CRLF}"
    return ""
