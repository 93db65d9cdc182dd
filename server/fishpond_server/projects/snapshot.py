"""A bot's snapshot: the files that make it up. Their digest, with its commands, is its version."""

import codecs
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from fnmatch import fnmatch
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

import msgspec

from fishpond_bots.kit.imports import own_modules
from fishpond_protocol.errors import UserError
from fishpond_protocol.wording import plain, quote

from ..sandbox import MAX_FILES
from ..system.files import cache_folder, head, identity, respelled, write_whole
from .commands import is_python, named_files, python_command
from .program import ENTRY_FOLDER, LOG_FOLDER, Program
from .variables import without_secrets

#: What tools and operating systems leave in a folder.
LITTER = frozenset(
    (".git", ".hg", ".svn", ".fishpond", ".ipynb_checkpoints", "__pycache__", "__MACOSX")
) | frozenset((".DS_Store", "Thumbs.db", "desktop.ini"))
#: A folder with one of these is an environment or a cache, which a tool made for one machine.
MACHINE_MADE = frozenset(("pyvenv.cfg", "conda-meta", "CACHEDIR.TAG", "CMakeCache.txt"))
_OURS = re.compile(rf"{ENTRY_FOLDER}|{LOG_FOLDER}|fishpond\.db([-.].*)?")
# The files by which a bot is built, or its packages are found.
_BUILD_FILES = re.compile(
    r"(gnu)?makefile|cmakelists\.txt|cargo\.(toml|lock)|go\.(mod|sum)|pom\.xml|package(-lock)?\.json"
    r"|tsconfig\.json|pyproject\.toml|requirements\.txt",
    re.IGNORECASE,
)
_CODE = """py ipynb pyx js mjs cjs jsx ts tsx c h cc cpp cxx hh hpp s go rs java kt scala clj cs fs swift m
    rb pl pm php lua tcl r jl hs ml ex exs erl zig nim d dart cr rkt scm lisp pas f90 sh bash mk cmake"""
_CODE_SUFFIXES = frozenset(f".{suffix}" for suffix in _CODE.split())
# A file above this size is read again only when its size or times have changed.
_LARGE_BYTES = 2**24

Stamps = dict[Path, tuple[int, int]]


class Snapshot(NamedTuple):
    #: By path, the digest of each file that counts.
    files: dict[Path, str]
    #: The same by a name for people, with its commands and each of its variables.
    parts: dict[str, str]

    @property
    def version(self) -> str:
        return _short(sorted(self.parts.items()))

    def differences(self, earlier: dict[str, str]) -> list[str]:
        return sorted({name for name, _ in self.parts.items() ^ earlier.items()})


class Memo(msgspec.Struct):
    """What is remembered about a bot between runs."""

    #: Files that fishpond, its build or a run of it wrote, each with the digest that it was left with.
    #: They do not count until something else changes them. With an empty digest they never do.
    written: dict[str, str] = {}
    #: Of its last build: the parts of its snapshot, its place, the files that it made, and all others.
    built: dict[str, str] = {}
    place: str = ""
    made: list[str] = []
    present: list[str] = []
    #: By the name that it played under, the parts of its snapshot in its last run.
    played: dict[str, dict[str, str]] = {}
    large: dict[str, str] = {}


def take_snapshot(program: Program) -> Snapshot:
    """It reads files, and runs nothing. Raises UserError."""
    memo, files, large = read_memo(program), dict[Path, str](), dict[str, str]()
    try:
        for path in sorted(candidates(program)):
            if (written := memo.written.get(name := name_in(program, path))) == "":
                continue
            status = path.stat()
            stamp = f"{name} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
            held = memo.large.get(stamp) or digest(path)
            large |= {stamp: held} if status.st_size > _LARGE_BYTES else {}
            files |= {path: held} if held != written else {}
    except OSError as error:
        raise UserError(f"can't read {plain(str(error.filename))}: {error.strerror}.") from None
    if large != memo.large:
        write_memo(program, msgspec.structs.replace(memo, large=large))
    # The commands and the names are those of the bot wherever it is kept.
    words = [_last_part(word) for word in (*program.build, "", *program.run)]
    needs = program.requirements
    parts = {
        **{f"the variable {name}": _short(value) for name, value in without_secrets(program.env).items()},
        "its commands": _short([words, program.script]),
        "its packages": _short([sorted(needs.names), sorted(needs.constraints)]),
    }
    for path, held in files.items():
        name = re.sub(r"^(\.\./|.:/).*/", "../", name_in(program, path))
        parts[name] = parts.get(name, "") + held
    return Snapshot(files, parts)


def version_of(program: Program, snapshot: Snapshot) -> str:
    fixed = program.fixed_version
    return fixed + snapshot.version if fixed.endswith("+") or not fixed else fixed


def candidates(program: Program) -> set[Path]:
    """The files that count, unless they were written by fishpond, the build or the bot."""
    folder, started = program.folder, started_files(program)
    files = started | set(named_files(program.build, folder))
    if program.sources:
        files.update(path for pattern in program.sources for path in _matching(pattern, folder))
        files.update(
            path for path in folder.iterdir() if _BUILD_FILES.fullmatch(path.name) and path.is_file()
        )
    else:
        files |= (code := code_of(program))
        if program.project:
            files.update(files_in(folder))
        elif not program.stranger:
            for path in code:
                files.update(*(_beside(at, word) for word in words_in(path) for at in {path.parent, folder}))
    if program.build:
        # What `run` names is then the build's output, unless it is code.
        files -= {path for path in started if not is_code(path) and b"\0" in head(path, 8000)}
    private = {Path(os.path.abspath(path)) for path in program.confinement.private} - {
        *folder.parents,
        folder,
    }
    return {
        path
        for path in (Path(os.path.abspath(path)) for path in files if not is_python(path))
        if private.isdisjoint((path, *path.parents)) and path != respelled(folder / "bot.toml")
    }


def started_files(program: Program) -> set[Path]:
    command = python_command(program.run, program.folder)
    script = [command.script] if command and command.script and os.path.isfile(command.script) else []
    return {*named_files(program.run, program.folder), *script}


def code_of(program: Program) -> set[Path]:
    """The code that `run` names, and the modules of its own that this imports."""
    started = set(filter(is_code, started_files(program)))
    scripts = (str(path) for path in started if path.suffix.lower() in (".py", ".ipynb"))
    return started | {Path(file) for script in scripts for file in own_modules(script, str(program.folder))}


def words_in(path: Path) -> set[str]:
    """What a file's text may name: all that stands between quotes and, outside Python, every word."""
    text = head(path, 2**20).decode(errors="replace")
    words = set(re.findall(r"""['"`]([^'"`\n\0]{1,200}?)\\?(?=['"`])""", text))
    return (
        words if path.suffix.lower() in (".py", ".ipynb") else words | set(re.findall(r"[\w./-]+|\w+", text))
    )


def is_code(path: Path) -> bool:
    known = path.suffix.lower() in _CODE_SUFFIXES or _BUILD_FILES.fullmatch(path.name)
    return bool(known) or (not path.suffix and head(path, 2) == b"#!")


def files_in(folder: Path, *, hidden: bool = False, caches: bool = False) -> Iterator[Path]:
    """Links are followed, unless they lead to a folder around them. Raises UserError past the limit."""
    unread, seen = [(folder, [Path(os.path.realpath(folder))])], 0
    while unread:
        parent, route = unread.pop()
        names = os.listdir(parent) if os.access(parent, os.R_OK | os.X_OK) else []
        if (seen := seen + len(names)) > MAX_FILES:
            raise UserError(f"{plain(str(folder))} holds over {MAX_FILES:,} files. List its `sources`.")
        if parent != folder and not caches and (parent.name == "node_modules" or MACHINE_MADE & {*names}):
            continue
        for name in names:
            if name in LITTER or _OURS.fullmatch(name) or (name.startswith(".") and not hidden):
                continue
            if os.path.isfile(path := parent / name):
                yield path
            elif os.path.isdir(path):
                real = Path(os.path.realpath(path))
                unread += [] if any(each.is_relative_to(real) for each in route) else [(path, [*route, real])]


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


def stamps_of(paths: Iterable[Path]) -> Stamps:
    stamps = {}
    for path in paths:
        with suppress(OSError):
            stamps[path] = (status := path.stat()).st_size, status.st_mtime_ns
    return stamps


def note_written(program: Program, before: Stamps, *, by_build: bool) -> None:
    """What has changed since `before` no longer counts, but for code, which its author may be editing."""
    memo, written = read_memo(program), {}
    with suppress(OSError, UserError):
        for path, stamp in stamps_of(candidates(program)).items():
            name = name_in(program, path)
            generated = by_build and (path not in before or name in memo.written)
            if identity(path) in (identity(1), identity(2)):
                # This command's own output has been sent there.
                written[name] = ""
            elif stamp != before.get(path) and (generated or not is_code(path)):
                written[name] = digest(path)
    private = (path for path in program.confinement.private if program.folder in path.parents)
    written |= {name_in(program, path): "" for path in private if os.path.isfile(path)}
    if written.items() - memo.written.items():
        write_memo(program, msgspec.structs.replace(memo, written=memo.written | written))


def name_in(program: Program, path: Path) -> str:
    try:
        return Path(os.path.relpath(path, program.folder)).as_posix()
    except ValueError:
        # It is on another of Windows' drives.
        return path.as_posix()


def read_memo(program: Program) -> Memo:
    try:
        return msgspec.msgpack.decode(_memo_path(program).read_bytes(), type=Memo)
    except (OSError, ValueError):
        return Memo()


def write_memo(program: Program, memo: Memo) -> None:
    """It only saves work, so a folder that can't be written to is no error."""
    with suppress(OSError, UnicodeError):
        write_whole(path := _memo_path(program), msgspec.msgpack.encode(memo))
        (path.parent / ".gitignore").write_text("*\n")


def _memo_path(program: Program) -> Path:
    # One that came with an untrusted bot is not believed, and its folder is not written to.
    if program.project and not program.untrusted:
        return program.folder / ".fishpond" / "memo"
    return (
        cache_folder() / "memos" / _short([str(program.folder), () if program.project else program.run], 32)
    )


def _short(value: object, digits: int = 10) -> str:
    return sha256(ascii(value).encode()).hexdigest()[:digits]


def _last_part(word: str) -> str:
    return os.path.basename(word) if word.startswith("./") or os.path.isabs(word) else word.replace(";", ":")


def _beside(folder: Path, word: str) -> list[Path]:
    """The file that a word names there, or the files of the folder that it names."""
    path = Path(os.path.normpath(folder / word))
    if folder not in path.parents or any(part.startswith(".") for part in path.relative_to(folder).parts):
        return []
    if _OURS.fullmatch(path.relative_to(folder).parts[0]) or os.path.exists(path / "pyvenv.cfg"):
        return []
    return [path] if os.path.isfile(path) else list(files_in(path)) if os.path.isdir(path) else []


def _matching(pattern: str, folder: Path) -> list[Path]:
    """`glob` would follow a loop of links for ever."""

    def fits(path: Path) -> bool:
        """Whether it, or a folder that it is in, does."""
        names, reached = path.relative_to(start).parts, {0}
        for part in parts:
            if part == "**":
                reached = set(range(min(reached, default=len(names) + 1), len(names) + 1))
            else:
                reached = {at + 1 for at in reached if at < len(names) and fnmatch(names[at], part)}
        return bool(reached)

    # As it would be read on Windows too.
    fixed, *rest = re.split(r"/(?=[^/]*[*?[])", "./" + pattern.replace("\\", "/"), maxsplit=1)
    start, parts = respelled(folder / fixed), Path(*rest).parts
    hidden = any(part.startswith(".") for part in parts)
    files = list(
        filter(fits, files_in(start, hidden=hidden) if start.is_dir() else [start] * start.is_file())
    )
    if not files:
        raise UserError(f"in `sources`, {quote(pattern, 200)} matches no file.")
    return files
