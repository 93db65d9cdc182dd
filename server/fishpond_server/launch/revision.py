"""A bot as it was at a git revision, checked out beside the user's work without touching it."""

import os
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path

import trio

from fishpond_protocol.errors import UserError
from fishpond_protocol.wording import plain, quote

from .build_cache import cache_folder
from .command import run_command
from .confinement import Confinement, HostError
from .executables import on_path
from .sandbox.revisions import confined_copy_of


def at_revision(path: Path, revision: str, confinement: Confinement) -> Path:
    """Where a copy of `path` as of `revision` is. Copies are cached by commit, and so are their builds."""
    path = path.resolve()
    check_out = partial(confined_copy_of, confinement=confinement) if confinement.sandbox else copy_of
    try:
        # The caller may be in a Trio run of its own, and a thread has room for only one.
        with ThreadPoolExecutor(1) as thread:
            return thread.submit(trio.run, check_out, path, revision).result()
    except HostError:
        raise
    except UserError as error:
        why = str(error)
    except OSError as error:
        why = f"can't write to {cache_folder()}: {error.strerror}"
    raise UserError(f"can't find {plain(path.name)} at revision {quote(revision)}: {plain(why)}.")


async def copy_of(path: Path, revision: str) -> Path:
    if not on_path("git"):
        raise UserError("git is not installed")
    inside = next(folder for folder in (path, *path.parents) if os.path.isdir(folder))
    root = Path(await _git(inside, "rev-parse", "--show-toplevel"))
    try:
        commit = await _git(root, "rev-parse", "--verify", "--end-of-options", f"{revision}^{{commit}}")
    except UserError:
        raise UserError(f"the git repository in {root} has no such commit, branch or tag") from None
    copy = cache_folder() / "revisions" / commit / root.name
    found = copy / path.relative_to(root)
    for missing in await _check_out(root, commit, copy):
        if missing.is_relative_to(found if found.is_dir() else found.parent):
            raise UserError(
                f"its submodule {missing.relative_to(copy)} is not here as it was then. "
                "Run git submodule update --init --recursive, and git fetch in the submodule"
            )
    if not found.exists():
        raise UserError(f"commit {commit[:10]} has no {path.relative_to(root)}")
    return found


async def _check_out(repository: Path, commit: str, copy: Path) -> list[Path]:
    """Fill `copy`, unless that has been done. Returns the submodules that could not be."""
    if not (copy.exists() and any(copy.iterdir())):
        copy.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".", dir=copy.parent) as scratch:
            os.mkdir(f"{scratch}/tree")
            for words in (("read-tree", commit), ("checkout-index", "-a", f"--prefix={scratch}/tree/")):
                await _git(repository, *words, GIT_INDEX_FILE=f"{scratch}/index")
            # Another run may have got there first.
            with suppress(OSError):
                # Windows renames onto no folder, not even a submodule's empty one.
                copy.rmdir()
            with suppress(OSError):
                os.rename(f"{scratch}/tree", copy)
    missing = []
    if (copy / ".gitmodules").exists():
        for entry in (await _git(repository, "ls-tree", "-r", "-z", commit)).split("\0"):
            if entry.startswith("160000 "):
                about, _, name = entry.partition("\t")
                try:
                    missing += await _check_out(repository / name, about.split()[2], copy / name)
                except UserError:
                    # One that was never fetched is one that the bot does without.
                    if not (repository / name).is_dir() or any((repository / name).iterdir()):
                        missing.append(copy / name)
    return missing


async def _git(folder: Path, *words: str, **variables: str) -> str:
    """Its output, without its warnings. Raises UserError."""
    output = bytearray()
    async with run_command(["git", *words], folder, os.environ | variables, []) as process:
        process.capture = output.extend
        if await process.wait():
            raise UserError(process.stderr_tail(1).rstrip("."))
    return os.fsdecode(bytes(output)).rstrip("\n")
