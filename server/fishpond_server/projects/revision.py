"""A bot as it was at a git revision, checked out beside the user's work without touching it."""

import os
import shutil
import sys
import tempfile
from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path

import trio

from fishpond_protocol.errors import UserError
from fishpond_protocol.wording import plain, quote

from ..process import run_command
from ..sandbox import BUILD_LIMITS, Sandbox, copy_tree, drop_stray_links, run_confined, walk_tree
from ..system.errors import HostError
from ..system.files import cache_folder
from .copying import cached, key_of
from .executables import on_path

_SECONDS = 900
# Under root, the sandbox's user does not own the repository.
_ANY_OWNER = {"GIT_CONFIG_COUNT": "1", "GIT_CONFIG_KEY_0": "safe.directory", "GIT_CONFIG_VALUE_0": "*"}


def at_revision(path: Path, revision: str, sandboxed: bool, private: Collection[Path]) -> Path:
    """Where a copy of `path` as of `revision` is. Copies are cached, and so are their builds."""
    path = path.resolve()
    check_out = partial(_confined_copy_of, private=private) if sandboxed else _copy_of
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


async def _confined_copy_of(path: Path, revision: str, private: Collection[Path]) -> Path:
    """A repository's settings can name programs, so this file runs as a script in the sandbox."""
    root = next((folder for folder in (path, *path.parents) if os.path.lexists(folder / ".git")), None)
    if root is None:
        raise UserError("it is not in a git repository")
    sandbox = Sandbox(BUILD_LIMITS, private, readable=[root], env=_ANY_OWNER)
    with trio.move_on_after(_SECONDS):
        async with run_confined(
            [sys.executable, "-P", "-m", __name__, str(path), revision], sandbox, []
        ) as git:
            if await git.process.wait():
                raise UserError(git.process.breach or git.process.stderr_tail(1).rstrip("."))
            # It is cached by its content, because one repository could claim the id of another's commit.
            paths = list(walk_tree(git.folder))
            copy = cached("checked-out", str(path), key_of(git.folder, paths)) / "files"
            if not copy.exists():
                with tempfile.TemporaryDirectory(dir=copy.parent) as scratch:
                    copy_tree(git.folder, paths, Path(scratch, "files"))
                    drop_stray_links(Path(scratch, "files"), ())
                    Path(scratch, "files").rename(copy)
            return copy / path.name
    raise UserError(f"git did not finish in {_SECONDS // 60} minutes")


async def _copy_of(path: Path, revision: str) -> Path:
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


if __name__ == "__main__":
    try:
        found = trio.run(_copy_of, Path(sys.argv[1]), sys.argv[2])
    except UserError as error:
        sys.exit(str(error))
    source, target = (found, found.name) if found.is_dir() else (found.parent, ".")
    shutil.copytree(source, target, symlinks=True, dirs_exist_ok=True)
