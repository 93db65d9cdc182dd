"""What is remembered about a bot between runs: its last build, and the files that it made itself."""

import json
import os
import re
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
    # The system and folder in which it was built, and each source's digest. Release 1.0 kept neither.
    place: str = ""
    sources: dict[str, str] = field(default_factory=dict)
    # The version that release 1.0 gave these sources, by the one that they would get now.
    kept: dict[str, str] = field(default_factory=dict)


def cache_folder() -> Path:
    if home := os.environ.get("FISHPOND_HOME"):
        return Path(home).absolute() / "cache"
    # The XDG specification says to ignore a relative path.
    cache = os.environ.get("XDG_CACHE_HOME", "")
    return Path(cache if os.path.isabs(cache) else os.path.expanduser("~/.cache")).absolute() / "fishpond"


def record_path(program: Program) -> Path:
    # In the sandbox, a record that came with the bot is not believed, and its folder is not written to.
    if program.project and not program.confinement.sandbox:
        return program.folder / ".fishpond" / "notes.json"
    return cache_folder() / "notes" / f"{sha256(os.fsencode(program.folder)).hexdigest()[:32]}.json"


def read_build_record(program: Program) -> BuildRecord:
    try:
        cached = BuildRecord(**json.loads(record_path(program).read_bytes()))
        present, kept = list(map(str, cached.present)), dict(cached.kept)
        kept = {new: old for new, old in kept.items() if re.fullmatch("[0-9a-f]{10}", old)}
        return BuildRecord(
            str(cached.built), present, dict(cached.made), str(cached.place), dict(cached.sources), kept
        )
    except (OSError, ValueError, TypeError):
        return BuildRecord()


def write_build_record(program: Program, cached: BuildRecord) -> None:
    """The record only saves work, so a folder that can't be written to is no error."""
    path = record_path(program)
    with suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        (path.parent / ".gitignore").write_text("*\n")
        draft = path.with_suffix(f".{os.getpid()}")
        draft.write_text(json.dumps(asdict(cached)))
        draft.replace(path)
