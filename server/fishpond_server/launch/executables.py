"""Starting a bot's own program, even if it came from another system, or out of an archive."""

import os
import re
import shutil
import stat
import sys
from contextlib import suppress
from pathlib import Path

_MACH_O = (b"\xcf\xfa\xed\xfe", b"\xce\xfa\xed\xfe", b"\xca\xfe\xba\xbe")
_SYSTEMS = {b"\x7fELF": "Linux", b"MZ\x90\x00": "Windows", b"MZx\x00": "Windows"} | dict.fromkeys(
    _MACH_O, "macOS"
)
WINDOWS = sys.platform == "win32"
_HERE = {"darwin": "macOS", "win32": "Windows"}.get(sys.platform, "Linux")
#: What Windows can start, and adds to a name that has none of them.
_ENDINGS = (".com", ".exe", ".bat", ".cmd")
_SHELLS = ("sh", "bash", "dash", "zsh", "ksh")
_BOM = b"\xef\xbb\xbf"
# Linux takes no longer argument.
_LONGEST_SCRIPT = 2**17 - 1


def head(path: Path, size: int = 256) -> bytes:
    """A file's first bytes, or none if it is no file or can't be read."""
    with suppress(OSError):
        if os.path.isfile(path):
            with path.open("rb") as file:
                return file.read(size)
    return b""


def built_for(path: Path) -> str | None:
    """The system that a compiled file is for."""
    return _SYSTEMS.get(head(path, 4))


def is_foreign(path: Path) -> bool:
    return built_for(path) not in (None, _HERE)


def is_executable(path: Path) -> bool:
    """Whether a file has the execute bit. Windows has none, so there it is whether it would be given one."""
    if WINDOWS:
        return path.suffix.lower() in _ENDINGS or bool(built_for(path) or first_line(path))
    return os.access(path, os.X_OK)


def runs_here(path: Path) -> bool:
    return os.path.isfile(path) and is_executable(path) and not is_foreign(path)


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


def is_program(path: Path) -> bool:
    """Whether a file can be started, though it may have lost its execute bit."""
    return runs_here(path) or built_for(path) == _HERE or bool(first_line(path))


def first_line(path: Path) -> list[str]:
    """The words after a script's #!, less any `env`."""
    found = re.match(rb"#!([^\r\n]*)", head(path).removeprefix(_BOM))
    words = os.fsdecode(found[1]).split() if found else []
    if words and os.path.basename(words[0]) == "env":
        words = words[2:] if words[1:2] == ["-S"] else words[1:]
    return words


def is_shell(word: str) -> bool:
    return os.path.basename(word) in _SHELLS


def command_of(path: Path) -> list[str]:
    """The words that start a program of the bot's."""
    if built_for(path) == _HERE and not is_executable(path):
        with suppress(OSError):
            path.chmod(path.stat().st_mode | stat.S_IXUSR)
    interpreter = first_line(path) or (["sh"] if path.suffix.lower() == ".sh" else [])
    if not interpreter:
        return [str(path)]
    # As #!/opt/homebrew/bin/python3 is.
    moved = interpreter[0].startswith("/") and not os.path.exists(interpreter[0])
    if moved and on_path(name := os.path.basename(interpreter[0])):
        interpreter[0] = name
    if WINDOWS:
        # Its Python has no python3.exe.
        if os.path.basename(interpreter[0]).startswith("python") and not on_path(interpreter[0]):
            interpreter[0] = "python" if on_path("python") else sys.executable
        return [*interpreter, path.as_posix()]
    if is_shell(interpreter[0]) and (mended := through_shell(interpreter, path)):
        return mended
    sound = re.match(rb"#![^\r\n]*\n", head(path)) and os.access(path, os.X_OK) and not moved
    return [str(path)] if sound else [*interpreter, str(path)]


def through_shell(shell: list[str], path: Path) -> list[str] | None:
    """For a script with Windows' line ends or mark, words that run a clean copy under its name."""
    text = head(path, _LONGEST_SCRIPT + 1)
    clean = text.removeprefix(_BOM).replace(b"\r\n", b"\n")
    if clean == text or len(text) > _LONGEST_SCRIPT or b"\0" in text:
        return None
    return [*shell, "-c", os.fsdecode(clean), str(path)]
