"""How each package manager is made to fetch a bot's dependencies, so that its build needs no network."""

import json
import os
import shutil
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, field, replace
from html import escape
from pathlib import Path

import trio

from ..process import Sink
from ..system.errors import HostError
from . import registries, trees
from .bubblewrap import Confined, Sandbox, run_confined
from .proxy import Proxy

_PROXY_PORT = 3128
_PROXY_VARIABLES = ("http_proxy", "https_proxy", "HTTP_PROXY", "HTTPS_PROXY", "npm_config_proxy")
_CERTIFICATES = ("SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS", "CARGO_HTTP_CAINFO")
_MAVEN_SETTINGS = """<settings>
  <offline>{offline}</offline>
  <mirrors><mirror><id>operator</id><mirrorOf>*</mirrorOf><url>{url}</url></mirror></mirrors>
  <proxies>
    <proxy><id>http</id><protocol>http</protocol><host>127.0.0.1</host><port>{port}</port></proxy>
    <proxy><id>https</id><protocol>https</protocol><host>127.0.0.1</host><port>{port}</port></proxy>
  </proxies>
</settings>
"""


@dataclass(frozen=True)
class Fetch:
    registry: str
    command: tuple[str, ...]
    #: The folder in the home that the command fills. Nothing else is kept for the build.
    cache: str
    #: Variables for the fetch and the build, and for the build alone.
    env: dict[str, str] = field(default_factory=dict)
    offline_env: dict[str, str] = field(default_factory=dict)
    #: Files of settings in the home, likewise.
    files: dict[str, str] = field(default_factory=dict)
    offline_files: dict[str, str] = field(default_factory=dict)


def _npm() -> Fetch:
    url = registries.npm()
    env = {"npm_config_registry": url, "npm_config_replace_registry_host": "always"}
    env |= {f"npm_config_{key}": "false" for key in ("audit", "fund", "update_notifier")}
    command = ("npm", "install", "--ignore-scripts", "--git=false")
    return Fetch(url, command, ".npm/_cacache", env, {"npm_config_offline": "true"})


def _go() -> Fetch:
    url = registries.go()
    # The build checks the modules against go.sum.
    env = {"GOPROXY": url, "GOSUMDB": "off", "GOTOOLCHAIN": "local", "GOFLAGS": "-modcacherw"}
    return Fetch(url, ("go", "mod", "download"), "go/pkg/mod", env, {"GOPROXY": "off"})


def _cargo() -> Fetch:
    url = registries.cargo()
    mirror = f'[source]\ncrates-io.replace-with = "mirror"\nmirror.registry = {json.dumps(f"sparse+{url}")}\n'
    files = {} if url == registries.CRATES else {".cargo/config.toml": mirror}
    command = ("cargo", "fetch")
    return Fetch(url, command, ".cargo/registry", offline_env={"CARGO_NET_OFFLINE": "true"}, files=files)


def _maven() -> Fetch:
    url = registries.maven()
    online, offline = (
        {".m2/settings.xml": _MAVEN_SETTINGS.format(offline=flag, url=escape(url), port=_PROXY_PORT)}
        for flag in ("false", "true")
    )
    goal = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:go-offline"
    command = ("mvn", "--batch-mode", "--quiet", goal)
    # What runs the tests is chosen only as they start, so it can't be fetched beforehand.
    return Fetch(url, command, ".m2/repository", {}, {"MAVEN_OPTS": "-DskipTests"}, online, offline)


_BY_MANIFEST: dict[str, tuple[str, Callable[[], Fetch]]] = {
    "package.json": ("npm", _npm),
    "go.mod": ("go", _go),
    "Cargo.toml": ("cargo", _cargo),
    "pom.xml": ("mvn", _maven),
}


def fetches_for(folder: Path) -> list[Fetch]:
    return [
        fetch()
        for manifest, (tool, fetch) in _BY_MANIFEST.items()
        if os.path.lexists(folder / manifest) and shutil.which(tool)
    ]


def is_setting(path: Path) -> bool:
    """Such as .npmrc, .cargo and .mvn, which can name registries, and programs to run."""
    return path.name.startswith((".", "rust-toolchain"))


def write_settings(home: Path, files: dict[str, str]) -> None:
    home.mkdir(exist_ok=True)
    for name, text in files.items():
        (home / name).parent.mkdir(exist_ok=True)
        (home / name).write_text(text)
    for path in (home, *(path for name in files for path in (home / name, (home / name).parent))):
        path.chmod(0o755)


def keep_cache(fetch: Fetch, home: Path, target: Path) -> None:
    cache = home / fetch.cache

    def skip(path: Path) -> bool:
        return path.is_symlink() or not (
            path.is_relative_to(cache) or (path in cache.parents and path.is_dir())
        )

    trees.copy_tree(home, trees.walk_tree(home, skip), target)


@asynccontextmanager
async def run_fetching(
    command: Sequence[str], sandbox: Sandbox, urls: list[str], sinks: Sequence[Sink]
) -> AsyncIterator[Confined]:
    """As `run_confined`, with a way to the registries at `urls`. The block begins once it has ended.

    Raises HostError if it failed while one of them could not be reached.
    """
    certificates = {
        name: os.path.realpath(os.environ[name]) for name in _CERTIFICATES if os.environ.get(name)
    }
    certificates = {name: path for name, path in certificates.items() if os.path.exists(path)}
    env = dict.fromkeys(_PROXY_VARIABLES, f"http://127.0.0.1:{_PROXY_PORT}") | certificates
    readable = [*sandbox.readable, *sorted(map(Path, certificates.values()))]
    sandbox = replace(sandbox, env={**env, **sandbox.env}, readable=readable, port=_PROXY_PORT)
    proxy = Proxy(registries.with_file_hosts(urls))
    async with run_confined(command, sandbox, sinks) as confined:
        async with trio.open_nursery() as nursery:
            nursery.start_soon(proxy.serve, confined.listener)
            await confined.process.wait()
            nursery.cancel_scope.cancel()
        if proxy.cut_off and confined.process.returncode:
            raise HostError(f"nothing can be fetched. {' '.join(proxy.troubles)}")
        for trouble in proxy.troubles:
            for sink in sinks:
                sink(f"\n{trouble}".encode())
        yield confined
