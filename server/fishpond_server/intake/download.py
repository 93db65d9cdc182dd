"""The submissions in what `--bots` names: a course site's download, or a plain folder of bots."""

import os
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path

from fishpond_protocol.errors import UserError
from fishpond_protocol.wording import counted, plain, quote

from ..projects import LITTER, Manifest, is_code, is_program, manifest_in
from ..system.text import read_settings
from .detection import DOCUMENT_SUFFIXES, defines_bot, imported_names
from .entry import Upload
from .members import ARCHIVE_ENDING, Refusal, archive_members, is_archive
from .sites import METADATA, Submission, from_site
from .unpacking import Allowance, replacing, unpack_download

MAX_DOWNLOAD_BYTES, MAX_DOWNLOAD_FILES = 20 * 2**30, 500_000
#: The start of the key of an entrant that is known only by its file's or folder's name.
BY_FILE = "file:"
_NOT_ENTRIES = LITTER | {"__init__.py", "node_modules", METADATA, "requirements.txt", "pyproject.toml"}
_A_BOT = ("bot.toml", "bot.py")
_PACKED = (".jar", ".exe", ".py.txt", ".rar", ".7z", ".gz")
_CLASSROOM = "-submissions"


def read_download(
    path: Path, work: Path, ours: Collection[Path], say: Callable[[str], None]
) -> list[Submission]:
    """An archive is unpacked into `work`. `ours` are paths that are no entries. Raises UserError."""
    shown, folder, unpacked = plain(str(path)), path, False
    skipped = set(map(os.path.realpath, ours))
    try:
        while True:
            if folder.is_file() and not unpacked:
                folder, unpacked = _unpacked(folder, work, say), True
            paths = [each for each in _listing(folder) if os.path.realpath(each) not in skipped]
            site, submissions = from_site(paths)
            inner = [each for each in paths if _is_entry(each)]
            if not submissions and len(inner) > 1 and all(_wraps(each, False) for each in inner):
                raise UserError(
                    f"{shown} holds several downloads. Give --bots one, or unpack them all into one folder."
                )
            if submissions or len(inner) != 1 or not _wraps(inner[0], unpacked):
                break
            [folder] = inner
        taken = {each for submission in submissions for each in submission.paths}
        rest = [each for each in paths if each not in taken]
        if submissions:
            say(f"{shown} is a download from {site}, with {counted(len(submissions), 'submission')}.")
        submissions += _plain(folder, rest, unpacked, say)
        if not submissions or manifest_in(folder):
            raise UserError(
                f"{shown} is not a folder of bots, each a .py file, a folder or an archive. "
                "For a single bot, use --bot."
            )
    except OSError as error:
        raise UserError(f"can't read the folder of bots {shown}: {error.strerror or error}.") from None
    return sorted(submissions, key=lambda submission: submission.paths[0])


def stem_of(name: str) -> str:
    """Without .py, .zip, .tar.gz or the like."""
    return ARCHIVE_ENDING.sub("", name) if is_archive(name) else Path(name).stem


def _unpacked(archive: Path, work: Path, say: Callable[[str], None]) -> Path:
    if archive.suffix.lower() == ".py":
        raise UserError(f"{plain(str(archive))} is one bot. Enter it with --bot.")
    folder = work / ".download"
    try:
        with replacing(folder) as scratch:
            limits = Allowance(MAX_DOWNLOAD_BYTES, MAX_DOWNLOAD_FILES)
            escaping = unpack_download(archive, scratch / "draft", limits)
    except Refusal as refusal:
        raise UserError(f"{plain(str(archive))} {refusal}") from None
    for name in escaping[:10]:
        say(f"{quote(name, 100)} is left out, because its path leads out of {plain(archive.name)}.")
    return folder


def _listing(folder: Path) -> list[Path]:
    return sorted(
        path for path in folder.iterdir() if not path.name.startswith(".") and path.name not in LITTER
    )


def _wraps(path: Path, unpacked: bool) -> bool:
    """Whether the only thing in a folder holds the entries, and is not one itself."""
    if path.is_symlink():
        return False
    if not path.is_dir():
        return not unpacked and _is_download(path)
    if not os.access(path, os.R_OK) or any(each.name.lower() in _A_BOT for each in _listing(path)):
        return False
    return unpacked or _is_download(path)


def _is_download(path: Path) -> bool:
    """Whether a folder or an archive has a course site's names in it."""
    try:
        if path.is_dir():
            return path.name.endswith(_CLASSROOM) or bool(from_site(_listing(path))[1])
        if not path.is_file() or not is_archive(path.name):
            return False
        with archive_members(path, 2**25) as members:
            tops = {member.name.split("/")[0] for member in islice(members, 100)} - LITTER - {""}
    except (Refusal, OSError):
        return False
    wrapped = len(tops) == 1 and min(tops).endswith((_CLASSROOM, "_export"))
    return wrapped or METADATA in tops or bool(from_site([path / name for name in sorted(tops)])[1])


def _plain(
    folder: Path, paths: Sequence[Path], unpacked: bool, say: Callable[[str], None]
) -> list[Submission]:
    """Each is an entrant, except a helper, or a document or archive beside a bot of the same name."""
    entries = list(filter(_is_entry, paths))
    # A link in an archive is refused later, and is not read here.
    readable = [path for path in entries if not (unpacked and path.is_symlink()) and os.access(path, os.R_OK)]
    scripts = [path for path in readable if path.suffix == ".py" and path.is_file()]
    imported = {name for path in scripts for name in imported_names(path) - {path.stem}}
    helpers = [path for path in scripts if path.stem in imported and not defines_bot(path)]
    slug = _slug(folder, entries)
    submissions: list[Submission] = []
    by_stem: dict[str, Submission] = {}
    whole = {path for path in readable if path.is_dir() or (is_code(path) and path.suffix != ".ipynb")}
    for path in sorted(
        set(entries).difference(helpers),
        key=lambda p: (p not in whole, p.suffix.lower() in DOCUMENT_SUFFIXES, p),
    ):
        stem = path.name if os.path.isdir(path) else stem_of(path.name)
        if (first := by_stem.get(stem.lower())) and path not in whole:
            first.paths.append(path)
            first.notes.append(f"{plain(path.name)} is left out, for {plain(first.paths[0].name)}.")
            continue
        student = {"file": stem} | ({"username": stem.removeprefix(slug)} if slug else {})
        files = _with_helpers(path, helpers) if path in scripts else [path]
        # A link in a teacher's own folder is the teacher's way to enter what it leads to.
        uploads = [Upload(each if unpacked else Path(os.path.realpath(each)), each.name) for each in files]
        # A name has 32 characters, and a long title would leave none for the student.
        label = student["username"] if slug and len(stem) > 32 else stem
        asked = _name_asked(path) if path in readable else None
        submissions.append(Submission(BY_FILE + path.name, label, [student], [path], uploads, asked=asked))
        by_stem.setdefault(stem.lower(), submissions[-1])
    used = set(entries).difference(helpers)
    if unused := [path.name for path in paths if path not in used and path.name != METADATA]:
        say(f"Not taken for bots: {plain(', '.join(unused[:10]))}{', ...' * (len(unused) > 10)}")
    return submissions


def _slug(folder: Path, entries: Sequence[Path]) -> str:
    """What GitHub Classroom puts before each username."""
    if folder.name.endswith(_CLASSROOM):
        return folder.name.removesuffix(_CLASSROOM) + "-"
    shared = os.path.commonprefix([path.name for path in entries])  # noqa: RUF071 (text, not paths)
    return shared[: shared.rfind("-") + 1]


def _is_entry(path: Path) -> bool:
    """Whatever might be somebody's bot, so that nobody is left out without a word."""
    if path.name in _NOT_ENTRIES:
        return False
    if not os.path.isfile(path) or not os.access(path, os.R_OK):
        return True
    if is_archive(path.name) or path.name.lower().endswith(_PACKED):
        return True
    if path.suffix.lower() in DOCUMENT_SUFFIXES:
        return not path.stem.lower().startswith(("readme", "index"))
    return is_code(path) or is_program(path)


def _with_helpers(script: Path, helpers: Sequence[Path]) -> list[Path]:
    """With the folder's requirements, and the modules that it imports, which are never a classmate's bot."""
    files = [script]
    for file in files:
        files += [each for each in helpers if each.stem in imported_names(file) and each not in files]
    shared = (script.with_name(name) for name in ("requirements.txt", "pyproject.toml"))
    return [*files, *(path for path in shared if path.is_file() and not path.is_symlink())]


def _name_asked(path: Path) -> str | None:
    """The `name` in a folder's bot.toml: empty if there is none, and None if that can't be read."""
    if not (path.is_dir() and (file := manifest_in(path))):
        return ""
    with suppress(UserError):
        if (
            file.is_file()
            and not file.is_symlink()
            and not (keys := read_settings(file, Manifest)).check_identity()
        ):
            return keys.name or ""
    return None
