"""Running uv in the sandbox, to fill one environment with wheels from the operator's index."""

import os
import shutil
import sys
from collections.abc import Collection, Sequence
from contextlib import suppress
from pathlib import Path

import trio

from fishpond_protocol.errors import UserError

from ..process import Process, Sink
from . import registries
from .bubblewrap import BUILD_LIMITS, Sandbox
from .fetching import run_fetching

MAX_MB = 12_288
# A bot can't save bytecode in its environment. uv would compile it with a Python that obeys the .pth files.
_THEN_COMPILE = 'cd "$1" && shift && "$@" && { "$0" -I -S -m compileall -qq -j0 lib; true; }'


async def run_installer(
    command: Sequence[str], folder: Path, private: Collection[Path], sinks: Sequence[Sink]
) -> Process:
    """Returns once it has ended. It can write only to `folder`, so no other install reads its cache."""
    env, urls, settings = registries.uv()
    cache = folder / "cache"
    env |= {"UV_CACHE_DIR": str(cache), "UV_LINK_MODE": "hardlink", "UV_NO_WRAP": "1"}
    readable = [Path(command[0]), *settings]
    sandbox = Sandbox(BUILD_LIMITS, private, readable=readable, writable=[folder], env=env)
    words = ["/bin/sh", "-c", _THEN_COMPILE, sys.executable, str(folder), *command]

    async def watch_size() -> None:
        while await trio.to_thread.run_sync(_megabytes, folder) <= MAX_MB:
            await trio.sleep(1)
        nursery.cancel_scope.cancel()

    try:
        async with trio.open_nursery() as nursery:
            nursery.start_soon(watch_size)
            async with run_fetching(words, sandbox, urls, sinks) as installer:
                nursery.cancel_scope.cancel()
                return installer.process
    except* UserError as group:
        raise group.exceptions[0] from None
    finally:
        shutil.rmtree(cache, ignore_errors=True)
    shutil.rmtree(folder / "lib", ignore_errors=True)
    raise UserError(f"its packages take over {MAX_MB:,} MB.")


def _megabytes(folder: Path) -> float:
    size = 0.0
    for parent, _, names in os.walk(folder):
        for name in names:
            with suppress(OSError):
                status = os.lstat(f"{parent}/{name}")
                size += status.st_blocks * 512 / max(status.st_nlink, 1)
    return size / 2**20
