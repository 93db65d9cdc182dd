"""Finding the bots among some files, and how each is built and run. The files hold no links."""

import os
import re
import tomllib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from importlib.resources import files as package_files
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from fishpond_bots.kit.imports import code_cells

from ..projects import MAX_NOTEBOOK_MB, built_for, first_line
from ..system.files import WINDOWS, head

_READ_BYTES = 2**20
# Past this many in one language, no more are looked at.
_MOST_BOTS = 20
_DOCUMENTS = ".pdf .doc .docx .odt .rtf .pages .ppt .pptx .html .htm .url .webloc .png .jpg .jpeg .heic"
DOCUMENT_SUFFIXES = frozenset(_DOCUMENTS.split())
_NOT_THE_BOT = re.compile(r"(^|/)(\..*|node_modules/|site-packages/|tests?/|test_[^/]*$|[^/]*_test\.\w+$)")
_CHOOSES = re.compile(r"^[ \t]*def +choose\b|^choose *[=:]|^from +\S+ +import\b.*\bchoose\b", re.MULTILINE)
_IMPORTS = re.compile(r"^[ \t]*(?:from|import) +([^\n#]*)", re.MULTILINE)
_C_SUFFIXES, _CPP_SUFFIXES = (".c",), (".cc", ".cpp", ".cxx")
_MAKEFILES = ("GNUmakefile", "makefile", "Makefile")
_CMAKE = "cmake -S . -B fishpond-build -DCMAKE_BUILD_TYPE=Release && cmake --build fishpond-build"
_RUN_BY = dict.fromkeys((".js", ".mjs", ".cjs"), "node") | {".jar": "java -jar", ".r": "Rscript", ".sh": "sh"}
_RUN_BY |= {".pl": "perl", ".rb": "ruby", ".tcl": "tclsh", ".lua": "lua", ".php": "php", ".jl": "julia"}
#: A script of this name starts the bot, if it connects.
RUN_SH = "run.sh"


class Recipe(NamedTuple):
    #: The file that makes it a bot: a bot.toml, a manifest or a program.
    main: Path
    #: Where its commands start.
    folder: Path
    #: The keys of a bot.toml for it. Empty if it has its own.
    keys: dict[str, Any]


def find_bots(root: Path, *, guess: bool = False) -> list[Recipe]:
    """What plainly is a bot. With `guess`, any program, so that trying it shows its author what is wrong."""
    paths = [
        Path(parent, name)
        for parent, _, names in os.walk(root)
        for name in names
        if not _NOT_THE_BOT.search(Path(parent, name).relative_to(root).as_posix())
    ]
    paths.sort()
    own = [Recipe(path, path.parent, {}) for path in paths if path.name.lower() == "bot.toml"]
    owned = {recipe.folder for recipe in own}
    paths = [path for path in paths if owned.isdisjoint(path.parents)]
    found = [*own, *_python_bots(root, [path for path in paths if path.suffix.lower() == ".py"], guess)]
    notebooks = (path for path in paths if path.suffix.lower() == ".ipynb")
    found += [_script(root, path) for path in notebooks if guess or defines_bot(path)][:_MOST_BOTS]
    sources = (path for path in paths if path.suffix.lower() in _KINDS and path.name != RUN_SH)
    sources = (path for path in sources if guess or "FISHPOND_PORT" in _text(path))
    others = (_KINDS[path.suffix.lower()](root, path) for path in islice(sources, _MOST_BOTS))
    found += {recipe.main: recipe for recipe in others if recipe}.values()
    if guess and not found:
        found = [
            _program(path)
            for path in paths
            if path.suffix.lower() == ".jar" or built_for(path) or (first_line(path) and path.name != RUN_SH)
        ]
    return found


def top_of(root: Path) -> Path:
    """The innermost folder that holds everything but documents. A Python package keeps its name."""
    folders = [parent for parent, _, names in os.walk(root) if not all(map(is_paperwork, names))]
    top = Path(os.path.commonpath(folders or [str(root)]))
    while top != root and _is_package(top):
        top = top.parent
    return top


def _is_package(folder: Path) -> bool:
    scripts = _files_in(folder, [".py"])
    stems = {script.stem for script in scripts} | {each.name for each in folder.iterdir()}
    imported = folder.name not in stems and any(folder.name in imported_names(script) for script in scripts)
    return imported or "__init__" in stems


def is_paperwork(name: str) -> bool:
    stem, suffix = os.path.splitext(name.lower())
    return suffix in DOCUMENT_SUFFIXES or suffix == ".md" or stem.startswith((".", "readme", "license"))


def defines_bot(script: Path) -> bool:
    return _connects(text := _text(script)) or bool(_CHOOSES.search(text))


def imported_names(script: Path) -> set[str]:
    """Every word of its import statements. It is not parsed, since a file with a slip is still the bot."""
    return set(re.findall(r"\w+", " ".join(_IMPORTS.findall(_text(script)))))


def _text(path: Path) -> str:
    if path.suffix.lower() == ".ipynb":
        with suppress(ValueError):
            return "\n".join(code_cells(head(path, MAX_NOTEBOOK_MB * 2**20)))
    # Enough to find words in, whatever the encoding.
    return head(path, _READ_BYTES).replace(b"\0", b"").decode("ascii", "ignore").replace("\r", "\n")


def _connects(text: str) -> bool:
    return "FISHPOND_PORT" in text or bool("fishpond_bots" in text and re.search(r"(?<![\w.])run\(", text))


def _python_bots(root: Path, scripts: Sequence[Path], guess: bool) -> Iterator[Recipe]:
    imports = {script: imported_names(script) for script in scripts}
    bots = [script for script in scripts if guess or defines_bot(script)]
    connecting = {_module(script) for script in bots if _connects(_text(script))}
    # A bot.py may only pass on what another file defines, and a main.py may only start it.
    passed_on = {"bot": {_module(script) for script in bots}, "main": connecting}
    bots += [s for s in set(scripts).difference(bots) if imports[s] & passed_on.get(s.stem.lower(), set())]
    used = {name for script in bots for name in imports[script] - {_module(script)}}
    # What trains or tests a bot imports it too, and has opponents of its own.
    started = {name for script in bots if _module(script) in connecting for name in imports[script]}
    leading = [s for s in bots if _module(s) not in (started if s.stem.lower() == "bot" else used)]
    top = top_of(root) if bots else root
    for script in sorted(leading or bots)[:_MOST_BOTS]:
        folder = script.parent if _opens_file_beside(script, top) else top
        yield Recipe(script, folder, {"run": [_from(folder, script)]})


def _module(script: Path) -> str:
    return script.parent.name if script.stem == "__init__" else script.stem


def _opens_file_beside(script: Path, top: Path) -> bool:
    names = re.findall(r"['\"](?:\./)?(\w[\w.-]{2,200})['\"/]", _text(script)) if script.parent != top else []
    return any((script.parent / name).exists() and not (top / name).exists() for name in set(names))


def _nearest(root: Path, path: Path, *names: str) -> Path:
    """The first of these files beside `path` or above it. If there is none, where it would be in `root`."""
    folders = [folder for folder in path.parents if folder.is_relative_to(root)]
    found = (folder / name for folder in folders for name in names if (folder / name).is_file())
    return next(found, root / names[0])


def _from(folder: Path, path: Path) -> str:
    """A name such as -x.c must not be taken for an option."""
    name = path.relative_to(folder).as_posix()
    return name if name[0].isalnum() else f"./{name}"


def _starter(language: str, *keys: str) -> dict[str, Any]:
    text = (package_files("fishpond_bots.starters") / language / "bot.toml").read_text("utf-8")
    return {key: value for key, value in tomllib.loads(text).items() if key in keys}


def _first(pattern: str, text: str) -> str | None:
    found = re.search(pattern, text, re.MULTILINE)
    return found[1] if found else None


def _files_in(folder: Path, suffixes: Sequence[str]) -> list[Path]:
    return sorted(each for each in folder.iterdir() if each.suffix.lower() in suffixes and each.is_file())


def _rust(root: Path, source: Path) -> Recipe | None:
    manifest = _nearest(root, source, "Cargo.toml")
    return (
        Recipe(manifest, manifest.parent, _starter("rust", "build", "install"))
        if manifest.is_file()
        else None
    )


def _go(root: Path, source: Path) -> Recipe:
    manifest, keys = _nearest(root, source, "go.mod"), _starter("go", "install")
    build = ["go", "build", "-buildvcs=false", "-o", "fishpond-build/"]
    if manifest.is_file():
        return Recipe(manifest, manifest.parent, keys | {"build": [*build, "./..."]})
    sources = [path for path in _files_in(source.parent, [".go"]) if not path.stem.endswith("_test")] or [
        source
    ]
    return Recipe(
        sources[0], source.parent, keys | {"build": [*build, *(_from(source.parent, p) for p in sources)]}
    )


def _java(root: Path, source: Path) -> Recipe | None:
    manifest, keys = _nearest(root, source, "pom.xml"), _starter("java", "build", "install")
    if manifest.is_file():
        return Recipe(manifest, manifest.parent, keys)
    sources = _files_in(source.parent, [".java"])
    main = next((path for path in (source, *sources) if re.search(r"void +main *\(", _text(path))), None)
    if main is None:
        return None
    package = _first(r"^package +([\w.]+)", _text(main))
    path = ":".join(["fishpond-build", *(_from(root, jar) for jar in sorted(root.rglob("*.jar")))])
    named = [_from(root, each) for each in sorted(root.rglob("*.java")) if not _NOT_THE_BOT.search(each.name)]
    keys["build"] = ["javac", "-encoding", "UTF-8", "-cp", path, "-d", "fishpond-build", *named]
    return Recipe(
        main, root, keys | {"run": ["java", "-cp", path, f"{package}.{main.stem}" if package else main.stem]}
    )


def _c(root: Path, source: Path) -> Recipe:
    build_file, keys = _nearest(root, source, *_MAKEFILES, "CMakeLists.txt"), _starter("c", "install")
    if build_file.name in _MAKEFILES and build_file.is_file():
        return Recipe(build_file, build_file.parent, keys | {"build": ["make"]})
    if outermost := [
        at / "CMakeLists.txt"
        for at in source.parents
        if at.is_relative_to(root) and (at / "CMakeLists.txt").is_file()
    ]:
        shell = ["cmd", "/c"] if WINDOWS else ["sh", "-c"]
        return Recipe(outermost[-1], outermost[-1].parent, keys | {"build": [*shell, _CMAKE]})
    top = top_of(root)
    files = [
        path for path in sorted(top.rglob("*")) if not _NOT_THE_BOT.search(path.relative_to(top).as_posix())
    ]
    sources = [path for path in files if path.suffix.lower() in (*_C_SUFFIXES, *_CPP_SUFFIXES)]
    headers = [path for path in files if path.suffix.lower() in (".h", ".hpp")]
    mains = [path for path in sources if re.search(r"\bmain *\(", _text(path))]
    main = source if source in mains or not mains else mains[0]
    sources = [path for path in sources if path == main or path not in mains]
    compiler = "c++" if any(path.suffix.lower() in _CPP_SUFFIXES for path in sources) else "cc"
    folders = sorted({f"-I{path.parent.relative_to(top).as_posix()}" for path in headers})
    build = [compiler, "-O2", "-o", "bot", *folders, *(_from(top, path) for path in sources), "-lm"]
    if not any("<msgpack.h>" in _text(path) for path in (*sources, *headers)):
        return Recipe(main, top, {"build": build, "run": ["./bot"]})
    flags = "$(pkg-config --cflags --libs msgpack-c 2>/dev/null || pkg-config --cflags --libs msgpack)"
    return Recipe(main, top, keys | {"build": ["sh", "-c", f'"$0" "$@" {flags}', *build], "run": ["./bot"]})


def _script(root: Path, source: Path) -> Recipe:
    tool = _RUN_BY.get(source.suffix.lower(), "")
    manifest = _nearest(root, source, "package.json")
    if tool != "node" or not manifest.is_file():
        return Recipe(source, source.parent, {"run": [*tool.split(), _from(source.parent, source)]})
    text = _text(manifest)
    named = _first(r'"start" *: *"node +(\w[\w./-]*)"', text) or _first(r'"main" *: *"(\w[\w./-]*)"', text)
    if named and ".." not in named and (manifest.parent / named).is_file():
        source = manifest.parent / named
    installs = '"dependencies"' in text and not (manifest.parent / "node_modules").is_dir()
    keys = _starter("javascript", "install", *["build"] * installs)
    return Recipe(source, manifest.parent, keys | {"run": ["node", _from(manifest.parent, source)]})


def _program(path: Path) -> Recipe:
    run = [*_RUN_BY.get(path.suffix.lower(), "").split(), f"./{path.name}"]
    return Recipe(path, path.parent, {"run": run})


_KINDS = {
    **{suffix: _script for suffix in _RUN_BY if suffix != ".jar"},
    **dict.fromkeys((*_C_SUFFIXES, *_CPP_SUFFIXES), _c),
    ".rs": _rust,
    ".go": _go,
    ".java": _java,
}
