"""What of this machine a sandbox shows: the system's programs, the toolchains and fishpond's packages."""

import os
import shutil
import site
import sys
from collections.abc import Collection, Iterable, Iterator
from functools import cache
from glob import glob
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from ..system.files import cache_folder

_SYSTEM = "/usr/sbin /bin /sbin /lib /lib32 /lib64 /nix/store /gnu/store"
# The rest of /etc tells of users and services, and may hold a registry's password.
_ETC = """alternatives ld.so.* localtime os-release protocols services mime.types java* maven/m2.conf
    maven/logging python3* perl R mono php ssl/certs ssl/cert.pem ssl/openssl.cnf ca-certificates
    pki/tls/certs pki/tls/cert.pem pki/ca-trust pki/java crypto-policies"""
# The list is fixed, so that no entry can have a program shown by naming it.
_TOOLS = """python python3 pypy3 node npm deno bun go cargo rustc java javac mvn kotlin kotlinc scala cc c++
    gcc g++ clang make cmake ninja pkg-config ruby perl php lua tclsh julia Rscript ghc ocaml zig nim swift"""
TOOLS = _TOOLS.split()
# Of a folder with a bin in it, and of a version manager's. Settings and credentials lie beside these.
_INSTALLED = """bin lib lib32 lib64 libexec include share pyvenv.cfg ssl x86_64-* aarch64-* boot jmods release
    conf/logging* conf/security conf/*.properties"""
_GO = "src pkg go.env VERSION"
_SHIMMED = "shims bin libexec plugins versions version installs pyenv.d rbenv.d nodenv.d"
_PACKAGES = ("fishpond_protocol", "fishpond_bots", "fishpond_server", "fishpond_clients")
_VARIABLES = ("LANG", "LC_ALL", "TZ", "JAVA_HOME", "GOROOT", "RUSTUP_TOOLCHAIN", "PYENV_VERSION")


class View(NamedTuple):
    #: For bubblewrap.
    arguments: tuple[str, ...]
    #: What the toolchains need in order to find themselves.
    variables: dict[str, str]
    shown: list[Path]
    #: What is private among those, and what is shown again inside that.
    masked: dict[Path, list[Path]]

    def shows(self, path: Path) -> bool:
        link, real = Path(os.path.realpath(path.parent), path.name), Path(os.path.realpath(path))
        hidden = any(
            real.is_relative_to(mask) and not is_under(real, kept) for mask, kept in self.masked.items()
        )
        return is_under(link, self.shown) and is_under(real, self.shown) and not hidden


def view(private: Collection[Path]) -> View:
    return _view((*private, cache_folder(), Path.home()), tuple(os.environ.items()))


@cache
def _view(private: tuple[Path, ...], environment: tuple[tuple[str, str], ...]) -> View:
    ours = dict(environment)
    rustup = Path(ours.get("RUSTUP_HOME") or Path.home() / ".rustup")
    packages = [Path(spec.origin).parent for spec in map(find_spec, _PACKAGES) if spec and spec.origin]
    wanted = [
        *map(Path, _SYSTEM.split()),
        *_installation(Path("/usr")),
        *_installation(Path("/usr/local")),
        *_within(Path("/etc"), _ETC),
        *_python(),
        *packages,
        *(path for tool in TOOLS for path in _toolchain(tool)),
        *_within(rustup, "toolchains settings.toml update-hashes"),
        *(_installation(Path(ours["JAVA_HOME"])) if ours.get("JAVA_HOME") else ()),
        *(Path(path).absolute() for path in ours.get("FISHPOND_SANDBOX_PATHS", "").split(":") if path),
    ]
    shown, links = _resolved(wanted)
    arguments = [word for link, target in links.items() for word in mount("--symlink", target, link)]
    arguments += [word for path in shown for word in mount("--ro-bind", path, path)]
    masked = {
        path: _outermost(kept for kept in _real(wanted) if path in kept.parents)
        for path in _outermost(path for path in _real(private) if is_under(path.parent, shown))
    }
    arguments += [word for path, kept in masked.items() for word in _masked(path, kept)]

    search = [path for path in map(Path, os.get_exec_path()) if path.is_absolute()]
    visible = [*shown, *(path.parent for path in (*shown, *links) if path.is_file())]
    variables = {name: ours[name] for name in _VARIABLES if name in ours}
    variables["PATH"] = ":".join(str(path) for path in search if is_under(path.resolve(), visible))
    variables["RUSTUP_HOME"] = str(rustup)
    if site.ENABLE_USER_SITE:
        variables["PYTHONUSERBASE"] = site.getuserbase()
    if "PYTHONPATH" in ours:
        variables["PYTHONPATH"] = ":".join(map(os.path.abspath, ours["PYTHONPATH"].split(":")))
    return View(tuple(arguments), variables, [*shown, *links], masked)


def mount(option: str, source: Path | str, target: Path | str) -> list[str]:
    # The folders that bubblewrap makes by itself on the way can be closed to other users.
    return ["--dir", str(Path(target).parent), option, str(source), str(target)]


def _python() -> Iterator[Path]:
    """Not the rest of `sys.path`: an editable install puts a checkout there, with whatever else it holds."""
    yield Path(sys.executable)
    for prefix in (sys.prefix, sys.base_prefix):
        yield from _installation(Path(prefix))
    yield from (
        Path(path).absolute() for path in sys.path if path.endswith(("site-packages", "dist-packages"))
    )
    yield Path(os.__file__).parent


def _toolchain(tool: str) -> Iterator[Path]:
    found = shutil.which(tool)
    if found and os.path.isabs(found):
        yield Path(found)
        folder = Path(found).resolve().parent
        if folder.name == "shims":
            yield from _within(folder.parent, _SHIMMED)
        elif folder.name == "bin":
            yield from _installation(folder.parent)


def _installation(prefix: Path) -> list[Path]:
    if prefix.resolve() in _real([Path.home(), Path.home() / ".local"]):
        # Its bin, lib and share hold the user's own things.
        return []
    return _within(prefix, f"{_INSTALLED} {_GO}" if (prefix / "pkg/tool").is_dir() else _INSTALLED)


def _within(folder: Path, patterns: str) -> list[Path]:
    return [folder / name for pattern in patterns.split() for name in glob(pattern, root_dir=folder)]


def _resolved(paths: Iterable[Path]) -> tuple[list[Path], dict[Path, str]]:
    """What the paths really are, and the links on the way there that are not themselves inside those."""
    paths = list(filter(os.path.exists, paths))
    shown = _outermost(_real(paths))
    links: dict[Path, str] = {}
    while paths:
        path = paths.pop()
        for step in filter(os.path.islink, (path, *path.parents)):
            link = step.parent.resolve() / step.name
            if link not in links:
                links[link] = os.readlink(link)
                paths.append(link.parent / links[link])
    return shown, {link: target for link, target in links.items() if not is_under(link, shown)}


def _masked(path: Path, kept: Iterable[Path]) -> list[str]:
    if not path.is_dir():
        return ["--ro-bind", os.devnull, str(path)]
    again = [word for inner in kept for word in mount("--ro-bind", inner, inner)]
    return ["--tmpfs", str(path), *again]


def _real(paths: Iterable[Path]) -> list[Path]:
    return [path.resolve() for path in paths if os.path.exists(path)]


def _outermost(paths: Iterable[Path]) -> list[Path]:
    found = set(paths) - {Path("/")}
    return sorted(path for path in found if found.isdisjoint(path.parents))


def is_under(path: Path, folders: Iterable[Path]) -> bool:
    return any(map(path.is_relative_to, folders))
