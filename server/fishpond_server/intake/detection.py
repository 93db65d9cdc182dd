"""Finding the bots among some files, and how each is built and run. The files hold no links."""

import os
import re
import tomllib
from collections.abc import Iterator, Sequence
from importlib.resources import files as package_files
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from ..launch.executables import built_for, first_line, head
from ..launch.hints import RUN_BY
from ..launch.toml_file import decode_text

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
    sources = (path for path in paths if path.suffix.lower() in _KINDS)
    sources = (path for path in sources if guess or "FISHPOND_PORT" in _text(path))
    others = (_KINDS[path.suffix.lower()](root, path) for path in islice(sources, _MOST_BOTS))
    found += {recipe.main: recipe for recipe in others if recipe}.values()
    if guess and not found:
        found = [
            _program(path)
            for path in paths
            if path.suffix.lower() == ".jar" or built_for(path) or first_line(path)
        ]
    return found


def top_of(root: Path) -> Path:
    """The innermost folder that holds everything but documents. A Python package keeps its name."""
    folders = [parent for parent, _, names in os.walk(root) if not all(map(_is_paperwork, names))]
    top = Path(os.path.commonpath(folders or [str(root)]))
    while top != root and _is_package(top):
        top = top.parent
    return top


def _is_package(folder: Path) -> bool:
    scripts = _files_in(folder, [".py"])
    stems = {script.stem for script in scripts} | {each.name for each in folder.iterdir()}
    imported = folder.name not in stems and any(folder.name in imported_names(script) for script in scripts)
    return imported or "__init__" in stems


def _is_paperwork(name: str) -> bool:
    stem, suffix = os.path.splitext(name.lower())
    return suffix in DOCUMENT_SUFFIXES or suffix == ".md" or stem.startswith((".", "readme", "license"))


def defines_bot(script: Path) -> bool:
    return _connects(text := _text(script)) or bool(_CHOOSES.search(text))


def imported_names(script: Path) -> set[str]:
    """Every word of its import statements. It is not parsed, since a file with a slip is still the bot."""
    return set(re.findall(r"\w+", " ".join(_IMPORTS.findall(_text(script)))))


def _text(path: Path) -> str:
    return decode_text(head(path, _READ_BYTES)).lstrip("\ufeff").replace("\r", "\n")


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
    if not manifest.is_file():
        return None
    text = _text(manifest)
    name = _first(r"^name *= *['\"]([\w-]+)", text.partition("[[bin]]")[2] or text)
    keys = _starter("rust", "build", "install") | {"run": [f"target/release/{name}"]}
    return Recipe(manifest, manifest.parent, keys) if name else None


def _go(root: Path, source: Path) -> Recipe:
    manifest, keys = _nearest(root, source, "go.mod"), _starter("go", "build", "run", "install")
    if manifest.is_file():
        package = source.parent.relative_to(manifest.parent).as_posix()
        if package != "." and _first(r"^package (\w+)", _text(source)) == "main":
            keys["build"] = [*keys["build"].split()[:-1], f"./{package}"]
        return Recipe(manifest, manifest.parent, keys)
    sources = [path for path in _files_in(source.parent, [".go"]) if not path.stem.endswith("_test")] or [
        source
    ]
    keys["build"] = ["go", "build", "-o", "bot", *(_from(source.parent, path) for path in sources)]
    return Recipe(sources[0], source.parent, keys)


def _java(root: Path, source: Path) -> Recipe | None:
    manifest, keys = _nearest(root, source, "pom.xml"), _starter("java", "build", "install")
    if manifest.is_file():
        text = re.sub(r"(?s)<parent>.{0,2000}?</parent>", "", _text(manifest), count=1)
        artifact, version, final = (_first(f"<{tag}>([\\w.-]+)<", text) for tag in _POM_TAGS)
        jar = _first(r"<outputFile>[^<]{0,200}/([\w.-]+)\.jar<", text) or final or f"{artifact}-{version}"
        return Recipe(manifest, manifest.parent, keys | {"run": ["java", "-jar", f"target/{jar}.jar"]})
    sources = _files_in(source.parent, [".java"])
    main = next((path for path in (source, *sources) if re.search(r"void +main *\(", _text(path))), None)
    if main is None:
        return None
    package = _first(r"^package +([\w.]+)", _text(main))
    path = ":".join(["build", *(_from(root, jar) for jar in sorted(root.rglob("*.jar")))])
    named = [_from(root, each) for each in sorted(root.rglob("*.java")) if not _NOT_THE_BOT.search(each.name)]
    keys["build"] = ["javac", "-encoding", "UTF-8", "-cp", path, "-d", "build", *named]
    return Recipe(
        main, root, keys | {"run": ["java", "-cp", path, f"{package}.{main.stem}" if package else main.stem]}
    )


def _c(root: Path, source: Path) -> Recipe:
    makefile, keys = _nearest(root, source, *_MAKEFILES), _starter("c", "install")
    if makefile.is_file() and (made := _made_by(_text(makefile))):
        return Recipe(makefile, makefile.parent, keys | {"build": ["make"], "run": [f"./{made}"]})
    sources = _files_in(source.parent, (*_C_SUFFIXES, *_CPP_SUFFIXES))
    mains = [path for path in sources if re.search(r"\bmain *\(", _text(path))]
    main = source if source in mains or not mains else mains[0]
    sources = [path for path in sources if path == main or path not in mains]
    compiler = "c++" if any(path.suffix.lower() in _CPP_SUFFIXES for path in sources) else "cc"
    uses_msgpack = any("<msgpack.h>" in _text(path) for path in (*sources, *_files_in(source.parent, [".h"])))
    build = [compiler, "-O2", "-o", "bot", *(_from(main.parent, path) for path in sources), "-lm"]
    if uses_msgpack:
        flags = "$(pkg-config --cflags --libs msgpack-c 2>/dev/null || pkg-config --cflags --libs msgpack)"
        build = ["sh", "-c", f'"$0" "$@" {flags}', *build]
    return Recipe(main, main.parent, (keys if uses_msgpack else {}) | {"build": build, "run": ["./bot"]})


def _made_by(makefile: str) -> str | None:
    """The program that a Makefile's first rule makes, where that is plain."""
    rule = re.search(r"^([\w$(){}][\w$(){}./-]*)[ \t]*:(?!=)[ \t]*(\S*)", makefile, re.MULTILINE)
    made = rule and (rule[2] if rule[1] in ("all", "build", "default") else rule[1])
    if made and (variable := _first(r"^\$[({](\w+)[)}]$", made)):
        made = _first(rf"^{variable}[ \t]*[:?]?=[ \t]*(\S+)", makefile)
    plain = made and re.fullmatch(r"\w[\w-]*(/\w[\w-]*)*(\.out)?", made)
    return made if plain else None


def _script(root: Path, source: Path) -> Recipe:
    tool = RUN_BY[source.suffix.lower()]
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
    run = [*RUN_BY.get(path.suffix.lower(), "").split(), f"./{path.name}"]
    return Recipe(path, path.parent, {"run": run})


_POM_TAGS = ("artifactId", "version", "finalName")
_KINDS = {
    **{suffix: _script for suffix in RUN_BY if suffix != ".jar"},
    **dict.fromkeys((*_C_SUFFIXES, *_CPP_SUFFIXES), _c),
    ".rs": _rust,
    ".go": _go,
    ".java": _java,
}
