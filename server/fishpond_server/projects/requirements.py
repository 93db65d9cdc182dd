"""The packages that a Python bot declares, as lines for uv, less those that must not be installed."""

import os
import re
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.request import url2pathname

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from fishpond_bots.kit.imports import PIP_INSTALL, code_cells
from fishpond_protocol.errors import UserError
from fishpond_protocol.wording import plain, quote

from ..system.files import head, is_inside, respelled
from ..system.text import parse_toml, read_text

MAX_LINES, MAX_LENGTH, MAX_NOTEBOOK_MB = 2000, 2000, 64
# fishpond is in no index, so a package of that name there would be a stranger's.
_HAD_ALREADY = r"fishpond(-(bots|protocol|server|clients))?|python3?|pkg-resources"
# `pip freeze` lists these with no marker, and they can be installed on one system only.
_ONLY_ON = {
    "win32": r"py(pi)?win32|pywinpty|windows-curses|wmi|winrt-.*|pyreadline3?|tensorflow-intel",
    "darwin": r"pyobjc(-.*)?|appnope|appscript|tensorflow-(macos|metal)|mlx(-metal)?",
    "linux": r"nvidia-.*-cu\d+|triton",
}
_UNWANTED = re.compile(
    "|".join([_HAD_ALREADY, *(_ONLY_ON[each] for each in _ONLY_ON if each != sys.platform)])
)
# In a conda environment, `pip freeze` gives the folder in which each package was once built.
_CONDA_BUILD = re.compile(r"[/_]\d{13}/(work|_build_env)\b|/croot/|conda-bld|feedstock_root")
_INLINE = re.compile(r"# /// script[ \t]*\n((?:#(?: .*)?\n)+?)# ///[ \t]*$", re.MULTILINE)


@dataclass
class Requirements:
    #: Packages by name, as the lines of a requirements file, and the lines of its constraints.
    names: list[str] = field(default_factory=list)
    constraints: list[str] = field(default_factory=list)
    #: Lines that say where to get things: index options, URLs and paths. A sandboxed bot has none.
    places: list[str] = field(default_factory=list)
    #: A pyproject.toml with uv's own settings, which uv reads itself.
    project: Path | None = None
    #: The versions of Python that it asks for.
    python: str = ""
    notes: list[str] = field(default_factory=list)

    def __bool__(self) -> bool:
        return bool(self.names or self.project or any(not line.startswith("-") for line in self.places))


def read_requirements(
    script: Path | None, folders: Iterable[Path], within: Path | None, only_names: bool
) -> Requirements:
    """A script's inline metadata if it has any, or else the files in the first folder that has either.

    The files that those name must be `within` that folder, if one is given. Raises UserError.
    """
    reader = _Reader(within, only_names)
    text = head(script, 2**20).decode(errors="replace").replace("\r\n", "\n") if script else ""
    try:
        if script and (found := _INLINE.match(text, max(0, text.find("# /// script")))):
            where = f"the script metadata in {plain(script.name)}"
            reader.read_table(parse_toml(re.sub(r"(?m)^# ?", "", found[1]), where), script.parent, where)
        else:
            any(map(reader.read_folder, folders))
        if script and script.suffix.lower() == ".ipynb":
            reader.read_notebook(script)
    except (TypeError, ValueError, AttributeError, KeyError, RuntimeError) as error:
        raise UserError(
            f"its dependencies have a value of the wrong type or form: {plain(str(error))}"
        ) from None
    return reader.found


class _Reader:
    def __init__(self, within: Path | None, only_names: bool) -> None:
        self.found = Requirements()
        self._within, self._only_names = within, only_names
        self._read: set[Path] = set()
        self._lines = 0

    def read_folder(self, folder: Path) -> bool:
        """Returns whether it has either file."""
        if is_project := os.path.isfile(path := respelled(folder / "pyproject.toml")):
            table = parse_toml(read_text(path), path.name)
            project, tools = table.get("project", {}), table.get("tool", {})
            if {"sources", "index"} & tools.get("uv", {}).keys() and not self._only_names:
                self.found.project, project = path, project | {"dependencies": []}
            self.read_table(project, folder, path.name)
            for line in _from_poetry(tools.get("poetry", {}).get("dependencies", {}), folder):
                self._add(line, folder, path.name)
        if is_listed := os.path.isfile(path := respelled(folder / "requirements.txt")):
            self._read_file(path, constraints=False)
        return is_project or is_listed

    def read_table(self, project: dict[str, Any], folder: Path, where: str) -> None:
        self.found.python = str(project.get("requires-python", ""))
        if type(lines := project.get("dependencies", [])) is not list:
            raise UserError(f'in {where}, `dependencies` must be an array, such as ["numpy"].')
        for line in lines:
            self._add(" ".join(line.split()), folder, where)

    def read_notebook(self, path: Path) -> None:
        try:
            cells = code_cells(head(path, MAX_NOTEBOOK_MB * 2**20))
        except ValueError:
            raise UserError(
                f"{plain(path.name)} is not a notebook, or is over {MAX_NOTEBOOK_MB} MiB. Clear its outputs."
            ) from None
        for _, line in PIP_INSTALL.findall("\n".join(cells)):
            # An option's value, such as the file after -r, is no package.
            for word in re.sub(r"(^|\s)(-[rceift]|--\S+-url|--find-links)\s+\S+|#.*", " ", line).split():
                if re.fullmatch(r"\w[\w.-]*(\[[\w,-]+\])?([<>=!~]=?[\w.*]+,?)*", word := word.strip("'\"")):
                    self._add(word, path.parent, plain(path.name))
                elif not word.startswith("-"):
                    self.found.notes.append(f"In {plain(path.name)}, {quote(word, 200)} is not installed.")

    def _read_file(self, path: Path, constraints: bool) -> None:
        if self._within and not is_inside(path, self._within):
            raise UserError(
                f"{quote(path.name)} leads out of the bot's folder. List the packages themselves."
            )
        if not os.path.isfile(path):
            raise UserError(f"the requirements name a file {quote(path.name)}, which is not there.")
        self._read.add(path)
        lines = re.sub(r"(?m)(^|[ \t])#.*", "", read_text(path)).removesuffix("\\").replace("\\\n", " ")
        for line in filter(None, map(str.strip, lines.split("\n"))):
            self._add(line, path.parent, plain(path.name), constraints)

    def _add(self, line: str, folder: Path, where: str, constraints: bool = False) -> None:
        self._lines += 1
        wanted, *hashes = re.split(r"\s--hash[= ]", line)
        if self._lines > MAX_LINES or len(wanted) > MAX_LENGTH:
            raise UserError(
                f"{where} goes past the limit of {MAX_LINES:,} lines of {MAX_LENGTH:,} characters."
            )
        option = re.fullmatch(r"(--[\w-]+|-\w)[\s=]*(.*)", wanted)
        flag, value = (option[1], option[2].strip("\"'")) if option else ("", wanted.strip())
        if flag in ("-r", "--requirement", "-c", "--constraint"):
            if (path := _path(folder, value)) not in self._read:
                self._read_file(path, constraints or flag in ("-c", "--constraint"))
        elif flag not in ("", "-e", "--editable"):
            is_folder = flag in ("-f", "--find-links") and "://" not in value
            self._add_place(f"{flag} {_path(folder, value).as_uri() if is_folder else value}".strip())
        elif re.match(r"[.~]|[^@;<>=]*([/\\]|\.(whl|zip|tar\.gz)$)", value):
            self._add_package_at("", value, folder, where)
        elif _is_wanted((requirement := _parse(value, where)).name):
            url, requirement.url = requirement.url, None
            if url and not _CONDA_BUILD.search(url):
                self._add_package_at(str(requirement), url, folder, where)
            else:
                digests = "".join(
                    f" --hash={each.strip()}" for each in hashes if re.fullmatch(r"[\w:]+\s*", each)
                )
                (self.found.constraints if constraints else self.found.names).append(
                    f"{requirement}{digests}"
                )

    def _add_package_at(self, requirement: str, place: str, folder: Path, where: str) -> None:
        if re.search(r"[/\\=]fishpond(\.git|-\d[^/]*)?(@[^/]*)?/?(#.*)?$", place):
            return
        if place.startswith("file:") or "://" not in place:
            text = url2pathname(re.sub(r"^file:(//)?", "", place)) if place.startswith("file:") else place
            path = _path(folder, re.sub(r"#.*|\[.*\]$", "", text))
            # The bot's own project is played from its sources.
            if path == folder or re.search(rb"name *= *.fishpond\W", head(path / "pyproject.toml", 4096)):
                return
            if not os.path.exists(path) or (self._within and not is_inside(path, self._within)):
                self.found.notes.append(f"In {where}, {quote(place, 200)} is left out: it is not here.")
                return
            place = path.as_uri()
        name, _, marker = requirement.partition(";")
        self.found.names += [requirement] * bool(name)
        self._add_place(f"{name} @ {place}{f' ;{marker}' * bool(marker)}" if name else place)

    def _add_place(self, line: str) -> None:
        note = "In the sandbox, its own indexes, URLs and paths are ignored. This machine's index is used."
        if not self._only_names:
            self.found.places.append(line)
        elif note not in self.found.notes:
            self.found.notes.append(note)


def _path(folder: Path, text: str) -> Path:
    return respelled(Path(os.path.normpath(folder / os.path.expanduser(text))))


def _is_wanted(name: str) -> bool:
    return not (name in sys.stdlib_module_names or _UNWANTED.fullmatch(canonicalize_name(name)))


def _parse(line: str, where: str) -> Requirement:
    try:
        return Requirement(line)
    except (InvalidRequirement, RecursionError):
        advice = "Write one package a line, such as numpy or numpy==2.1.0."
        raise UserError(f"in {where}, {quote(line, 100)} is not a requirement. {advice}") from None


def _from_poetry(table: dict[str, Any], folder: Path) -> Iterator[str]:
    for name, wanted in table.items():
        from poetry.core.constraints.version import VersionRange, VersionUnion
        from poetry.core.factory import Factory

        for each in wanted if type(wanted) is list else [wanted] * (name != "python"):
            dependency = Factory.create_dependency(name, each, root_dir=folder)
            if isinstance(either := dependency.constraint, VersionUnion) and "||" in dependency.to_pep_508():
                # A requirement has no "or", so it gets all from the lowest version to the highest.
                low, high = either.ranges[0], either.ranges[-1]
                dependency.constraint = VersionRange(low.min, high.max, low.include_min, high.include_max)
            if not dependency.is_optional():
                yield dependency.to_pep_508()
