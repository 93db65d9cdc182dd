"""What to do about a folder or a file that is not yet a bot."""

import os
import shlex
from pathlib import Path

from ..system.shell import for_shell

# What people hand in that holds a bot, and is not one as it stands.
_PACKED = dict.fromkeys((".zip", ".tar", ".gz", ".tgz", ".rar", ".7z"), "is an archive. Unpack it.") | {
    ".ipynb": "is a notebook. Save its code as a .py file.",
    ".py.txt": "is named as a text file. Take .txt off its name.",
}
RUN_BY = {
    ".js": "node",
    ".mjs": "node",
    ".cjs": "node",
    ".pl": "perl",
    ".rb": "ruby",
    ".tcl": "tclsh",
    ".lua": "lua",
    ".php": "php",
    ".jl": "julia",
    ".r": "Rscript",
    ".sh": "sh",
    ".jar": "java -jar",
}


def packing_of(path: Path) -> str | None:
    """For an archive or the like, the rest of a sentence that begins with its name."""
    return next((words for ending, words in _PACKED.items() if path.name.lower().endswith(ending)), None)


def about_file(path: Path, shown: str) -> str:
    """For a file that is neither Python nor executable."""
    if packing := packing_of(path):
        return f"{shown} {packing}"
    advice = "Put it in a folder with a bot.toml that says how to `build` and `run` it."
    if tool := RUN_BY.get(path.suffix.lower()):
        command = for_shell([f"{tool} {for_shell([shown])}"])
        advice = f"Give the whole command, {command}, or put it in a folder with a bot.toml."
    return f"{shown} is not a .py file and is not executable. {advice}"


def about_folder(folder: Path, shown: str) -> str:
    """For a folder with no bot.toml. Raises OSError."""
    inside = sorted(path for path in folder.iterdir() if not path.name.startswith((".", "__")))
    if not inside:
        return f"{shown} is an empty folder."
    projects = [path for path in inside if os.path.isfile(path / "bot.toml")]
    scripts = [path for path in inside if path.suffix.lower() in (".py", *RUN_BY)]
    if len(projects) == 1 and not scripts:
        return f"{shown} has no bot.toml, but {shown}/{projects[0].name} has. Use that folder in its place."
    if projects:
        return f"{shown} has no bot.toml, and holds several bots. Name one, or give it to ladder as --bots."
    likely = [path for path in scripts if path.stem.lower() in ("bot", "main") or len(scripts) == 1]
    if not likely:
        return f'{shown} has no bot.toml. Add one with a line such as run = "bot.py" or run = "node bot.js".'
    run = f"{RUN_BY.get(likely[0].suffix.lower(), '')} {shlex.quote(likely[0].name)}".strip()
    return f'{shown} has no bot.toml. Add one with the line run = "{run}".'
