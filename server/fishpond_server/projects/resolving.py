"""What a BOT means: a house bot, a folder with a bot.toml, a Python file or a command line."""

import os
import re
import shlex
import signal
import sys
from collections.abc import Sequence
from dataclasses import replace
from difflib import get_close_matches
from functools import partial
from itertools import takewhile
from pathlib import Path

from fishpond_bots.kit.house import HOUSE_NAMES, HOUSE_VERSIONS
from fishpond_bots.kit.imports import package_root
from fishpond_protocol.errors import UserError
from fishpond_protocol.wire.names import NAME_RULE, is_name
from fishpond_protocol.wording import plain, quote

from ..system.child import Caller, Died
from ..system.errors import HostError
from ..system.files import head, respelled
from ..system.text import for_shell, read_settings, split_command
from .commands import is_path, is_python, named_files, python_command
from .copying import check_content, check_paths
from .executables import is_program, on_path, with_ending
from .llm import PREFIX, llm_program
from .manifest import Manifest, manifest_in, words_of
from .program import DEFAULT_CONFINEMENT, ENTRY_FOLDER, Confinement, Program, house_program, name_from
from .requirements import Requirements, read_requirements
from .revision import at_revision
from .snapshot import code_of, files_in, take_snapshot, version_of, words_in
from .variables import as_variables, variables_among

_READ_SECONDS = 5
_FORMS = (
    f"A BOT is a house bot ({', '.join(HOUSE_VERSIONS)}), a folder with a bot.toml, a .py file, llm:MODEL "
    "or a command."
)
_ADD_MANIFEST = 'a bot.toml that says how to start it, such as run = "bot.py" or run = "node bot.js".'


def resolve(text: str, base: Path | None = None, confinement: Confinement = DEFAULT_CONFINEMENT) -> Program:
    """The bot that `[NAME=]BOT` or `[NAME=]PATH@REVISION` stands for, with paths taken from `base`.

    It reads files, and builds and starts nothing. Raises UserError.
    """
    base = Path(os.path.abspath(base or Path()))
    name, equals, bot = text.partition("=")
    if not (equals and is_name(name)) or os.path.exists(base / text):
        return _completed(_find(text, base, confinement))
    try:
        return named(_completed(_find(bot, base, confinement)), name)
    except UserError as error:
        if not (name.isupper() and " " in bot):
            raise
        raise UserError(f"{error} To set a variable, write: env {plain(text)}") from None


def resolve_folder(folder: Path, confinement: Confinement, *, stranger: bool) -> Program:
    """The bot in a folder that has a bot.toml. Raises UserError."""
    return _completed(_at(folder, confinement, stranger))


async def resolve_entry(folder: Path, confinement: Confinement, reader: Caller) -> Program:
    """A stranger's bot, read in a child, since a file can be made to keep a parser busy for hours."""
    try:
        return await reader.call(partial(_within_limit, folder, confinement), 20 * _READ_SECONDS)
    except Died as error:
        if "SIGVTALRM" not in str(error) and "did not answer" not in str(error):
            raise HostError(f"an entry could not be read: {error}.") from None
    raise UserError(
        f"its settings and Python files take over {_READ_SECONDS} seconds to read. Move data out of them."
    )


async def _within_limit(folder: Path, confinement: Confinement) -> Program:
    if sys.platform != "win32":
        # Processor time, so that a busy machine benches nobody. Digests take some too.
        size = sum(path.lstat().st_size for path in files_in(folder))
        signal.setitimer(signal.ITIMER_VIRTUAL, _READ_SECONDS + size / 50e6)
    try:
        return resolve_folder(folder, confinement, stranger=True)
    finally:
        if sys.platform != "win32":
            signal.setitimer(signal.ITIMER_VIRTUAL, 0)


def named(program: Program, name: str) -> Program:
    if not is_name(name):
        raise UserError(f"a name is {NAME_RULE}, not {quote(name)}.")
    owner = HOUSE_NAMES.get(name.lower())
    if owner and not (program.house and program.run == (owner,)):
        raise UserError(f"the name {name!r} belongs to a house bot. Choose another.")
    return replace(program, name=name, named=True)


def _find(text: str, base: Path, confinement: Confinement) -> Program:
    text = text.strip()
    if not text or "\0" in text:
        raise UserError(f"{quote(text)} is not a bot. {_FORMS}")
    path = _path(text, base)
    if text in HOUSE_VERSIONS or (text.lower() in HOUSE_VERSIONS and not os.path.exists(base / text)):
        return house_program(text.lower())
    if os.path.exists(path):
        return _at(path, confinement, _is_strangers(path))
    if text.lower().startswith(PREFIX):
        return _command_line(text, base, confinement)
    # In bot@@~1 the second @ is git's own name for HEAD.
    if found := re.fullmatch(r"(.+)@(@\S*)", text) or re.fullmatch(r"(.+)@([^\s{]\S*)", text):
        before, revision = found.groups()
        if os.path.exists(path := _path(before, base)) or (
            " " not in before and before not in HOUSE_VERSIONS
        ):
            stranger = _is_strangers(path)
            sandboxed = confinement.confines(stranger)
            program = _at(at_revision(path, revision, sandboxed, confinement.private), confinement, stranger)
            return replace(program, name=name_from(f"{program.name[:20]}-{re.sub('^@', 'HEAD', revision)}"))
        if before in HOUSE_VERSIONS:
            raise UserError(f"{before} is a house bot, which has no revisions.")
    return _command_line(text, base, confinement)


def _at(path: Path, confinement: Confinement, stranger: bool) -> Program:
    """The bot that an existing folder or file is."""
    path = Path(os.path.abspath(path))
    path = path.parent if path.name.lower() == "bot.toml" else path
    shown = plain(str(_shown(path)))
    program = Program(name_from(path.name), (), path, stranger=stranger, confinement=confinement)
    if not path.is_dir():
        if not (python_command([path.name], path.parent) or is_program(path)):
            command = for_shell([f"PROGRAM {for_shell([shown])}"])
            raise UserError(
                f"{shown} is not a Python file or a program. Give the whole command, as in {command}, or "
                f"put it in a folder with {_ADD_MANIFEST} Unpack an archive first."
            )
        return replace(program, name=name_from(path.stem), run=(f"./{path.name}",), folder=path.parent)
    try:
        if program.untrusted:
            check_content(path)
        if manifest := manifest_in(path):
            return _project(program, _shown(manifest))
        inside = [each.name for each in sorted(path.iterdir()) if os.path.isfile(each / "bot.toml")]
    except OSError as error:
        raise UserError(f"can't read {shown}: {error.strerror}.") from None
    advice = f"Add {_ADD_MANIFEST} For a folder of several bots, use --bots."
    raise UserError(
        f"{shown} has no bot.toml{f', but {shown}/{plain(inside[0])} has' if inside else ''}. {advice}"
    )


def _project(program: Program, path: Path) -> Program:
    manifest, folder = read_settings(path, Manifest), program.folder
    try:
        if not program.stranger:
            if wrong := manifest.check_identity():
                raise UserError(wrong)
            version = "" if manifest.version is None else str(manifest.version)
            program = replace(program, name=manifest.name or program.name, fixed_version=version)
        settings, run = _split_env(words_of(manifest.run))
        program = replace(
            program,
            project=True,
            run=_as_on_disk(run, folder),
            build=_as_on_disk(words_of(manifest.build), folder),
            sources=(manifest.sources,) if isinstance(manifest.sources, str) else tuple(manifest.sources),
            install=manifest.install,
            script=manifest.script,
        )
        if program.untrusted:
            check_paths(program)
        script = program.run[0] if run else ""
        if script.lower().endswith(".py") and not program.build and not os.path.exists(folder / script):
            raise UserError(f"`run` names {quote(script, 200)}, which is not there.{_near(script, folder)}")
        return _with_variables(
            program, [*(f"{name}={value}" for name, value in manifest.env.items()), *settings]
        )
    except UserError as error:
        raise UserError(f"{plain(str(path))}: {error}") from None


def _command_line(text: str, base: Path, confinement: Confinement) -> Program:
    settings, words = _split_env(split_command(text))
    if words and words[0].lower().startswith(PREFIX):
        return llm_program(words, settings, base, confinement)
    if settings:
        program = _find(shlex.join(words) if words[1:] else words[0], base, confinement)
        # A fixed version is the author's word for the folder, and says nothing of these variables.
        fixed = program.fixed_version and f"{program.fixed_version[:53]}+"
        return _with_variables(replace(program, fixed_version=fixed), settings)
    first, *rest = _as_on_disk(words, base) or ("",)
    path = _path(first, base)
    if is_path(first) and not os.path.isdir(path):
        path = with_ending(path)
    if first and not rest and os.path.exists(path):
        return _at(path, confinement, _is_strangers(path))
    if os.path.isfile(path) and (path.suffix.lower() == ".py" or is_program(path)):
        first = str(path)
    elif is_path(first) or not (on_path(first) or (rest and python_command((first, *rest), base))):
        hint = _near(text, base) or (_near(first, base) if rest else "")
        what = f"no bot {quote(text, 200)}" + (f", and no program {quote(first, 200)}" if rest else "")
        raise UserError(f"there is {what}.{hint} {_FORMS}")
    # In `python3 minnow.py` the name is in the second word, and in `./minnow weights.bin` in the first.
    files = named_files((first, *rest), base)
    own = files[1:] if files[1:] and (on_path(files[0].name) or is_python(files[0])) else files
    name, stranger = name_from((*own, path)[0].stem), any(map(_is_strangers, (base, *files)))
    return Program(name, (first, *rest), base, stranger=stranger, confinement=confinement)


def _completed(program: Program) -> Program:
    """With what its files tell: the variables that it names, its requirements and its version."""
    if program.house or program.remote:
        return program
    try:
        if not program.stranger:
            words = set[str]().union(*map(words_in, code_of(program)))
            ours = variables_among(words, program.confinement.secrets)
            program = _with_variables(replace(program, env=()), [*ours, *program.env])
        program = replace(program, requirements=_requirements(program))
        return replace(program, version=version_of(program, take_snapshot(program)))
    except UserError as error:
        raise UserError(
            f"{plain(str(_shown(program.folder)) if program.project else program.name)}: {error}"
        ) from None
    except OSError as error:
        raise UserError(f"can't read {plain(str(error.filename))}: {error.strerror}.") from None


def _requirements(program: Program) -> Requirements:
    """Only a bot that runs Python has any: a requirements.txt beside another is for its author's tools."""
    folder, command = program.folder, python_command(program.run, program.folder)
    script = command.script if command else next(iter(named_files(program.run[:2], folder)), None)
    if not command:
        text = " ".join(program.run) + "\n" + (head(script, 2**16).decode(errors="replace") if script else "")
        if not re.search(r"(?m)^(#!|[^#\n]*[\s;])?(/usr/bin/)?(env )?python3?\s", text):
            return Requirements()
    root = Path(package_root(os.path.abspath(script))) if script else folder
    near = [script.parent if script else folder, root, root.parent if root.name == "src" else root]
    within = folder if program.untrusted and program.project else None
    near = [each for each in near if not within or Path(os.path.abspath(each)).is_relative_to(within)]
    return read_requirements(
        script, [folder, *near] if program.project else [*near, folder], within, program.sandboxed
    )


def _is_strangers(path: Path) -> bool:
    return ENTRY_FOLDER in (*Path(os.path.abspath(path)).parts, *Path(os.path.realpath(path)).parts)


def _split_env(words: tuple[str, ...]) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The NAME=VALUE after a leading `env`, and the rest."""
    settings = tuple(takewhile(lambda word: re.match(r"\w+=", word), words[1:]))
    rest = words[1 + len(settings) :]
    return (settings, rest) if words[:1] == ("env",) and settings and rest else ((), words)


def _with_variables(program: Program, settings: Sequence[str]) -> Program:
    """Each name once, with its last value."""
    variables = as_variables([*program.env, *settings])
    for name in variables.keys() & {"FISHPOND_HOST", "FISHPOND_PORT", "FISHPOND_NAME", "FISHPOND_TOKEN"}:
        raise UserError(f"{name} is set by fishpond as it starts the bot, so it can't be in `env`.")
    return replace(program, env=tuple(f"{name}={value}" for name, value in variables.items()))


def _path(text: str, base: Path) -> Path:
    path = base / os.path.expanduser(text)
    # macOS stores é as e and a mark.
    return path if text.isascii() else respelled(path)


def _as_on_disk(words: tuple[str, ...], folder: Path) -> tuple[str, ...]:
    """As Windows or macOS would read them."""

    def respell(before: str, word: str) -> str:
        if before in ("-cp", "-classpath", "--class-path"):
            # Either system's separator will do. The colon of a drive is none.
            return re.sub(r";|(?<!^[A-Za-z])(?<!;[A-Za-z]):|:(?![\\/])", os.pathsep, word)
        # Only what looks like a file's name: `java Main` does not mean a file called main.
        if (
            re.search(r"[./\\]", word)
            and (found := respelled(folder / word)) != folder / word
            and found.is_file()
        ):
            return str(found) if os.path.isabs(word) else os.path.relpath(found, folder)
        return word

    return tuple(map(respell, ("", *words), words))


def _shown(path: Path) -> Path:
    return path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path


def _near(text: str, base: Path) -> str:
    """A hint at the house bot or the path that was meant."""
    start, slash, tail = text.replace(os.sep, "/").rstrip("/").rpartition("/")
    folder = _path(start + slash, base)
    entries = os.listdir(folder) if os.path.isdir(folder) and os.access(folder, os.R_OK) else []
    choices = {
        entry.lower(): start + slash + entry for entry in (*entries, *([] if slash else HOUSE_VERSIONS))
    }
    close = get_close_matches(tail[:64].lower(), choices, n=1)
    return f" Did you mean {quote(choices[close[0]], 200)}?" if close else ""
