"""Checking a bot out at a git revision in the sandbox, since a repository's settings can name programs."""

import os
import sys
import tempfile
from pathlib import Path

import trio

from fishpond_protocol.errors import UserError

from ..build_cache import cache_folder
from ..build_steps import BUILD_SECONDS
from ..confinement import BUILD_LIMITS, Confinement
from . import trees
from .bubblewrap import Sandbox, run_confined
from .own_files import OwnFiles, drop_stray_links

# The usual check-out, of which the bot's folder is kept.
_CHECK_OUT = """
import pathlib, shutil, sys, trio
from fishpond_protocol.errors import UserError
from fishpond_server.launch.revision import copy_of
try:
    found = trio.run(copy_of, pathlib.Path(sys.argv[1]), sys.argv[2])
except UserError as error:
    sys.exit(str(error))
source, target = (found, found.name) if found.is_dir() else (found.parent, ".")
shutil.copytree(source, target, symlinks=True, dirs_exist_ok=True)
"""
# Under root, the sandbox's user does not own the repository.
_ANY_OWNER = {"GIT_CONFIG_COUNT": "1", "GIT_CONFIG_KEY_0": "safe.directory", "GIT_CONFIG_VALUE_0": "*"}


async def confined_copy_of(path: Path, revision: str, confinement: Confinement) -> Path:
    """As `copy_of`. git sees the repository and nothing else, so a linked worktree can't be read."""
    root = next((folder for folder in (path, *path.parents) if os.path.lexists(folder / ".git")), None)
    if root is None:
        raise UserError("it is not in a git repository")
    sandbox = Sandbox(BUILD_LIMITS, confinement.private, readable=[root], env=_ANY_OWNER)
    with trio.move_on_after(BUILD_SECONDS):
        async with run_confined(
            [sys.executable, "-P", "-c", _CHECK_OUT, str(path), revision], sandbox, []
        ) as git:
            if await git.process.wait():
                raise UserError(git.process.breach or git.process.stderr_tail(1).rstrip("."))
            return _keep(git.folder) / path.name
    raise UserError(f"git did not finish in {BUILD_SECONDS // 60} minutes")


def _keep(folder: Path) -> Path:
    """Copies are cached by their content, because one repository could claim the id of another's commit."""
    files = OwnFiles(folder, list(trees.walk(folder)))
    copy = cache_folder() / "sandbox-revisions" / files.digest()[:32]
    if not copy.exists():
        copy.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".", dir=copy.parent) as scratch:
            trees.copy(folder, files.paths, Path(scratch, "tree"))
            drop_stray_links(Path(scratch, "tree"), ())
            Path(scratch, "tree").rename(copy)
    return copy
