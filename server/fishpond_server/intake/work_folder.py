"""Folders that are unpacked afresh in each run. One that comes out the same keeps what was built in it."""

import hashlib
import json
import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from .members import folder_members


class Draft(NamedTuple):
    #: Not there yet: the block makes it.
    folder: Path
    scratch: Path


@contextmanager
def replacing(folder: Path) -> Iterator[Draft]:
    """If the block succeeds, its draft takes the place of `folder`. If it fails, `folder` is removed."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    # Outside the folder, where its bot could change it.
    record = folder.with_name(f".{folder.name}.json")
    with tempfile.TemporaryDirectory(prefix=".part-", dir=folder.parent, ignore_cleanup_errors=True) as name:
        scratch = Path(name)
        draft, unchanged = Draft(scratch / "draft", scratch), False
        try:
            yield draft
            names = sorted(member.name for member in folder_members(draft.folder))
            contents = _contents(draft.folder, names)
            with suppress(OSError, ValueError):
                unchanged = json.loads(record.read_bytes()) == contents == _contents(folder, names)
        finally:
            if not unchanged and os.path.lexists(folder):
                record.unlink(missing_ok=True)
                folder.rename(scratch / "old")
        if not unchanged:
            draft.folder.chmod(0o755)
            shutil.move(draft.folder, folder)
            record.write_text(json.dumps(contents))


def _contents(folder: Path, names: Iterable[str]) -> dict[str, str]:
    found, top = {}, Path(os.path.realpath(folder))
    for name in names:
        path = top / name
        if Path(os.path.realpath(path.parent)) != path.parent:
            found[name] = "behind a link"
        elif path.is_symlink():
            found[name] = f"a link to {os.readlink(path)}"
        elif path.is_file():
            with path.open("rb") as file:
                found[name] = hashlib.file_digest(file, "sha256").hexdigest()
    return found
