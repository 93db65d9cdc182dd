"""From a bot's `run` or `build` as it was written to the words that are executed."""

import os
import sys
from collections.abc import Sequence
from pathlib import Path

from fishpond_bots.loading.imports import further_roots
from fishpond_bots.loading.scripts import Start, how_to_start
from fishpond_protocol.errors import UserError
from fishpond_protocol.wording import plain, quote

from . import bootstrap
from .executables import (
    WINDOWS,
    built_for,
    command_of,
    first_line,
    is_foreign,
    is_program,
    is_shell,
    on_path,
    runs_here,
    through_shell,
    with_ending,
)
from .interpreters import Python, kit_folders, package_folders, python_for
from .program import Program
from .python_command import PythonCommand, python_command
from .spelling import is_inside, is_path, respelled

# With -P, a random.py in the current folder can't pose as the standard library's.
_KIT = (sys.executable, "-P", "-m", "fishpond_bots")
# Those of Windows' programs, on other systems.
_NOT_OUR_ENDINGS = () if WINDOWS else (".exe", ".bat", ".cmd", ".ps1")


def run_words(program: Program) -> Sequence[str]:
    """Raises UserError, saying what to install or to change."""
    if program.house:
        return (*_KIT, *program.run)
    python, command = python_for(program), python_command(program.run, program.folder)
    if command is None:
        return _with_python(program, python, _executable(program, program.run))
    start = (*command.prefix, python.executable, *command.flags)
    if command.interpreter and not _needs_kit(command, program.folder):
        # In the sandbox, the tool could fetch nothing.
        by_tool = command.through_tool and not program.confinement.sandbox
        if by_tool and on_path(program.run[len(command.prefix)]):
            return program.run
        return (*start, *command.rest)
    if python.kind == "ours":
        return (*start, *_KIT[1:], *command.rest)
    # A bare `python` may be too old for the kit, and says nothing of which Python the author wants.
    stand_in = sys.executable if python.executable in ("py", "python", "python3") else ""
    folders = os.pathsep.join(kit_folders()), os.pathsep.join(package_folders())
    return (*start, bootstrap.__file__, stand_in, *folders, *command.rest)


def build_words(program: Program) -> Sequence[str]:
    """Raises UserError, as `run_words` does."""
    python, command = python_for(program), python_command(program.build, program.folder)
    if command and not command.through_tool:
        named = command.interpreter
        if not (named and is_installed(named, program.folder)):
            executable = sys.executable if python.kind == "named" else python.executable
            return (*command.prefix, executable, *command.flags, *command.rest)
    return _with_python(program, python, _executable(program, program.build))


def is_installed(word: str, folder: Path) -> bool:
    """Whether a command that is run in `folder` may begin with this word."""
    return runs_here(with_ending(folder / word)) if is_path(word) else on_path(word)


def install_advice(program: Program) -> str:
    return "".join(f"\n{plain(line)}" for line in program.install.strip().splitlines())


def _needs_kit(command: PythonCommand, folder: Path) -> bool:
    if command.script is None:
        return False
    script = os.path.abspath(command.script)
    try:
        roots = [os.path.dirname(script), *further_roots(script, str(folder))]
        return how_to_start(script, roots) is not Start.BY_ITSELF
    except OSError:
        return False


def _with_python(program: Program, python: Python, words: Sequence[str]) -> Sequence[str]:
    """The command, in which `python` means the bot's environment if it has one."""
    if python.kind == "named" or not (program.dependencies or python.kind == "venv"):
        return words
    folder = os.path.dirname(python.executable)
    if WINDOWS:
        return ("env", f"PATH={folder};{os.environ.get('PATH', '')}", *words)
    return ("/bin/sh", "-c", 'PATH="$0:$PATH"; exec "$@"', folder, *words)


def _executable(program: Program, words: Sequence[str]) -> Sequence[str]:
    """A program in the bot's folder comes before one of that name on the PATH."""
    first, *rest = words
    stem, ending = os.path.splitext(first)
    names = [first]
    # Beside Windows' name for a program may stand ours, as gradlew does beside gradlew.bat.
    if ending.lower() in _NOT_OUR_ENDINGS:
        names = [first] * (ending.lower() == ".exe") + [stem, f"{stem}.sh", f"{stem}.out"]
    in_folder = ending.lower() in _NOT_OUR_ENDINGS and os.path.isfile(program.folder / first)
    for name in names:
        if found := _own_program(program, with_ending(program.folder / name)):
            return (*found, *rest)
        if not is_path(name) and not in_folder and on_path(name):
            mend = is_shell(name) and rest and _may_read(program, program.folder / rest[0])
            mended = mend and through_shell([name], program.folder / rest[0])
            return (*mended, *rest[1:]) if mended else (name, *rest)
    if found := _own_program(program, respelled(program.folder / names[0])):
        return (*found, *rest)
    raise UserError(_why_not(program, first))


def _own_program(program: Program, path: Path) -> list[str] | None:
    if not _may_read(program, path):
        return [str(path)] if runs_here(path) else None
    if path.suffix.lower() in _NOT_OUR_ENDINGS[1:] and not first_line(path):
        return None
    return command_of(path) if is_program(path) or (path.suffix == ".sh" and path.is_file()) else None


def _may_read(program: Program, path: Path) -> bool:
    """A script's text can become part of the command, and so must not come from outside a sandbox."""
    return is_inside(path, program.folder) or not program.confinement.sandbox


def _why_not(program: Program, word: str) -> str:
    local, advice = program.folder / word, install_advice(program)
    start = f"{program.name} can't start:"
    for path in (local, Path(f"{local}.exe")):
        if is_foreign(path):
            return (
                f"{start} {plain(path.name)} was compiled for {built_for(path)}. "
                f"Put its sources in the folder, with a `build` in bot.toml.{advice}"
            )
    if WINDOWS and os.path.isfile(local):
        return f"{start} {plain(str(local))} is no .exe, .bat or .cmd file. Name the program that runs it."
    shell = not WINDOWS and word.lower() in ("cmd", "cmd.exe", "powershell")
    if shell or word.lower().endswith(_NOT_OUR_ENDINGS[1:]):
        return f"{start} {quote(word, 200)} is for Windows. Put its command in bot.toml, or in a .sh file."
    if os.path.isfile(local):
        return f"{start} {plain(str(local))} is not executable (chmod +x)."
    if is_path(word):
        return f"{start} there is no file {quote(word, 200)}.{advice}"
    return f"{program.name} needs {quote(word)}, which is not installed or not on the PATH." + (
        advice or f" Install {plain(word)} and try again."
    )
