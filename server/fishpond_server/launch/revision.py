"""A bot as it was at a git revision, checked out beside the user's work without touching it."""

import os
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path

from fishpond_protocol.errors import UserError
from fishpond_protocol.wording import plain, quote

from .build_cache import cache_folder


def at_revision(path: Path, revision: str) -> Path:
    """Where a copy of `path` as of `revision` is. Copies are cached by commit, and so are their builds."""
    path = path.resolve()
    asked = f"can't find {plain(path.name)} at revision {quote(revision)}"

    def git(folder: Path, failure: str, *words: str, **variables: str) -> str:
        try:
            done = subprocess.run(
                ["git", "-C", folder, *words],
                stdin=subprocess.DEVNULL,
                capture_output=True,
                env=os.environ | variables,
            )
        except FileNotFoundError:
            raise UserError(f"{asked}: git is not installed.") from None
        if done.returncode:
            raise UserError(f"{asked}: {plain(failure or os.fsdecode(done.stderr).strip())}.")
        return os.fsdecode(done.stdout).rstrip("\n")

    inside = next(folder for folder in (path, *path.parents) if os.path.isdir(folder))
    root = Path(git(inside, "", "rev-parse", "--show-toplevel"))
    unknown = f"the git repository in {root} has no such commit, branch or tag"
    commit = git(root, unknown, "rev-parse", "--verify", "--end-of-options", f"{revision}^{{commit}}")
    copy = cache_folder() / "revisions" / commit / root.name
    try:
        if not copy.exists():
            copy.parent.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=copy.parent) as scratch:
                os.mkdir(f"{scratch}/tree")
                for words in (("read-tree", commit), ("checkout-index", "-a", f"--prefix={scratch}/tree/")):
                    git(root, "", *words, GIT_INDEX_FILE=f"{scratch}/index")
                # Another run may have got there first.
                with suppress(OSError):
                    os.rename(f"{scratch}/tree", copy)
    except OSError as error:
        raise UserError(f"{asked}: can't write to {copy.parent}: {error.strerror}.") from None
    found = copy / path.relative_to(root)
    if not found.exists():
        raise UserError(f"{asked}: commit {commit[:10]} has no {plain(str(path.relative_to(root)))}.")
    return found
