"""Reading a bot's dependencies from inline script metadata, requirements.txt and pyproject.toml."""

import os
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name, parse_wheel_filename

from fishpond_protocol.errors import UserError
from fishpond_protocol.wording import plain, quote

from .dependencies import Dependencies
from .sandbox.trees import leads_out
from .spelling import is_inside, respelled
from .toml_file import MAX_BYTES, parse_toml, read_text

MAX_REQUIREMENTS = 2000
MAX_FILES = 50
MAX_LENGTH = 2000
# fishpond is not in any index, so a package of that name there would be a stranger's.
_HAD_ALREADY = re.compile(r"fishpond(-(bots|protocol|server|clients))?|python3?|pkg-resources")
# `pip freeze` lists these with no marker, and they can be installed on one system only.
_ONLY_ON = {
    "win32": re.compile(r"py(pi)?win32|pywinpty|windows-curses|wmi|winrt-.*|pyreadline3?|tensorflow-intel"),
    "darwin": re.compile(r"pyobjc(-.*)?|appnope|appscript|tensorflow-(macos|metal)|mlx(-metal)?"),
    "linux": re.compile(r"nvidia-.*-cu\d+|triton"),
}
# In a conda environment, `pip freeze` gives the folder in which each package was once built.
_CONDA_BUILD = re.compile(r"[/_]\d{13}/(work|_build_env)\b|/croot/|conda-bld|feedstock_root")
_INDEX_OPTIONS = {"-i": "--index-url", "-f": "--find-links"} | {
    option: option for option in ("--index-url", "--extra-index-url", "--find-links", "--no-index", "--pre")
}
_INLINE_START = re.compile(r"^# /// script[ \t]*\n", re.MULTILINE)
_INLINE_REST = re.compile(r"((?:#(?: .*)?\n)+?)# ///[ \t]*$", re.MULTILINE)


def declared_by(script: Path | None, folders: list[Path], within: Path | None = None) -> Dependencies:
    """A script's inline metadata if it has any, or else the files in the first folder that has either.

    The files that those name must be `within` that folder, if one is given.
    """
    reader = _Reader(within)
    try:
        if not (script and reader.read_inline(script)):
            for folder in folders:
                reader.read_folder(folder)
                if reader.files:
                    break
    except UserError as error:
        return Dependencies(files=tuple(reader.files), fault=str(error))
    except (TypeError, ValueError, AttributeError):
        fault = (
            f"{plain(str(reader.files[-1]))} has a value of the wrong type or form among its dependencies."
        )
        return Dependencies(files=tuple(reader.files), fault=fault)
    return reader.result()


class _Reader:
    def __init__(self, within: Path | None) -> None:
        self.files: list[Path] = []
        self._within = within
        self._requirements: list[str] = []
        self._constraints: list[str] = []
        self._origins: list[str] = []
        self._notes: list[str] = []
        self._lines = 0
        self._python = ""
        self._own_name = ""
        self._folder = Path()

    def result(self) -> Dependencies:
        return Dependencies(
            tuple(sorted(set(self._requirements))),
            tuple(sorted(set(self._constraints))),
            tuple(dict.fromkeys(self._origins)),
            self._python,
            tuple(self.files),
            tuple(self._notes),
        )

    def read_inline(self, script: Path) -> bool:
        try:
            with script.open(encoding="utf-8-sig", errors="replace") as file:
                text = file.read(MAX_BYTES)
        except OSError:
            return False
        if not ((start := _INLINE_START.search(text)) and (found := _INLINE_REST.match(text, start.end()))):
            return False
        self._folder = script.parent
        self.files.append(script)
        where = f"the script metadata in {plain(script.name)}"
        table = parse_toml(re.sub(r"(?m)^# ?", "", found[1]), where)
        self._read_table(table, table.get("tool", {}), where)
        return True

    def read_folder(self, folder: Path) -> None:
        self._folder = folder
        if os.path.isfile(path := respelled(folder / "pyproject.toml")):
            self.files.append(path)
            table = parse_toml(read_text(path), path.name)
            project, tools = table.get("project", {}), table.get("tool", {})
            self._own_name = canonicalize_name(project.get("name", ""))
            self._read_table(project, tools, path.name)
            for name, wanted in tools.get("poetry", {}).get("dependencies", {}).items():
                for line in _from_poetry(name, wanted):
                    self._add(line, folder, path.name)
        # Windows hides the ending that Notepad adds.
        for name in ("requirements.txt", "requirements.txt.txt"):
            if os.path.isfile(path := respelled(folder / name)):
                self._read_requirements(path, constraints=False)

    def _read_table(self, project: dict[str, Any], tools: dict[str, Any], where: str) -> None:
        self._python = str(project.get("requires-python", ""))
        uv, lines = tools.get("uv", {}), project.get("dependencies", [])
        if type(lines) is not list:
            raise UserError(f'in {where}, `dependencies` must be an array, such as ["numpy"].')
        self._origins += [
            f"--extra-index-url {_word(each['url'])}" for each in uv.get("index", ()) if "url" in each
        ]
        sources = {canonicalize_name(name): source for name, source in uv.get("sources", {}).items()}
        for line in lines:
            name = re.split(r"[^\w.-]", line.strip())[0]
            place = _place_in(sources.get(canonicalize_name(name)))
            self._add(f"{name} @ {place}" if place else line, self._folder, where)

    def _read_requirements(self, path: Path, constraints: bool) -> None:
        if path in self.files:
            return
        self.files.append(path)
        if len(self.files) > MAX_FILES:
            raise UserError(f"{plain(path.name)} is one of over {MAX_FILES} files of requirements.")
        if not os.path.isfile(path):
            raise UserError(f"the requirements name a file {quote(path.name)}, which is not there.")
        joined = ""
        for number, raw in enumerate([*read_text(path).split("\n"), ""], 1):
            line = re.sub(r"(^|\s)#.*", "", raw).strip()
            if line.endswith("\\"):
                joined += line[:-1] + " "
                continue
            line, joined, where = (joined + line).strip(), "", f"line {number} of {plain(path.name)}"
            option = re.fullmatch(r"(--[\w-]+|-\w)[\s=]*(.*)", line)
            flag, value = (option[1], option[2].strip("\"'")) if option else ("", line)
            if flag or (value and constraints):
                self._count(value, where)
            if flag in ("-r", "--requirement", "-c", "--constraint"):
                included = respelled(Path(os.path.normpath(path.parent / value)))
                if self._within and not is_inside(included, self._within):
                    raise leads_out(path.parent / value, self._within)
                self._read_requirements(included, constraints or flag in ("-c", "--constraint"))
            elif flag in _INDEX_OPTIONS:
                if value and "://" not in value:
                    value = respelled(path.parent / value).as_uri()
                self._origins.append(f"{_INDEX_OPTIONS[flag]} {_word(value)}".strip())
            elif flag not in ("", "-e", "--editable"):
                self._notes.append(f"{where} is left out: {quote(flag)} is not an option that is followed.")
            elif value and constraints:
                self._constraints.append(str(_parse(_without_options(value), where, url=False)))
            elif value:
                self._add(value, path.parent, where)

    def _count(self, line: str, where: str) -> None:
        self._lines += 1
        if self._lines > MAX_REQUIREMENTS:
            raise UserError(f"{where} goes past the limit of {MAX_REQUIREMENTS:,} requirements.")
        if len(_without_options(line)) > MAX_LENGTH:
            raise UserError(f"{where} has a requirement of over {MAX_LENGTH:,} characters.")

    def _add(self, line: str, folder: Path, where: str) -> None:
        self._count(line, where)
        hashes = "".join(f" --hash={value}" for value in re.findall(r"\s--hash[= ](\w+:\w+)", line))
        line = _without_options(line)
        if re.match(r"[.~]|[^@;<>=]*([/\\]|\.(whl|zip|tar\.gz)$)", line):
            self._add_place(None, line, folder, where)
            return
        requirement = _parse(line, where, url=True)
        place, requirement.url = requirement.url, None
        if not self._is_wanted(requirement.name) or not _applies(requirement):
            return
        requirement.marker = None
        if place and not _CONDA_BUILD.search(place):
            self._add_place(str(requirement), place, folder, where)
        else:
            self._requirements.append(f"{requirement}{hashes}")

    def _add_place(self, name: str | None, place: str, folder: Path, where: str) -> None:
        """A package at a URL or a path."""
        if egg := re.search(r"[#&]egg=([^\W_](?:[\w.-]*[^\W_])?)", place, re.ASCII):
            name = name or egg[1]
        with suppress(ValueError):
            name = name or parse_wheel_filename(re.split(r"[/\\]", place)[-1])[0]
        if place.startswith("file:") or "://" not in place:
            text = (
                unquote(re.sub(r"^file:(//)?(/(?=[A-Za-z]:))?|#.*", "", place))
                if place.startswith("file:")
                else place
            )
            path = respelled(
                Path(os.path.normpath(folder / os.path.expanduser(re.sub(r"\[.*\]$", "", text))))
            )
            if self._within and not is_inside(path, self._within):
                self._notes.append(f"{where} is left out: {quote(place, 200)} is outside the bot's folder.")
                return
            # The bot's own project is played from its sources, and not installed.
            if path == self._folder or not self._is_wanted(name or _project_name(path)):
                return
            if not os.path.exists(path):
                self._notes.append(f"{where} is left out: there is no {quote(place, 200)} on this machine.")
                return
            place = path.as_uri()
        elif not self._is_wanted(name or re.sub(r"(\.git)?(@[^/]*)?(#.*)?$", "", place).rpartition("/")[2]):
            return
        self._requirements += [name] if name else []
        self._origins.append(f"{name} @ {_word(place)}" if name else _word(place))

    def _is_wanted(self, name: str) -> bool:
        plainest = canonicalize_name(name)
        if any(system != sys.platform and names.fullmatch(plainest) for system, names in _ONLY_ON.items()):
            return False
        own = bool(name) and plainest == self._own_name
        return not (own or name in sys.stdlib_module_names or _HAD_ALREADY.fullmatch(plainest))


def _without_options(line: str) -> str:
    return re.split(r"\s--", line, maxsplit=1)[0].strip()


def _parse(line: str, where: str, url: bool) -> Requirement:
    with suppress(InvalidRequirement, RecursionError):
        requirement = Requirement(line)
        if url or not requirement.url:
            return requirement
    advice = "Write one package a line, such as numpy or numpy==2.1.0."
    if line.startswith(("pip ", "pip3 ", "import ")):
        advice = "Give only the package's name."
    raise UserError(f"{where} is not a requirement: {quote(line, 100)}. {advice}")


def _applies(requirement: Requirement) -> bool:
    try:
        return not requirement.marker or requirement.marker.evaluate({"extra": ""})
    except (ValueError, KeyError):
        return True


def _word(text: str) -> str:
    """Text that can't become two words, or two lines, of a requirements file."""
    return re.sub(r"\s", "%20", text)


def _project_name(folder: Path) -> str:
    with suppress(UserError, AttributeError):
        if os.path.isfile(path := folder / "pyproject.toml"):
            return str(parse_toml(read_text(path), "").get("project", {}).get("name", ""))
    return ""


def _place_in(source: Any) -> str | None:
    """The URL or path in a table of uv's or Poetry's."""
    if type(source) is not dict:
        return None
    if "git" in source:
        revision = source.get("rev") or source.get("tag") or source.get("branch")
        inside = f"#subdirectory={source['subdirectory']}" if "subdirectory" in source else ""
        return f"git+{source['git']}{f'@{revision}' if revision else ''}{inside}"
    return f"file:{_word(source['path'])}" if "path" in source else source.get("url")


def _from_poetry(name: str, wanted: Any) -> Iterator[str]:
    """Poetry's own table, in which ^1.2 allows any later 1.x and ~1.2 any later 1.2.x."""
    if type(wanted) is list:
        for each in wanted[-1:]:
            yield from _from_poetry(name, each)
        return
    table = {"version": wanted} if type(wanted) is str else wanted
    if name == "python" or table.get("optional"):
        return
    versions = table.get("version", "*").strip()
    if found := re.fullmatch(r"([\^~])\s*(\d+(?:\.\d+)*)(\S*)", versions):
        parts = found[2].split(".")
        fixed = 2 if found[1] == "~" else next((at for at, n in enumerate(parts, 1) if n != "0"), len(parts))
        versions = f">={found[2]}{found[3]},=={'.'.join(parts[:fixed])}.*"
    elif versions[:1].isdigit():
        versions = f"=={versions}"
    extras = f"[{','.join(table['extras'])}]" if table.get("extras") else ""
    rest = f" @ {place}" if (place := _place_in(table)) else "" if versions == "*" else versions
    yield name + extras + rest + (f" ; {table['markers']}" if "markers" in table else "")
