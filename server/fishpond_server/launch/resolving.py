"""What a BOT means: a house bot, a folder with a bot.toml, a .py file or a command line."""

import os
import re
import shlex
from collections.abc import Callable, Sequence
from dataclasses import replace
from difflib import get_close_matches
from itertools import takewhile
from pathlib import Path
from typing import NoReturn

from fishpond_bots.house import HOUSE_NAMES, HOUSE_VERSIONS
from fishpond_bots.loading.imports import package_root
from fishpond_protocol.errors import UserError
from fishpond_protocol.wire.names import NAME_RULE, VERSION_RULE, is_name, is_version
from fishpond_protocol.wording import plain, quote

from .command_words import is_installed
from .confinement import UNCONFINED, Confinement
from .declarations import declared_by
from .dependencies import Dependencies
from .executables import first_line, head, is_executable, is_program, on_path, with_ending
from .hints import about_file, about_folder
from .program import Program, name_from
from .python_command import python_command
from .revision import at_revision
from .sandbox.own_files import check_content, check_paths, root_of
from .spelling import CLASS_PATH_FLAGS, is_path, relative, respelled
from .toml_file import on_disk, read_keys, split_command
from .versions import named_files, version_of

BOT_KEYS = ("run", "build", "name", "version", "sources", "install", "env")
_FORMS = "A BOT is a house bot ({}), a folder with a bot.toml, a .py file or a command line."


def resolve(text: str, base: Path | None = None, confinement: Confinement = UNCONFINED) -> Program:
    """The bot that `[NAME=]BOT` or `[NAME=]PATH@REVISION` stands for, with paths taken from `base`.

    It reads files, and builds and starts nothing. For the sandbox, it refuses what leads out of the bot's
    folder before reading it. Raises UserError.
    """
    base = (base or Path()).absolute()
    name, equals, bot = text.partition("=")
    if equals and is_name(name) and not os.path.exists(base / text):
        try:
            return named(resolve_bot(bot, base, confinement), name)
        except UserError as error:
            if not (name.isupper() and " " in bot):
                raise
            raise UserError(f"{error} To set a variable, write: env {plain(text)}") from None
    return resolve_bot(text, base, confinement)


def named(program: Program, name: str) -> Program:
    if not is_name(name):
        raise UserError(f"a name is {NAME_RULE}, not {quote(name)}.")
    owner = HOUSE_NAMES.get(name.lower())
    if owner and not (program.house and program.run == (owner,)):
        raise UserError(f"the name {name!r} belongs to a house bot. Choose another.")
    return replace(program, name=name, named=True)


def house_bot(name: str) -> Program:
    return Program(name, HOUSE_VERSIONS[name], house=True, run=(name,), folder=Path.cwd())


def resolve_bot(text: str, base: Path, confinement: Confinement) -> Program:
    """As `resolve`, where there is no NAME=."""
    text = text.strip()
    if not text or "\0" in text:
        raise UserError(f"{quote(text)} is not a bot. {_FORMS.format(', '.join(HOUSE_VERSIONS))}")
    path = _path(text, base)
    if text in HOUSE_VERSIONS or (text.lower() in HOUSE_VERSIONS and not os.path.exists(path)):
        return replace(house_bot(text.lower()), confinement=confinement)
    if os.path.exists(path):
        return resolve_path(path, confinement)
    # In bot@@~1 the second @ is git's own name for HEAD.
    if found := re.fullmatch(r"(.+)@(@\S*)", text) or re.fullmatch(r"(.+)@([^\s{]\S*)", text):
        before, revision = found.groups()
        path = _path(before, base)
        if os.path.exists(path) or (" " not in before and before not in HOUSE_VERSIONS):
            program = resolve_path(at_revision(path, revision, confinement), confinement)
            label = re.sub("^@", "HEAD", revision)
            return replace(program, name=name_from(f"{program.name[:20]}-{label}"))
        if before in HOUSE_VERSIONS:
            raise UserError(f"{before} is a house bot, which has no revisions.")
    return _command_line(text, base, confinement)


def resolve_path(path: Path, confinement: Confinement = UNCONFINED) -> Program:
    """The bot that an existing folder or file is."""
    path = Path(os.path.abspath(path))
    shown = plain(_shown(path))
    try:
        if confinement.sandbox:
            check_content(path.parent if path.name.lower() == "bot.toml" else path)
        if path.is_dir():
            settings = bot_toml_in(path)
            if settings is None:
                raise UserError(plain(about_folder(path, shown)))
            return _project(settings, confinement)
        if path.name.lower() == "bot.toml":
            return _project(path, confinement)
        if path.suffix.lower() != ".py" and not (is_executable(path) or is_program(path)):
            raise UserError(about_file(path, shown))
        run = (f"./{path.name}",)
        return _versioned(
            Program(name_from(path.stem), None, False, run, path.parent, confinement=confinement)
        )
    except OSError as error:
        raise UserError(f"can't read {shown}: {error.strerror}.") from None


def bot_toml_in(folder: Path) -> Path | None:
    found = [entry for entry in folder.iterdir() if entry.name.lower() == "bot.toml"]
    return max(found, default=None)


def _project(path: Path, confinement: Confinement) -> Program:
    keys = read_keys(Path(_shown(path)), BOT_KEYS)
    run = keys.command("run")
    if not run or not run[0]:
        misplaced = " Put [env] last: every line under it is a variable." * ("env" in keys.values)
        keys.refuse(
            f'it needs `run`, the command that starts the bot, such as run = "node bot.js".{misplaced}'
        )
    settings, run = _split_env(run, lambda word: False)
    env = _variables([*keys.variables("env"), *settings], keys.refuse)
    name = keys.text("name")
    if name is not None and not is_name(name):
        keys.wrong("name", NAME_RULE, name)
    if name is not None and name.lower() in HOUSE_NAMES:
        keys.refuse(f"the name {name!r} belongs to a house bot. Choose another.")
    # 1.10 is refused, since it would be read as 1.1.
    version = str(keys.values["version"]) if type(keys.values.get("version")) is int else keys.text("version")
    if version is not None and not (version and is_version(version)):
        keys.wrong("version", VERSION_RULE, version)
    program = Program(
        name or name_from(path.parent.name),
        version,
        house=False,
        run=_as_on_disk(run, path.parent),
        folder=path.parent,
        project=True,
        build=_as_on_disk(keys.command("build"), path.parent),
        sources=keys.texts("sources"),
        install=keys.text("install") or "",
        env=env,
        confinement=confinement,
    )
    if confinement.sandbox:
        check_paths(program)
    script = program.run[0]
    if script.lower().endswith(".py") and not program.build and not os.path.exists(path.parent / script):
        keys.refuse(f"`run` names {quote(script, 200)}, which is not there.{_near(script, path.parent)}")
    try:
        return _versioned(program)
    except UserError as error:
        keys.refuse(str(error))


def _command_line(text: str, base: Path, confinement: Confinement) -> Program:
    settings, words = _split_env(split_command(text), lambda word: not is_installed(word, base))
    if settings:
        bot = shlex.join(words) if words[1:] else words[0]
        return _with_variables(resolve_bot(bot, base, confinement), settings)
    first, *rest = _as_on_disk(words, base) or ("",)
    path = _path(first, base)
    if is_path(first) and not os.path.isdir(path):
        path = with_ending(path)
    if first and not rest and os.path.exists(path):
        return resolve_path(path, confinement)
    if os.path.isfile(path) and (path.suffix.lower() == ".py" or is_executable(path) or is_program(path)):
        first = str(path)
    elif is_path(first) or not (on_path(first) or python_command((first, *rest), base)):
        hint = _near(text, base) or (_near(first, base) if rest else "")
        what = f"no bot {quote(text, 200)}" + (f", and no program {quote(first, 200)}" if rest else "")
        raise UserError(f"there is {what}.{hint} {_FORMS.format(', '.join(HOUSE_VERSIONS))}")
    program = Program("bot", None, False, (first, *rest), base, confinement=confinement)
    # In `python3 minnow.py` the name is in the second word, and in `./minnow weights.bin` in the first.
    files = named_files(program.run, base)
    if files[1:] and on_path(files[0].name):
        del files[0]
    return _versioned(replace(program, name=name_from((files[0] if files else path).stem)))


def _split_env(
    words: tuple[str, ...], is_bot: Callable[[str], bool]
) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The NAME=VALUE after a leading `env`, and the rest. If that is a program, `env` itself will do."""
    settings = tuple(takewhile(lambda word: re.match(r"\w+=", word), words[1:]))
    rest = words[1 + len(settings) :]
    if words[:1] == ("env",) and settings and rest and (rest[0].lower().endswith(".py") or is_bot(rest[0])):
        return settings, rest
    return (), words


def _variables(settings: Sequence[str], refuse: Callable[[str], NoReturn]) -> tuple[str, ...]:
    """Each name once, with its last value."""
    by_name = {setting.partition("=")[0]: setting for setting in settings}
    for name in by_name:
        if name in ("FISHPOND_HOST", "FISHPOND_PORT", "FISHPOND_NAME", "FISHPOND_TOKEN"):
            refuse(f"{name} is set by fishpond as it starts the bot, so it can't be in `env`.")
    return tuple(by_name.values())


def _with_variables(program: Program, settings: Sequence[str]) -> Program:
    def refuse(why: str) -> NoReturn:
        raise UserError(why)

    changed = replace(program, env=_variables([*program.env, *settings], refuse))
    if program.house:
        return changed
    # A fixed version is the author's word for the folder, and says nothing of these variables.
    fixed = f"{program.version or ''}"[:53] + "+" if program.version != version_of(program) else ""
    return replace(changed, version=fixed + version_of(changed))


def _versioned(program: Program) -> Program:
    program = replace(program, dependencies=_dependencies(program))
    # Sources are looked for even under a fixed version, so that a wrong `sources` shows at once.
    derived = version_of(program)
    return replace(program, version=program.version or derived)


def _dependencies(program: Program) -> Dependencies:
    """Only a bot that runs Python has any: a requirements.txt beside another is for its author's tools."""
    folder, command = program.folder, python_command(program.run, program.folder)
    within = root_of(program) if program.confinement.sandbox else None
    if command is None:
        scripts = [
            path for path in named_files(program.run[:2], folder) if path.suffix == ".sh" or first_line(path)
        ]
        lines = [" ".join(program.run), *(head(path, 2**16).decode(errors="replace") for path in scripts)]
        if not re.search(r"(?m)^(#!|[^#\n]*[\s;])?(/usr/bin/)?(env )?python3?\s", "\n".join(lines)):
            return Dependencies()
        return declared_by(scripts[0] if scripts else None, [folder], within)
    folders = []
    if command.script:
        root = Path(package_root(os.path.abspath(command.script)))
        folders = [command.script.parent, root, *([root.parent] if root.name == "src" else [])]
    return declared_by(command.script, [folder, *folders] if program.project else [*folders, folder], within)


def _path(text: str, base: Path) -> Path:
    return on_disk(base / os.path.expanduser(text))


def _as_on_disk(words: tuple[str, ...], folder: Path) -> tuple[str, ...]:
    def respell(before: str, word: str) -> str:
        if before in CLASS_PATH_FLAGS:
            # Either system's separator will do. The colon of a drive is none.
            return re.sub(r";|(?<!^[A-Za-z])(?<!;[A-Za-z]):|:(?![\\/])", os.pathsep, word)
        if (found := on_disk(folder / word)) != folder / word:
            return str(found)
        # Only what looks like a file's name: `java Main` does not mean a file called main.
        if (
            re.search(r"[./\\]", word)
            and not os.path.exists(found)
            and os.path.isfile(found := respelled(found))
        ):
            return str(found) if os.path.isabs(word) else relative(found, folder)
        return word

    return tuple(map(respell, ("", *words), words))


def _shown(path: Path) -> str:
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)


def _near(text: str, base: Path) -> str:
    """A hint at the house bot or the path that was meant."""
    text = text.replace(os.sep, "/")
    start, _, tail = text.rstrip("/").rpartition("/")
    try:
        entries = os.listdir(_path(start + "/", base) if "/" in text.rstrip("/") else base)
    except OSError:
        entries = []
    choices = {entry.lower(): f"{start}/{entry}" if start else entry for entry in entries}
    choices |= {} if start else {name: name for name in HOUSE_VERSIONS}
    close = get_close_matches(tail[:64].lower(), choices, n=1)
    return f" Did you mean {quote(choices[close[0]], 200)}?" if close else ""
