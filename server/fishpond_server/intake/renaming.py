"""Giving files back the names that an editor, a browser or a course site has changed."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from ..launch.executables import head
from .detection import defines_bot, imported_names

# Notepad and browsers add these, and a course site that takes only documents makes people add them.
_AS_TEXT = re.compile(r"(.+\.(?:py|toml|ipynb|txt))\.(?:txt|json)", re.IGNORECASE)
# What is added to the second file of a name. No module can be imported under such a name.
_NUMBERED = re.compile(r"(\w+)(?: ?\(\d+\)|-\d+)+\.py")


def own_names(files: Sequence[Path]) -> Iterator[tuple[Path, str]]:
    """Each file that plainly had another name, with that name. Of rivals for a name, the later is first."""
    numbered = {path: found[1] for path in files if (found := _NUMBERED.fullmatch(path.name))}
    imported = {name for path in files if numbered and path.suffix == ".py" for name in imported_names(path)}
    for path in sorted(numbered, key=lambda path: (len(path.name), path.name), reverse=True):
        if numbered[path] in imported:
            yield path, f"{numbered[path]}.py"
    for path in files:
        if found := _AS_TEXT.fullmatch(path.name):
            yield path, found[1]
        elif len(files) == 1 and path.suffix.lower() in ("", ".txt", ".py"):
            if head(path, 4) == b"PK\x03\x04":
                yield path, f"{path.stem}.zip"
            elif (
                path.suffix.lower() != ".py" and defines_bot(path) and head(path, 2) not in (b"#!", b"\x7fE")
            ):
                yield path, f"{path.stem}.py"
