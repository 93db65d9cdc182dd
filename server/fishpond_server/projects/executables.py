"""Finding the program that a command begins with, even if it came from another system."""

import os
import re
import shutil
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from fishpond_protocol.errors import UserError
from fishpond_protocol.wording import plain, quote

from ..sandbox import TOOLS
from ..system.errors import HostError
from ..system.files import WINDOWS, head, is_inside, respelled
from .commands import is_path
from .program import Program

_SYSTEMS = {
    b"\x7fELF": "Linux",
    **dict.fromkeys((b"MZ\x90\x00", b"MZx\x00"), "Windows"),
    **dict.fromkeys((b"\xcf\xfa\xed\xfe", b"\xce\xfa\xed\xfe", b"\xca\xfe\xba\xbe"), "macOS"),
}
_HERE = {"darwin": "macOS", "win32": "Windows"}.get(sys.platform, "Linux")
# What Windows can start, and adds to a name that has none of them.
_ENDINGS = (".com", ".exe", ".bat", ".cmd")
_SHELLS = ("sh", "bash", "dash", "zsh", "ksh")
_BOM = b"\xef\xbb\xbf"
# Linux takes no longer argument.
_LONGEST_SCRIPT = 2**17 - 1


def built_for(path: Path) -> str | None:
    """The system that a compiled file is for."""
    return _SYSTEMS.get(head(path, 4))


def is_program(path: Path) -> bool:
    """Whether a file can be started here, though it may have lost its execute bit."""
    if system := built_for(path):
        return system == _HERE
    marked = path.suffix.lower() in _ENDINGS if WINDOWS else os.access(path, os.X_OK)
    return os.path.isfile(path) and bool(first_line(path) or (marked and (WINDOWS or not path.suffix)))


def with_ending(path: Path) -> Path:
    """On Windows, bot.exe for bot and gradlew.bat for gradlew, if that file is there."""
    endings = _ENDINGS if WINDOWS and path.suffix.lower() not in _ENDINGS else ()
    return next(filter(os.path.isfile, (Path(f"{path}{ending}") for ending in endings)), path)


def on_path(name: str) -> bool:
    """Whether a command may begin with this name."""
    if not WINDOWS:
        return bool(shutil.which(name))
    found = (with_ending(Path(folder.strip('"'), name)) for folder in os.get_exec_path() if folder)
    path = next((path for path in found if path.suffix.lower() in _ENDINGS and os.path.isfile(path)), None)
    # Where Python is not installed, Windows has a python.exe there that only offers to install it.
    stub = path and path.parent.name == "WindowsApps" and path.stem.lower().startswith("python")
    # windows_reaper.py does the work of `env`.
    return name == "env" or bool(path and not stub)


def first_line(path: Path) -> list[str]:
    """The words after a script's #!, less any `env`."""
    found = re.match(rb"#!([^\r\n]*)", head(path).removeprefix(_BOM))
    words = os.fsdecode(found[1]).split() if found else []
    if words and os.path.basename(words[0]) == "env":
        words = words[2:] if words[1:2] == ["-S"] else words[1:]
    return words


def executable(program: Program, words: Sequence[str]) -> list[str]:
    """The words to execute. A program in the bot's folder comes before one of that name on the PATH.

    Raises UserError, saying what to install or to change, or HostError for a missing toolchain.
    """
    first, *rest = words
    stem, ending = os.path.splitext(first)
    # Beside Windows' name for a program may stand ours, as gradlew does beside gradlew.bat.
    names = [first, stem, f"{stem}.sh"] if ending.lower() in _ENDINGS and not WINDOWS else [first]
    for name in names:
        if found := _own_program(program, with_ending(program.folder / name)):
            return [*found, *rest]
        if not is_path(name) and on_path(name) and not (name != first and (program.folder / first).exists()):
            script = name in _SHELLS and rest and _cleaned(program, [name], program.folder / rest[0])
            return [*script, *rest[1:]] if script else [name, *rest]
    for name in names:
        if found := _own_program(program, respelled(program.folder / name)):
            return [*found, *rest]
    raise _why_not(program, first)


def install_advice(program: Program) -> str:
    return "".join(f"\n{plain(line)}" for line in program.install.strip().splitlines())


def _own_program(program: Program, path: Path) -> list[str] | None:
    interpreter = first_line(path) or ["sh"] * (path.suffix.lower() == ".sh" and path.is_file())
    if not (interpreter or is_program(path)):
        return None
    if not interpreter or (program.untrusted and not is_inside(path, program.folder)):
        with suppress(OSError):
            if not os.access(path, os.X_OK) and is_inside(path, program.folder):
                path.chmod(0o755)
        return [str(path)]
    # As #!/opt/homebrew/bin/python3 is, it may be another machine's.
    if not os.path.exists(interpreter[0]):
        interpreter[0] = os.path.basename(interpreter[0])
    if WINDOWS and interpreter[0].startswith("python") and not on_path(interpreter[0]):
        interpreter[0] = sys.executable
    is_shell = os.path.basename(interpreter[0]) in _SHELLS and not WINDOWS
    return (is_shell and _cleaned(program, interpreter, path)) or [*interpreter, path.as_posix()]


def _cleaned(program: Program, shell: list[str], path: Path) -> list[str] | None:
    """For a script with Windows' line ends or mark, words that run a clean copy under its name."""
    # The script's text becomes part of the command, and so must not come from outside a sandbox.
    text = (
        head(path, _LONGEST_SCRIPT + 1) if is_inside(path, program.folder) or not program.untrusted else b""
    )
    clean = text.removeprefix(_BOM).replace(b"\r\n", b"\n")
    if clean == text or len(text) > _LONGEST_SCRIPT or b"\0" in text:
        return None
    return [*shell, "-c", os.fsdecode(clean), str(path)]


def _why_not(program: Program, word: str) -> UserError:
    local, advice = program.folder / word, install_advice(program)
    if system := built_for(local) or built_for(Path(f"{local}.exe")):
        why = f"it was compiled for {system}. Put its sources beside it, with a `build` in bot.toml.{advice}"
    elif not WINDOWS and re.fullmatch(r"cmd(\.exe)?|powershell|.*\.(bat|cmd|ps1)", word, re.IGNORECASE):
        why = "it is for Windows. Put its command in bot.toml, or in a .sh file."
    elif os.path.isfile(local):
        why = "it is no program. Name the program that runs it, or give it a #! line."
    elif is_path(word):
        why = f"there is no such file.{advice}"
    else:
        missing = f"{program.name} needs {quote(word)}, which is not installed or not on the PATH."
        advice = advice or f" Install {plain(word)} and try again."
        return (HostError if word in TOOLS else UserError)(missing + advice)
    return UserError(f"{program.name} can't start {quote(word, 200)}: {why}")
