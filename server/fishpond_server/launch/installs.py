"""Making the cached environment of a bot whose dependencies fishpond's own Python does not meet."""

import re
import shutil
import venv
from collections.abc import Callable, Collection
from pathlib import Path

import trio

from fishpond_protocol.errors import UserError
from fishpond_protocol.wording import counted, plain

from .command import run_command
from .confinement import HostError, blame
from .dependencies import Dependencies
from .environment import environment
from .executables import WINDOWS
from .folder_lock import folder_lock
from .interpreters import dependencies_of, package_folders, packages_in, python_for, python_in
from .output import Tail
from .program import Program
from .sandbox.installing import run_installer

INSTALL_SECONDS = 1800
# The lines of uv's output that tell how far it has got.
_PROGRESS = re.compile(r"\s*(Resolved|Download(ing|ed)|Building|Built|Installed) ")


async def install(program: Program, secrets: Collection[str], say: Callable[[str], None]) -> None:
    """It does nothing for a bot that needs no environment, or has one already. Raises UserError."""
    dependencies, python = dependencies_of(program), python_for(program)
    if python.kind != "cached":
        return
    failed = f"the dependencies of {program.name} can't be installed"
    if dependencies.fault:
        raise UserError(f"{failed}: {dependencies.fault}")
    folder, ready = python.prefix, python.prefix / "ready"
    if ready.exists():
        return
    try:
        folder.mkdir(parents=True, exist_ok=True)
        async with folder_lock(folder):
            if ready.exists():
                return
            count = counted(len(dependencies.requirements) or 1, "package")
            say(f"Installing {count} for {program.name}...")
            # Whatever is there was left by an install that failed or was interrupted.
            await trio.to_thread.run_sync(venv.EnvBuilder(clear=True, symlinks=not WINDOWS).create, folder)
            packages = packages_in(folder)
            assert packages
            await _fetch(program, folder, secrets, say, failed)
            # Only now, so that the installer takes none of our packages for the bot's.
            (packages / "~fishpond.pth").write_text("".join(f"{path}\n" for path in package_folders()))
            if program.confinement.sandbox:
                # Under root, a bot runs as another user, whatever our umask is.
                made = (
                    folder / "bin",
                    folder / "pyvenv.cfg",
                    packages / "~fishpond.pth",
                    packages,
                    *packages.parents[:3],
                )
                for path in made:
                    path.chmod(0o755)
            ready.touch()
    except OSError as error:
        raise blame(error)(f"{failed}: can't write to {plain(str(folder))}: {error.strerror}.") from None


def installed_for(program: Program) -> list[Path]:
    """The bot's cached environment, if it has one."""
    python = python_for(program)
    return [python.prefix] if python.kind == "cached" else []


async def _fetch(
    program: Program, folder: Path, secrets: Collection[str], say: Callable[[str], None], failed: str
) -> None:
    """The one call of uv. It starts in `folder`, so it reads the user's settings and none of the bot's."""
    output, pending = Tail(), b""

    def show(data: bytes) -> None:
        nonlocal pending
        *lines, pending = (pending[-1000:] + data).split(b"\n")
        for line in lines:
            if _PROGRESS.match(text := line.decode(errors="replace")):
                say(f"  {plain(text.strip())}")

    command = [_uv(), "pip", "install", *_write_request(dependencies_of(program), folder)]
    failure = f"it did not finish in {INSTALL_SECONDS // 60} minutes"
    with trio.move_on_after(INSTALL_SECONDS):
        sinks = [output.write, show]
        if program.confinement.sandbox:
            process = await run_installer(command, folder, program.confinement, sinks)
        else:
            env = environment(["GIT_TERMINAL_PROMPT=0", "UV_NO_WRAP=1"], secrets)
            async with run_command(command, folder, env, sinks) as process:
                await process.wait()
        if not process.returncode:
            return
        failure = _reason(output.text(200)) or f"uv {process.ending}"
    said = "".join(f"\n  {line}" for line in output.text(20).splitlines())
    raise UserError(f"{failed}: {failure.rstrip('.')}.{said}")


def _write_request(dependencies: Dependencies, folder: Path) -> list[str]:
    """Write what is wanted into `folder`, and give the options for it."""
    origins = [line for line in dependencies.origins if line != "--pre"]
    lines = dependencies.requirements
    if not any(line.startswith("--") for line in origins):
        # A version such as 2.5.1+cpu is only in its maker's index, and 2.5.1 is the nearest elsewhere.
        lines = tuple(re.sub(r"(==[\d.]+)\+[\w.]+", r"\1", line) for line in lines)
    files = {
        "requirements": [*origins, *lines],
        "constraints": dependencies.constraints,
        # A package may itself depend on fishpond, which no index has.
        "overrides": ['fishpond; sys_platform == "none"'],
    }
    options = ["--python", str(python_in(folder)), "--no-progress", "--color", "never"]
    for name, content in files.items():
        if content:
            (folder / f"{name}.txt").write_text("".join(f"{line}\n" for line in content), "utf-8", "replace")
            options += [f"--{name}", f"{name}.txt"]
    options += ["--no-build"] if dependencies.wheels_only else ["--compile-bytecode"]
    if "--pre" in dependencies.origins:
        options += ["--prerelease", "allow"]
    if any(line.startswith("--extra-index-url") for line in origins):
        # The file was written for pip, which takes the best version from any index.
        options += ["--index-strategy", "unsafe-best-match"]
    return options


def _uv() -> str:
    try:
        from uv import find_uv_bin

        return find_uv_bin()
    except (ImportError, FileNotFoundError):
        if found := shutil.which("uv"):
            return found
        raise HostError("uv is not installed. Install fishpond again, which brings it.") from None


def _reason(output: str) -> str:
    """uv's own sentence for why it failed, for the first line of the error."""
    found = re.search(r"(?:Because |error: |× )(?!No solution).*", output)
    return re.sub(r"^(error: |× )", "", found[0]).replace("Because ", "because ", 1) if found else ""
