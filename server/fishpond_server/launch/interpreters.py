"""Which Python a bot runs on. It is chosen by reading files, and nothing is run to find out."""

import os
import re
import site
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cache
from hashlib import sha256
from importlib.machinery import PathFinder
from importlib.metadata import Distribution, distributions
from importlib.util import find_spec
from pathlib import Path
from typing import Literal, NamedTuple
from urllib.parse import unquote

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

import fishpond_bots
import fishpond_protocol
from fishpond_bots.loading.imports import read_sources

from .build_cache import cache_folder
from .dependencies import Dependencies
from .executables import WINDOWS, head, on_path, runs_here, with_ending
from .program import Program
from .python_command import python_command
from .spelling import is_path

_OUR_VERSION = sys.version_info[:2]
_OLDEST_FOR_KIT = (3, 11)


class Python(NamedTuple):
    #: fishpond's own, an environment in the cache, the bot's virtual environment, or whichever `run` names.
    kind: Literal["ours", "cached", "venv", "named"]
    executable: str

    @property
    def prefix(self) -> Path:
        """For a virtual environment, its folder."""
        return Path(self.executable).parents[1]


OURS = Python("ours", sys.executable)


def python_for(program: Program) -> Python:
    command, dependencies = python_command(program.run, program.folder), dependencies_of(program)
    named = command.interpreter if command else ""
    if is_path(named) and runs_here(path := with_ending(program.folder / named)):
        return Python("named", str(path))
    found = bool(named) and not is_path(named) and on_path(named)
    if found and named not in ("py", "python", "python3", "python{}.{}".format(*_OUR_VERSION)):
        return Python("named", named)
    if command or dependencies:
        for name in (".venv", "venv", "env"):
            if _suits(program.folder / name, dependencies, command and command.script):
                return Python("venv", str(python_in(program.folder / name)))
    if dependencies:
        if _meet(dependencies, _our_packages()):
            return OURS
        return Python("cached", str(python_in(cache_folder() / "environments" / _key(dependencies))))
    return Python("named", named) if found and not program.confinement.sandbox else OURS


def python_in(venv: Path) -> Path:
    return venv / ("Scripts/python.exe" if WINDOWS else "bin/python")


def packages_in(venv: Path) -> Path | None:
    return max(venv.glob("Lib/site-packages" if WINDOWS else "lib/python3.*/site-packages"), default=None)


def dependencies_of(program: Program) -> Dependencies:
    """As they are installed."""
    return program.dependencies.from_our_index() if program.confinement.sandbox else program.dependencies


@cache
def kit_folders() -> list[str]:
    """Where the kit and the protocol are imported from."""
    packages = (fishpond_bots, fishpond_protocol)
    return list(dict.fromkeys(os.path.dirname(package.__path__[0]) for package in packages))


@cache
def package_folders() -> list[str]:
    """Where everything that is installed with fishpond is imported from."""
    user = [site.getusersitepackages()] if site.ENABLE_USER_SITE else []
    # A package may have been put on the path in another way, as by PYTHONPATH or a .pth file.
    specs = [find_spec(name) for name in ("fishpond_server", "fishpond_clients", "msgpack", "numpy")]
    others = [os.path.dirname(os.path.dirname(spec.origin)) for spec in specs if spec and spec.origin]
    return list(
        filter(os.path.isdir, dict.fromkeys([*kit_folders(), *user, *site.getsitepackages(), *others]))
    )


def not_in(folders: list[str], modules: Iterable[str]) -> set[str]:
    """Those of these top-level modules that are neither in the standard library nor in these folders."""
    others = set(modules) - sys.stdlib_module_names
    return {name for name in others if not PathFinder.find_spec(name, folders)}


def _suits(venv: Path, dependencies: Dependencies, script: Path | None) -> bool:
    """Whether a folder is a virtual environment that works here, and has what the bot needs."""
    if not (os.path.isfile(venv / "pyvenv.cfg") and runs_here(python_in(venv))):
        return False
    packages = packages_in(venv)
    found = packages and re.fullmatch(r"python3\.(\d+)t?", packages.parent.name)
    if WINDOWS:
        # The folder's name has no version, and python.exe is there even if it came from another machine.
        settings = head(venv / "pyvenv.cfg", 4096).decode(errors="replace")
        home = re.search(r"(?m)^home *= *(.*\S)", settings)
        found = (
            re.search(r"(?m)^version\w* *= *3\.(\d+)", settings) if home and os.path.isdir(home[1]) else None
        )
    if not (packages and found) or (3, int(found[1])) < _OLDEST_FOR_KIT or venv.samefile(sys.prefix):
        return False
    installed = _installed([str(packages)])
    if (3, int(found[1])) == _OUR_VERSION:
        installed = {**_our_packages(), **installed}
    elif script and os.path.isfile(script):
        # Ours are for another version of Python, so it must not rely on them. msgpack needs no compiled part.
        with suppress(OSError):
            imported = read_sources(str(script), [str(script.parent)]).external - {"msgpack"}
            lacking = not_in([str(packages)], (name for name in imported if not name.startswith("fishpond_")))
            if lacking != not_in(package_folders(), lacking):
                return False
    return _meet(dependencies, installed)


@cache
def _our_packages() -> dict[str, Distribution]:
    return _installed(package_folders())


def _installed(folders: list[str]) -> dict[str, Distribution]:
    found: dict[str, Distribution] = {}
    with suppress(OSError, ValueError):
        for package in distributions(path=folders):
            found.setdefault(canonicalize_name(package.name or ""), package)
    return found


def _meet(dependencies: Dependencies, installed: Mapping[str, Distribution]) -> bool:
    if dependencies.fault or dependencies.unnamed:
        return False
    wanted = [Requirement(line.partition(" --")[0]) for line in dependencies.requirements]
    limits = map(Requirement, dependencies.constraints)
    wanted += [limit for limit in limits if canonicalize_name(limit.name) in installed]
    seen = set()
    try:
        for requirement in wanted:
            package = installed.get(canonicalize_name(requirement.name))
            if not package or not requirement.specifier.contains(package.version, prereleases=True):
                return False
            for extra in requirement.extras:
                if (package, extra) not in seen:
                    seen.add((package, extra))
                    wanted += _for_extra(package.requires or (), extra)
    except (ValueError, KeyError, TypeError):
        return False
    return True


def _for_extra(lines: Iterable[str], extra: str) -> Iterator[Requirement]:
    return (
        each for each in map(Requirement, lines) if each.marker and each.marker.evaluate({"extra": extra})
    )


def _key(dependencies: Dependencies) -> str:
    """The same for bots that need the same. It changes when a local wheel or package does."""
    changes = []
    for line in dependencies.origins:
        if found := re.search(r"file://(\S+)", line):
            path = Path(re.sub(r"^/(?=[A-Za-z]:)", "", unquote(found[1])))
            with suppress(OSError):
                files = [path] if path.is_file() else [*path.glob("*.whl"), *path.glob("**/*.py")]
                changes += [
                    (str(file), file.stat().st_mtime_ns) for file in files if "build" not in file.parts
                ]
    asked = (dependencies.requirements, dependencies.constraints, dependencies.origins, sorted(changes))
    ours = (sys.version, sys.executable, package_folders(), dependencies.wheels_only)
    return sha256(ascii((asked, ours)).encode()).hexdigest()[:24]
