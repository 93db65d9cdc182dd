"""Where the operator's own settings say that packages come from. An entry's settings are never asked."""

import os
import re
import subprocess
import tomllib
from contextlib import suppress
from pathlib import Path
from xml.etree import ElementTree

CRATES = "https://index.crates.io/"
_PYPI = "https://pypi.org/simple"
_UV_VARIABLE = re.compile(
    r"UV_(\w*INDEX\w*|FIND_LINKS|HTTP_\w+|\w+_(TLS|CERTS)|INSECURE_HOST|OFFLINE|EXCLUDE_NEWER)"
)
# Registries that keep their files on another host.
_FILE_HOSTS = {"pypi.org": "files.pythonhosted.org", "index.crates.io": "static.crates.io"}


def with_file_hosts(urls: list[str]) -> list[str]:
    """Everything that fetching from these registries may reach."""
    files = [host for index, host in _FILE_HOSTS.items() if any(f"//{index}/" in f"{url}/" for url in urls)]
    return [*urls, *files, *os.environ.get("FISHPOND_SANDBOX_HOSTS", "").replace(",", " ").split()]


def npm() -> str:
    return _first_url(_ask("npm", "config", "get", "registry"), "https://registry.npmjs.org/")


def go() -> str:
    return _first_url(_ask("go", "env", "GOPROXY"), "https://proxy.golang.org")


def cargo() -> str:
    home = Path(os.environ.get("CARGO_HOME") or Path.home() / ".cargo")
    for name in ("config", "config.toml"):
        with suppress(OSError, ValueError, KeyError, TypeError):
            settings = tomllib.loads((home / name).read_text())
            mirror = settings["source"]["crates-io"]["replace-with"]
            url = (
                settings["source"].get(mirror, {}).get("registry") or settings["registries"][mirror]["index"]
            )
            if url.startswith("sparse+"):
                return _first_url(url, CRATES)
    return CRATES


def maven() -> str:
    central = "https://repo.maven.apache.org/maven2"
    for path in (Path.home() / ".m2/settings.xml", Path("/etc/maven/settings.xml")):
        with suppress(OSError, ElementTree.ParseError):
            for mirror in ElementTree.parse(path).iterfind("{*}mirrors/{*}mirror"):
                of = mirror.findtext("{*}mirrorOf", "").replace(" ", "").split(",")
                if {"*", "central", "external:*"}.intersection(of) and "!central" not in of:
                    return _first_url(mirror.findtext("{*}url", ""), central)
    return central


def uv() -> tuple[dict[str, str], list[str], list[Path]]:
    """Its variables, the URLs that it may ask, and the settings and folders of wheels that it reads."""
    env = {name: value for name, value in os.environ.items() if _UV_VARIABLE.fullmatch(name)}
    settings = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config")
    choices = (os.environ.get("UV_CONFIG_FILE", ""), f"{settings}/uv/uv.toml", "/etc/uv/uv.toml")
    files = [Path(path).resolve() for path in choices if os.path.isfile(path)][:1]
    places = [word.rpartition("=")[2] for value in env.values() for word in re.split(r"[\s,]+", value)]
    replaced = bool(env.keys() & {"UV_DEFAULT_INDEX", "UV_INDEX_URL"})
    for file in files:
        env["UV_CONFIG_FILE"] = str(file)
        with suppress(OSError, ValueError, TypeError, KeyError):
            top = tomllib.loads(file.read_text())
            for table in (top, top.get("pip", {})):
                indexes = table.get("index", [])
                places += [*table.get("find-links", ()), *table.get("extra-index-url", ())]
                places += [table.get("index-url", ""), *(index["url"] for index in indexes)]
                replaced |= any(
                    [table.get("no-index"), table.get("index-url"), *(i.get("default") for i in indexes)]
                )
    urls = [place for place in places if place.startswith(("http://", "https://"))]
    local = [place.removeprefix("file://") for place in places if place.startswith(("/", "file:///"))]
    return env, urls if replaced else [*urls, _PYPI], [*files, *map(Path, filter(os.path.isdir, local))]


def _ask(*command: str) -> str:
    try:
        # Not in the current folder, which may be an entry's.
        done = subprocess.run(command, cwd="/", stdin=subprocess.DEVNULL, capture_output=True, timeout=60)
    except (OSError, subprocess.TimeoutExpired):
        return ""
    return os.fsdecode(done.stdout)


def _first_url(text: str, otherwise: str) -> str:
    """With no login, because the entry's build would find that in the tool's cache."""
    found = re.search(r"(https?://)(?:[^/\s]*@)?([^\s,|]+)", text)
    return found[1] + found[2] if found else otherwise
