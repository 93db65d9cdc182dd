"""Keeping a build tool, which goes by the times of files, from taking old output for new."""

import os
from contextlib import suppress

from .executables import built_for, with_ending
from .program import Program
from .spelling import is_inside
from .versions import files_in, named_files

_OBJECTS = (".o", ".obj")


def age_output(program: Program) -> None:
    """Date the compiled files in a bot's folder before any source.

    They may have come with it from another machine, or from a Makefile that does not list every header.
    """
    folder = program.folder
    compiled = [path for path in files_in(folder, with_output=True) if path.suffix in _OBJECTS]
    # cargo does not go by these, and npm's are not the bot's own.
    compiled = [
        path for path in compiled if not {"target", "node_modules"} & set(path.relative_to(folder).parts)
    ]
    named = named_files([str(with_ending(folder / program.run[0])), *program.run[1:]], folder)
    compiled += [path for path in named if built_for(path) or path.suffix == ".jar"]
    for path in compiled:
        if is_inside(path, folder):
            with suppress(OSError):
                # A day in 1980, since a zip file can hold none before that year.
                os.utime(path, (315_700_000, 315_700_000))


def touch_changed(program: Program, then: dict[str, str], now: dict[str, str], built_at: int) -> None:
    """Touch each source that has changed yet seems older than the last build, as an unpacked one may."""
    for name, digest in now.items():
        with suppress(OSError):
            if then and then.get(name) != digest and (program.folder / name).stat().st_mtime_ns <= built_at:
                os.utime(program.folder / name)
