"""A Jupyter notebook as the files that its cells amount to. No cell is run."""

import ast
import json
import re
import warnings

from .members import Refusal

MAX_NOTEBOOK_BYTES = 64 * 2**20
_MAX_CODE = 2**20
# Cell magics whose body is ordinary Python.
_TRANSPARENT = ("time", "timeit", "capture", "prun")
_WRITES = re.compile(r"%%(?:writefile|file)\s+(-a\s+)?['\"]?(?:\./|/content/)?([\w-][\w.-]*)['\"]?\s*$")
_INSTALLS = re.compile(r"^[ \t]*[!%](?:\S+ -m |uv )?pip3? install (.*)", re.MULTILINE)
_REQUIREMENT = re.compile(r"[A-Za-z0-9][\w.-]*(\[[\w,-]+\])?([<>=!~]=?[\w.*]+,?)*")
# A magic, a shell command, a request for help, and what works only inside Jupyter or Colab.
_NOT_PYTHON = re.compile(r"^([ \t]*+)((?:[\w, ]+=[ \t]*)?[!%]\S.*|[!?].*|[\w.]+\?\??[ \t]*)$", re.MULTILINE)
_HOSTED = re.compile(
    r"^([ \t]*)((?:from google\.colab|import google\.colab|drive\.mount\(|get_ipython\(\)).*"
    r"|from IPython\.display import display[ \t]*)$",
    re.MULTILINE,
)
_FUTURE = re.compile(r"^from __future__ import [\w, ]+$", re.MULTILINE)


def notebook_files(data: bytes, script: str) -> dict[str, str]:
    """By name: `script`, the files that `%%writefile` cells make, and a requirements.txt for `%pip install`.

    A notebook that writes its bot to a file has no `script`. Raises Refusal.
    """
    written: dict[str, str] = {}
    cells: list[str] = []
    packages: list[str] = []
    for cell in _code_cells(data):
        first, _, rest = cell.lstrip("\n").partition("\n")
        if found := _WRITES.match(first):
            written[found[2]] = (written.get(found[2], "") if found[1] else "") + rest + "\n"
            continue
        for line in _INSTALLS.findall(cell):
            # An option's value, such as the file after -r, is no package.
            line = re.sub(r"(^|\s)(-[rceift]|--\S+-url|--find-links)\s+\S+|#.*", " ", line)
            packages += filter(_REQUIREMENT.fullmatch, (word.strip("'\"") for word in line.split()))
        if not first.startswith("%%"):
            cells.append(_as_python(cell))
        elif first[2:].partition(" ")[0] in _TRANSPARENT:
            cells.append(_as_python(rest))
    code = "\n\n".join(cells) + "\n"
    if "def choose" in code or not any("choose" in text for text in written.values()):
        head = list(dict.fromkeys(_FUTURE.findall(code)))
        head += ["display = print"] * bool(re.search(r"(?<![\w.])display\(", code))
        written.setdefault(script, "".join(f"{line}\n" for line in head) + _FUTURE.sub("", code))
    if packages:
        written.setdefault("requirements.txt", "".join(f"{each}\n" for each in dict.fromkeys(packages)))
    return written


def _code_cells(data: bytes) -> list[str]:
    if len(data) > MAX_NOTEBOOK_BYTES:
        raise Refusal(f"is over {MAX_NOTEBOOK_BYTES >> 20} MiB. Clear its outputs, and save it again.")
    try:
        cells = json.loads(data)["cells"]
        sources = ["".join(cell["source"]) for cell in cells if cell["cell_type"] == "code"]
    except (ValueError, KeyError, TypeError, RecursionError):
        raise Refusal("is not a notebook that can be read. Save its code as a .py file.") from None
    if sum(map(len, sources)) > _MAX_CODE:
        raise Refusal(f"has over {_MAX_CODE >> 20} MiB of code. Save its code as a .py file.")
    return [source.replace("\r\n", "\n") for source in sources]


def _as_python(cell: str) -> str:
    # In a cell that is Python already, a line that starts with % is part of a string or a formula.
    code = cell if _parses(cell) else _NOT_PYTHON.sub(r"\1pass  # \2", cell)
    if not _parses(code) and "choose" not in code:
        # A broken cell does not stop a notebook's others. If it is the bot's, its author needs the error.
        return "\n".join(f"# {line}" for line in cell.splitlines())
    without_host = _HOSTED.sub(r"\1pass  # \2", code)
    return without_host if _parses(without_host) else code


def _parses(code: str) -> bool:
    try:
        with warnings.catch_warnings(action="ignore"):
            ast.parse(code)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return False
    return True
