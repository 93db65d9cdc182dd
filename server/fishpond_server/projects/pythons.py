"""The Python that a bot runs on: its own, or fishpond's, or an environment with the packages it lacks."""

import os
import re
import site
import subprocess
import sys
import venv
from collections.abc import Callable, Sequence
from functools import cache
from hashlib import sha256
from pathlib import Path
from urllib.request import url2pathname

import msgpack
import trio
from uv import find_uv_bin

import fishpond_bots
import fishpond_protocol
from fishpond_protocol.errors import UserError
from fishpond_protocol.wording import counted, plain

from ..process import Tail, run_command
from ..sandbox import run_installer
from ..system.errors import blame
from ..system.files import WINDOWS, cache_folder, head
from ..system.locks import folder_lock
from . import bootstrap
from .commands import is_path, python_command
from .executables import executable, is_program, on_path, with_ending
from .program import KIT, Program
from .requirements import Requirements
from .variables import environment

INSTALL_SECONDS = 1800
_UNVERSIONED = ("py", "python", "python3", "python{}.{}".format(*sys.version_info))
# The lines of uv's output that tell how far it has got.
_PROGRESS = re.compile(rb"\s*(Resolved|Download(ing|ed)|Building|Built|Installed) ")


async def python_for(program: Program, say: Callable[[str], None]) -> str:
    """It installs what has to be. Raises UserError."""
    command, needs = python_command(program.run, program.folder), program.requirements
    named = command.interpreter if command else ""
    if is_path(named) and is_program(path := with_ending(program.folder / named)):
        return str(path)
    is_installed = bool(named) and not is_path(named) and on_path(named)
    if is_installed and named not in _UNVERSIONED:
        return named
    folders = [program.folder / name for name in (".venv", "venv", "env")]
    own = [str(_python_in(folder)) for folder in folders if _is_environment(folder)]
    own += [named] * (is_installed and not program.untrusted)
    if not needs:
        return (*own, sys.executable)[0]
    folder = cache_folder() / "environments" / _key(needs, program.sandboxed)
    if not (folder / "ready").exists():
        # uv runs the Python that it is asked about.
        for python in (*own * (not program.untrusted), sys.executable):
            if await _has_all(python, needs):
                return python
        await _make_environment(program, folder, say)
    return str(_python_in(folder))


def packages_of(python: str) -> tuple[Path, ...]:
    """The environment that a sandbox has to show, if it is one of the cache's."""
    return (
        tuple(Path(python).parents)[1:2]
        if Path(python).is_relative_to(cache_folder() / "environments")
        else ()
    )


def command_for(program: Program, words: Sequence[str], python: str, *, kit: bool) -> list[str]:
    """The words to execute, with the bot's Python. With `kit`, a Python file runs under the kit."""
    command = python_command(words, program.folder)
    if command is None:
        words, folder = executable(program, words), os.path.dirname(python)
        if not folder:
            return words
        if WINDOWS:
            return ["env", f"PATH={folder};{os.environ.get('PATH', '')}", *words]
        return ["/bin/sh", "-c", 'PATH="$0:$PATH"; exec "$@"', folder, *words]
    if not (kit and command.script):
        return [python, *command.flags, *command.rest]
    if python == sys.executable:
        return [python, *command.flags, *KIT, *command.rest]
    folders = (os.pathsep.join(_kit_folders()), os.pathsep.join(_package_folders()))
    return [python, *command.flags, bootstrap.__file__, sys.executable, *folders, *command.rest]


def _python_in(folder: Path) -> Path:
    return folder / ("Scripts/python.exe" if WINDOWS else "bin/python")


def _is_environment(folder: Path) -> bool:
    """A virtual environment that is not fishpond's, and did not come from another machine."""
    home = re.search(r"(?m)^home *= *(.*\S)", head(folder / "pyvenv.cfg", 4096).decode(errors="replace"))
    works = home and os.path.isdir(home[1]) and is_program(_python_in(folder))
    return bool(works) and not folder.samefile(sys.prefix)


@cache
def _kit_folders() -> list[str]:
    return list(
        dict.fromkeys(os.path.dirname(each.__path__[0]) for each in (fishpond_bots, fishpond_protocol))
    )


@cache
def _package_folders() -> list[str]:
    """Where everything that is installed with fishpond is imported from."""
    user = [site.getusersitepackages()] if site.ENABLE_USER_SITE else []
    folders = [*_kit_folders(), *user, *site.getsitepackages(), os.path.dirname(msgpack.__path__[0])]
    return list(filter(os.path.isdir, dict.fromkeys(folders)))


def _key(needs: Requirements, sandboxed: bool) -> str:
    """The same for bots that need the same. It changes when a local wheel or package does."""
    local = [Path(url2pathname(path)) for path in re.findall(r"file://(\S+)", " ".join(needs.places))]
    files = [file for path in local for file in (path, *path.glob("*.whl"), *path.glob("**/*.py"))]
    changes = [
        file.stat().st_mtime_ns for file in sorted(files) if file.is_file() and "build" not in file.parts
    ]
    project = needs.project and (needs.project, needs.project.read_bytes())
    asked = (sorted(needs.names), sorted(needs.constraints), needs.places, project, changes)
    return sha256(ascii((asked, sys.version, sys.executable, sandboxed)).encode()).hexdigest()[:24]


async def _has_all(python: str, needs: Requirements) -> bool:
    if needs.project or any(not line.startswith("-") for line in needs.places):
        return False
    # With no index, uv succeeds only if there is nothing to install.
    ask = ["pip", "install", "--dry-run", "--no-index", "--no-config", "--no-cache", "--python", python]
    done = await trio.run_process(
        [find_uv_bin(), *ask, "--break-system-packages", "--requirements", "-"],
        stdin="\n".join(line.partition(" --")[0] for line in needs.names).encode(),
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        env={name: value for name, value in os.environ.items() if not name.startswith("UV_")},
        check=False,
    )
    return not (done.returncode or needs.constraints)


async def _make_environment(program: Program, folder: Path, say: Callable[[str], None]) -> None:
    failed = f"the dependencies of {program.name} can't be installed"
    try:
        folder.mkdir(parents=True, exist_ok=True)
        async with folder_lock(folder):
            if (folder / "ready").exists():
                return
            say(
                f"Installing {counted(len(program.requirements.names) or 1, 'package')} for {program.name}..."
            )
            # Whatever is there was left by an install that failed or was interrupted.
            await trio.to_thread.run_sync(venv.EnvBuilder(clear=True, symlinks=not WINDOWS).create, folder)
            [packages] = folder.glob("Lib/site-packages" if WINDOWS else "lib/python3.*/site-packages")
            if failure := await _install(program, folder, say):
                raise UserError(f"{failed}: {failure}")
            # Only now, so that the installer takes none of our packages for the bot's.
            (ours := packages / "~fishpond.pth").write_text(
                "".join(f"{path}\n" for path in _package_folders())
            )
            # Under root, a sandboxed bot runs as another user, whatever our umask is.
            for path in (_python_in(folder).parent, folder / "pyvenv.cfg", ours, *ours.parents[:4]):
                path.chmod(0o755)
            (folder / "ready").touch()
    except OSError as error:
        raise blame(error)(f"{failed}: can't write to {plain(str(folder))}: {error.strerror}.") from None


async def _install(program: Program, folder: Path, say: Callable[[str], None]) -> str | None:
    """Returns why it failed. uv starts in `folder`, so it reads the user's settings and none of the bot's."""
    output, confinement, unfinished = Tail(), program.confinement, b""

    def show(data: bytes) -> None:
        nonlocal unfinished
        output.write(data)
        # uv writes a line in pieces, and a read may end between two of them.
        *lines, unfinished = (unfinished[:1000] + data).split(b"\n")
        for line in filter(_PROGRESS.match, lines):
            say(f"  {plain(line.decode(errors='replace').strip())}")

    command = [find_uv_bin(), "pip", "install", *_write_request(program.requirements, folder)]
    failure = f"it did not finish in {INSTALL_SECONDS // 60} minutes"
    with trio.move_on_after(INSTALL_SECONDS):
        if program.sandboxed:
            process = await run_installer([*command, "--no-build"], folder, confinement.private, [show])
        else:
            env = environment(["GIT_TERMINAL_PROMPT=0", "UV_NO_WRAP=1"], confinement.secrets)
            async with run_command([*command, "--compile-bytecode"], folder, env, [show]) as process:
                await process.wait()
        if not process.returncode:
            return None
        # uv's own sentence for why it failed goes on the first line.
        found = re.search(r"(?:(?=Because )|error: |× )(?!No solution)(.*)", output.text(200))
        failure = found[1].replace("Because ", "because ", 1).rstrip(".") if found else f"uv {process.ending}"
    return f"{failure}." + "".join(f"\n  {line}" for line in output.text(20).splitlines())


def _write_request(needs: Requirements, folder: Path) -> list[str]:
    """Write what is wanted into `folder`, and give the options for it."""
    places, names = [line for line in needs.places if line != "--pre"], needs.names
    if not any(line.startswith("-") for line in places):
        # A version such as 2.5.1+cpu is only in its maker's index, and 2.5.1 is the nearest elsewhere.
        names = [re.sub(r"(==[\d.]+)\+[\w.]+", r"\1", line) for line in names]
    files = {
        "requirements": [*places, *names],
        "constraints": needs.constraints,
        # A package may itself depend on fishpond, which no index has.
        "overrides": ['fishpond; sys_platform == "none"'],
    }
    options = ["--python", str(_python_in(folder)), "--no-progress", "--color", "never"]
    for name, lines in files.items():
        if lines:
            (folder / f"{name}.txt").write_text("".join(f"{line}\n" for line in lines), "utf-8", "replace")
            options += [f"--{name}", f"{name}.txt"]
    options += ["--requirements", str(needs.project)] * bool(needs.project)
    options += ["--prerelease", "allow"] * ("--pre" in needs.places)
    # The file was written for pip, which takes the best version from any index.
    many_indexes = any(line.startswith("--extra-index-url") for line in places)
    return options + ["--index-strategy", "unsafe-best-match"] * many_indexes
