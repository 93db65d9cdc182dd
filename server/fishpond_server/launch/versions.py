"""Which files make up a bot, and the version that follows from them."""

import ast
import codecs
import os
import warnings
from collections.abc import Iterable, Iterator
from glob import glob
from hashlib import sha256
from pathlib import Path

from fishpond_protocol.errors import UserError
from fishpond_protocol.wording import plain, quote

from .build_cache import read_build_record, write_build_record
from .program import Program

MAX_FILES = 200_000

# Data files are left out, since nothing tells the author's from those that the bot saves.
_SUFFIXES = """py pyx js mjs cjs jsx ts mts cts tsx c h cc cpp cxx hh hpp s asm go rs java kt kts scala groovy
    gradle clj cs csproj fs fsproj swift m mm rb pl pm php lua tcl r jl hs cabal ml mli ex exs erl zig nim d
    dart cr rkt scm lisp pas f90 sh bash mk cmake"""
_MANIFESTS = "makefile gnumakefile cmakelists.txt meson.build cargo.toml go.mod package.json tsconfig.json"
_MANIFESTS += " pom.xml pyproject.toml requirements.txt gemfile dockerfile"
_SOURCE_SUFFIXES = frozenset(f".{suffix}" for suffix in _SUFFIXES.split())
_SOURCE_NAMES = frozenset(_MANIFESTS.split())
_OUTPUT_FOLDERS = frozenset(("target", "build", "_build", "dist", "out", "obj", "zig-out"))


def version_of(program: Program) -> str:
    """Ten hex digits that change with the commands, variables and sources, wherever the bot is kept."""
    try:
        files = {os.path.relpath(path, program.folder): digest(path) for path in source_files(program)}
    except OSError as error:
        raise UserError(f"can't read {plain(str(error.filename))}: {error.strerror}.") from None
    made = read_build_record(program).made
    counted = sorted(f"{Path(path).name} {held}" for path, held in files.items() if made.get(path) != held)
    words = [
        os.path.basename(word) if word.startswith(("/", "./")) else word
        for word in (*program.build, "", *program.run)
    ]
    # Left out when there are none, so that such a bot keeps the version that it has always had.
    variables = [sorted(program.env)] if program.env else []
    return sha256(ascii([words, counted, *variables]).encode()).hexdigest()[:10]


def source_files(program: Program) -> set[Path]:
    folder = program.folder
    if program.sources:
        return {path for pattern in program.sources for path in _matching(pattern, folder)}
    in_run = named_files(program.run, folder)
    files = {path for path in in_run if not program.build or is_source(path)}
    if program.build:
        # What `run` starts, or anything else executable, is the build's output.
        files = {
            path for path in files if _OUTPUT_FOLDERS.isdisjoint(Path(os.path.relpath(path, folder)).parts)
        }
        in_build = set(named_files(program.build, folder)).difference(in_run)
        files |= {path for path in in_build if is_source(path) or not os.access(path, os.X_OK)}
    if "-m" in program.run[:-1]:
        module = program.run[program.run.index("-m") + 1]
        files.update(_modules(folder, f"{module}.__main__"))
    for script in [path for path in files if path.suffix.lower() == ".py"]:
        files |= _imported(script, folder if "-m" in program.run else script.parent)
    if program.project:
        files.update(filter(is_source, files_in(folder, with_output=False)))
    return files


def is_source(path: Path) -> bool:
    if path.suffix.lower() in _SOURCE_SUFFIXES or path.name.lower() in _SOURCE_NAMES:
        return os.path.isfile(path)
    if path.suffix or not os.path.isfile(path):
        return False
    with path.open("rb") as file:
        return file.read(2) == b"#!"


def named_files(words: Iterable[str], folder: Path) -> list[Path]:
    """The files that a command names, also as in --weights=FILE."""
    return [path for path in _named_paths(words, folder) if os.path.isfile(path)]


def files_in(folder: Path, *, with_output: bool) -> Iterator[Path]:
    seen = 0
    for parent, folders, names in os.walk(folder):
        seen += len(names) + 1
        if seen > MAX_FILES:
            raise UserError(
                f"{plain(str(folder))} holds over {MAX_FILES:,} files. Give the bot its own folder."
            )
        skipped = {"__pycache__", ".git", ".fishpond"}
        if not with_output:
            if "pyvenv.cfg" in names or "CMakeCache.txt" in names:
                folders.clear()
                if parent != str(folder):
                    continue
            skipped |= {"node_modules", *(name for name in (*folders, *names) if name.startswith("."))}
            skipped |= _OUTPUT_FOLDERS if parent == str(folder) else set()
        folders[:] = [name for name in folders if name not in skipped]
        yield from (Path(parent, name) for name in names if name not in skipped)


def digest(path: Path) -> str:
    """The same for a text file whatever its line ends, and with or without a byte order mark."""
    hashed = sha256()
    with path.open("rb") as file:
        chunk = file.read(2**20).removeprefix(codecs.BOM_UTF8)
        text = b"\0" not in chunk
        while chunk:
            if chunk.endswith(b"\r"):
                chunk += file.read(1)
            hashed.update(chunk.replace(b"\r\n", b"\n") if text else chunk)
            chunk = file.read(2**20)
    return hashed.hexdigest()


class SavedFiles:
    """Notices that a file on a bot's command line, such as --log FILE, is one that the bot writes."""

    def __init__(self, program: Program) -> None:
        self._program = program
        self._before = {path: _changed_at(path) for path in _named_paths(program.run, program.folder)}

    def note(self) -> None:
        changed = [path for path, before in list(self._before.items())[1:] if _changed_at(path) != before]
        note_made(self._program, [path for path in changed if path.suffix.lower() not in _SOURCE_SUFFIXES])


def note_made(program: Program, paths: Iterable[Path]) -> None:
    """These files don't count toward the version, until something else changes them."""
    made = {
        os.path.relpath(path, program.folder): digest(path)
        for path in paths
        if os.path.isfile(path) and os.access(path, os.R_OK)
    }
    if made:
        cached = read_build_record(program)
        cached.made |= made
        write_build_record(program, cached)


def _changed_at(path: Path) -> int | None:
    return path.stat().st_mtime_ns if os.path.isfile(path) else None


def _named_paths(words: Iterable[str], folder: Path) -> list[Path]:
    return [folder / (word.partition("=")[2] if word.startswith("-") else word) for word in words]


def _matching(pattern: str, folder: Path) -> set[Path]:
    files: set[Path] = set()
    for found in glob(pattern, root_dir=folder, recursive=True):
        path = folder / found
        files.update(files_in(path, with_output=False) if path.is_dir() else [path])
    if not files:
        raise UserError(f"in `sources`, {quote(pattern, 200)} matches no file.")
    return {path for path in files if path.is_file() and "__pycache__" not in path.parts}


def _imported(script: Path, root: Path) -> set[Path]:
    """A script, and the modules beside it that it imports, directly or not."""
    found, unread = {script}, [script]
    while unread:
        path = unread.pop()
        try:
            with warnings.catch_warnings(action="ignore"):
                tree = ast.parse(path.read_bytes())
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            # Running it will show the author what is wrong.
            continue
        for node in ast.walk(tree):
            if isinstance(node, ast.Import | ast.ImportFrom):
                start, prefix = root, ""
                if isinstance(node, ast.ImportFrom):
                    start = path.parents[min(node.level, len(path.parents)) - 1] if node.level else root
                    prefix = f"{node.module}." if node.module else ""
                new = {file for alias in node.names for file in _modules(start, prefix + alias.name)} - found
                found |= new
                unread += new
    return found


def _modules(folder: Path, dotted: str) -> Iterator[Path]:
    for part in dotted.split("."):
        yield from filter(os.path.isfile, (folder / f"{part}.py", folder / part / "__init__.py"))
        folder /= part
