"""Which files make up a bot, and the version that follows from them."""

import codecs
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from glob import escape, glob
from hashlib import sha256
from itertools import islice
from pathlib import Path

from fishpond_bots.loading.imports import further_roots, module_files, read_sources
from fishpond_protocol.errors import UserError
from fishpond_protocol.wording import plain, quote

from .build_cache import BuildRecord, read_build_record, record_path, write_build_record
from .executables import is_executable
from .interpreters import not_in, package_folders
from .program import Program
from .spelling import CLASS_PATH_FLAGS, relative, respelled

MAX_FILES = 200_000
MAX_LINKED_FILES = 20_000

# Data files are left out, since nothing tells the author's from those that the bot saves.
_SUFFIXES = """py pyx js mjs cjs jsx ts mts cts tsx c h cc cpp cxx hh hpp s asm go rs java kt kts scala groovy
    gradle clj cs csproj fs fsproj swift m mm rb pl pm php lua tcl r jl hs cabal ml mli ex exs erl zig nim d
    dart cr rkt scm lisp pas f90 sh bash mk cmake"""
_MANIFESTS = "makefile gnumakefile cmakelists.txt meson.build cargo.toml go.mod package.json tsconfig.json"
_MANIFESTS += " pom.xml pyproject.toml requirements.txt gemfile dockerfile"
_SOURCE_SUFFIXES = frozenset(f".{suffix}" for suffix in _SUFFIXES.split())
_SOURCE_NAMES = frozenset(_MANIFESTS.split())
# These count only in a bot that has a build.
_BUILT_SUFFIXES = "inc inl ipp tpp hxx h++ c++ cu cuh cppm def y l pxd pxi f f95 vb sml adb ads odin sbt"
_BUILT_FROM = frozenset(f".{suffix}" for suffix in _BUILT_SUFFIXES.split())
_OUTPUT_FOLDERS = frozenset(("target", "build", "_build", "dist", "out", "obj", "zig-out"))


def version_of(program: Program) -> str:
    """Ten hex digits that change with the commands, variables and sources, wherever the bot is kept."""
    record = read_build_record(program)
    try:
        first, added = _sources(program)
        version = _version(program, first | added, record)
        if added and record.built and not record.place and not record.kept:
            # Release 1.0 built it, and counted fewer files. If it has not changed, nor does its version.
            built_at = record_path(program).stat().st_mtime_ns
            unchanged = all(path.stat().st_mtime_ns <= built_at for path in added)
            if unchanged and _version(program, first, record) == record.built:
                record.kept = {version: record.built}
                write_build_record(program, record)
    except OSError as error:
        raise UserError(f"can't read {plain(str(error.filename))}: {error.strerror}.") from None
    return record.kept.get(version, version)


def _version(program: Program, sources: Iterable[Path], record: BuildRecord) -> str:
    files, made = {relative(path, program.folder): digest(path) for path in sources}, record.made
    counted = sorted(f"{Path(path).name} {held}" for path, held in files.items() if made.get(path) != held)
    command = (*program.build, "", *program.run)
    words = list(map(_portable, ("", *command), command))
    # Left out when there are none, so that such a bot keeps the version that it has always had.
    variables = [sorted(program.env)] if program.env else []
    return sha256(ascii([words, counted, *variables]).encode()).hexdigest()[:10]


def _portable(before: str, word: str) -> str:
    """A word of a command, as it is wherever the bot is kept."""
    if before in CLASS_PATH_FLAGS:
        word = word.replace(os.pathsep, ":")
    return os.path.basename(word) if word.startswith(("/", "./")) or os.path.isabs(word) else word


def source_files(program: Program) -> set[Path]:
    first, added = _sources(program)
    return first | added


def _sources(program: Program) -> tuple[set[Path], set[Path]]:
    """The files that release 1.0 counted, and the others that count."""
    folder = program.folder
    links: list[Path] = []
    if program.sources:
        files = {path for pattern in program.sources for path in _matching(pattern, folder, links)}
        return files, set(filter(is_source, _behind(links, folder))) - files
    in_run = named_files(program.run, folder)
    files = {path for path in in_run if not program.build or is_source(path)}
    if program.build:
        # What `run` starts, or anything else executable, is the build's output.
        files = {path for path in files if _OUTPUT_FOLDERS.isdisjoint(Path(relative(path, folder)).parts)}
        in_build = set(named_files(program.build, folder)).difference(in_run)
        files |= {path for path in in_build if is_source(path) or not is_executable(path)}
    by_module = "-m" in program.run
    if "-m" in program.run[:-1]:
        module = program.run[program.run.index("-m") + 1]
        for root in (folder, folder / "src"):
            if found := module_files(str(root), f"{module}.__main__"):
                files.update(map(Path, found))
                break
    imported: set[str] = set()
    for script in [str(path) for path in files if path.suffix.lower() == ".py"]:
        roots = [str(folder) if by_module else os.path.dirname(script), *further_roots(script, str(folder))]
        own, external = read_sources(script, roots)
        files.update(map(Path, own))
        imported |= external
    added: set[Path] = set()
    if program.project:
        inside = list(files_in(folder, with_output=False, links=links))
        files.update(filter(is_source, inside))
        linked = list(_behind(links, folder))
        added.update(filter(is_source, linked))
        if program.build:
            added.update(
                path for path in (*inside, *linked) if path.suffix.lower() in _BUILT_FROM and path.is_file()
            )
    # Release 1.0 could play any other bot, and did not count these.
    if program.dependencies and not_in(package_folders(), imported):
        added.update(filter(os.path.isfile, program.dependencies.files))
    return files, added - files


def _behind(links: list[Path], folder: Path) -> Iterator[Path]:
    """The files in linked folders, each once. A link into the bot, or to a folder around it, is skipped."""
    home = Path(os.path.realpath(folder))
    followed = [home]
    links.sort()
    for link in links:
        target = Path(os.path.realpath(link))
        if not (home.is_relative_to(target) or any(map(target.is_relative_to, followed))):
            followed.append(target)
            further: list[Path] = []
            with suppress(UserError):
                files = list(islice(files_in(link, with_output=False, links=further), MAX_LINKED_FILES + 1))
                # So many are data, and not sources.
                if len(files) <= MAX_LINKED_FILES:
                    links += sorted(further)
                    yield from (path for path in files if os.access(path, os.R_OK))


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


def files_in(folder: Path, *, with_output: bool, links: list[Path] | None = None) -> Iterator[Path]:
    """Links to folders are not followed, but added to `links`."""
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
        if links is not None:
            links += filter(os.path.islink, (Path(parent, name) for name in folders))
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
        relative(path, program.folder): digest(path)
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


def _matching(pattern: str, folder: Path, links: list[Path]) -> set[Path]:
    files: set[Path] = set()
    matches = glob(pattern, root_dir=folder, recursive=True)
    if not matches:
        # As it would be read on Windows.
        fixed, *rest = re.split(r"/(?=[^/]*[*?[])", "./" + pattern.replace("\\", "/"), maxsplit=1)
        start = escape(relative(respelled(folder / fixed), folder))
        matches = glob(os.path.join(start, *rest), root_dir=folder, recursive=True)
    for found in matches:
        path = folder / found
        files.update(files_in(path, with_output=False, links=links) if path.is_dir() else [path])
    if not files:
        raise UserError(f"in `sources`, {quote(pattern, 200)} matches no file.")
    return {path for path in files if path.is_file() and "__pycache__" not in path.parts}
