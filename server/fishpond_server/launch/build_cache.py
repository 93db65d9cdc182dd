"""What is remembered about a bot between runs: its last build, and the files that it made itself."""

import json
import os
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from hashlib import sha256
from pathlib import Path

from .program import Program


@dataclass
class BuildRecord:
    # The digest of the sources that were last built, and every file in the folder after that build.
    built: str = ""
    present: list[str] = field(default_factory=list)
    # Files that the build or the bot wrote, each with the digest that it was left with.
    made: dict[str, str] = field(default_factory=dict)


def cache_folder() -> Path:
    if home := os.environ.get("FISHPOND_HOME"):
        return Path(home).absolute() / "cache"
    return Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")) / "fishpond"


def _record_path(program: Program) -> Path:
    if program.project:
        return program.folder / ".fishpond" / "notes.json"
    return cache_folder() / "notes" / f"{sha256(os.fsencode(program.folder)).hexdigest()[:32]}.json"


def read_build_record(program: Program) -> BuildRecord:
    try:
        cached = BuildRecord(**json.loads(_record_path(program).read_bytes()))
        return BuildRecord(str(cached.built), list(map(str, cached.present)), dict(cached.made))
    except (OSError, ValueError, TypeError):
        return BuildRecord()


def write_build_record(program: Program, cached: BuildRecord) -> None:
    """The record only saves work, so a folder that can't be written to is no error."""
    path = _record_path(program)
    with suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        (path.parent / ".gitignore").write_text("*\n")
        draft = path.with_suffix(f".{os.getpid()}")
        draft.write_text(json.dumps(asdict(cached)))
        draft.replace(path)
