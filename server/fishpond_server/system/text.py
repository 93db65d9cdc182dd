"""Text as people write it: files in any encoding, TOML settings, and command lines."""

import os
import re
import shlex
import sys
import tomllib
from collections.abc import Iterable
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from fishpond_protocol.errors import UserError
from fishpond_protocol.wording import nearest, plain, quote

from .files import WINDOWS

Settings = TypeVar("Settings", bound=msgspec.Struct)

# Strings and comments. An open string runs to the end of its line, or of the file.
_TOML_TEXT = re.compile(
    r'''"""(?:[^\\]|\\.?)*?(?:"{3,5}|\Z)|\'\'\'.*?(?:\'{3,5}|\Z)|"(?:[^"\\\n]|\\.)*"?|\'[^\'\n]*\'?|#[^\n]*''',
    re.DOTALL,
)
# What would cost the parser far more than its length.
_COSTLY = {
    "a key with more than 8 parts": re.compile(r"(?:\.[ \t]*+[\w-]++[ \t]*+){8}"),
    "a key or a number of more than 200 characters": re.compile(r"(?<![\w-])[\w-]{201}"),
}
_TOML_SLIPS = {
    "[“”‘’]": ' Use straight quotes (") for the curly ones.',
    "\xa0": " It holds a no-break space: type a plain one.",
    r"\\": " Write paths with / for \\.",
    r"=\s*(True|False|TRUE|FALSE)": " Write true and false in lower case.",
    r"=\s*[^\s\d'\"\[{]": " Text needs quotes around it.",
}
_TYPE_WORDS = {
    "str": "text in quotes",
    "int": "a whole number",
    "float": "a number with a fraction",
    "bool": "true or false",
    "array": "an array",
    "object": "a table",
}
# TOML reads the \b of "src\bot.py" as a backspace.
_SEPARATORS = str.maketrans({"\\": "/", "\b": "/b", "\f": "/f", "\r": "/r"})
_WINDOWS_PATH = re.compile(r"[\w.;-]+(?:[\\\b\f\r][\w.;*/-]+)+")
# Quoted text, which is left alone, and words.
_WORDS = re.compile(r"""'[^']*'|"(?:[^"\\]|\\.)*"|[^ \t\n'"]+""")


def decode_text(data: bytes) -> str:
    """In whatever encoding, with LF for any line end."""
    import chardet

    found = chardet.detect(data, encoding_era=chardet.EncodingEra.MODERN_WEB, max_bytes=len(data) or 1)
    text = data.decode(found["encoding"] or "utf-8", "replace")
    return re.sub(r"\r+\n|\r", "\n", text).lstrip("\ufeff").rstrip("\x1a")


def read_text(path: Path, most_mb: int = 1) -> str:
    """Raises UserError."""
    try:
        with path.open("rb") as file:
            data = file.read(most_mb * 2**20 + 1)
    except OSError as error:
        raise UserError(f"can't read {plain(str(path))}: {error.strerror}.") from None
    if len(data) > most_mb * 2**20:
        raise UserError(f"{plain(str(path))} is over {most_mb} MiB, which is the limit for such a file.")
    return decode_text(data)


def parse_toml(text: str, where: str) -> dict[str, Any]:
    """Raises UserError, which begins with `where`."""
    bare = _TOML_TEXT.sub(lambda found: " s " + "\n" * found[0].count("\n"), text)
    for what, pattern in _COSTLY.items():
        if found := pattern.search(bare):
            number = bare.count("\n", 0, found.start()) + 1
            raise UserError(f"{where} has {what}, in line {number}. No setting is like that.")
    try:
        return tomllib.loads(text)
    except RecursionError:
        raise UserError(f"{where} is not valid TOML: it nests too deeply.") from None
    except ValueError as error:
        found = re.search(r"at line (\d+)", str(error))
        line = text.split("\n")[int(found[1]) - 1 if found else -1].strip()
        hint = next((hint for slip, hint in _TOML_SLIPS.items() if re.search(slip, line)), "")
        shown = line and f" The line is {quote(line, 100)}.{hint}"
        raise UserError(f"{where} is not valid TOML: {plain(str(error))}.{shown}") from None


def read_settings(path: Path, kind: type[Settings]) -> Settings:
    """A TOML file whose keys are the fields of `kind`, in any letter case. Raises UserError."""
    where, text, known = plain(str(path)), read_text(path), list(kind.__struct_fields__)
    if "\\u0000" in text:
        raise UserError(f"{where} has a NUL character, which no setting may hold.")
    if sys.getfilesystemencoding() == "ascii":
        # In the C locale, Python holds the accents of a path as escaped bytes.
        text = os.fsdecode(text.encode())
    table: dict[str, Any] = {}
    for spelling, value in parse_toml(text, where).items():
        key = spelling.lower().replace("-", "_")
        if key in table:
            raise UserError(f"{where}: `{key}` is given twice.")
        if key not in known:
            hint = f"{nearest(key, known)} The keys are {', '.join(known)}."
            raise UserError(f"{where}: there is no key {quote(spelling)}.{hint}")
        table[key] = value
    try:
        return msgspec.convert(table, kind)
    except msgspec.ValidationError as error:
        raise UserError(f"{where}: {in_words(error)}.") from None


def in_words(error: msgspec.ValidationError) -> str:
    """What msgspec has refused, for someone who does not know Python's types."""

    def types(found: re.Match[str]) -> str:
        return " or ".join(
            _TYPE_WORDS.get(name, name) for name in found[1].removesuffix(" | null").split(" | ")
        )

    text, _, where = str(error).partition(" - at `$.")
    if not text.startswith("Expected"):
        text = text.replace("Object missing required field", "it has no")
        return plain(f"in `{where}, {text}" if where else text)
    rule = re.sub(r"`([\w |]+)`", types, text.removeprefix("Expected ")).replace(", got ", ", not ")
    rule = (
        rule.replace(">=", "of at least")
        .replace("<=", "of at most")
        .replace("of length of", "with a length of")
    )
    return plain(f"`{where} must be {rule}" if where else f"it must be {rule}")


def split_command(line: str) -> tuple[str, ...]:
    """As a POSIX shell would, except that a Windows path stays one. Raises UserError."""
    text = with_slashes(line)
    if WINDOWS:
        # There a backslash escapes only a quote or a space.
        text = re.sub(
            r"""'[^']*'|"(?:[^"\\]|\\.)*"|\\[ "']|\\""",
            lambda part: part[0] if part[0][0] == "'" else re.sub(r"""\\(?![ "'])""", r"\\\\", part[0]),
            text,
        )
    try:
        words = tuple(shlex.split(text))
    except ValueError as error:
        raise UserError(f"{quote(line, 200)} is not a command line: {str(error).lower()}.") from None
    for word in words:
        if word in ("&&", "||", "|", ">", ">>", "<", "2>", "2>&1", "&") and word in line.split():
            raise UserError(
                f"{quote(word)} needs a shell, and commands run without one. "
                "Put the command in a script, or write sh -c '...'."
            )
    return words


def with_slashes(line: str) -> str:
    """A command line, with / in each word that is a Windows path."""
    return _WORDS.sub(
        lambda word: word[0].translate(_SEPARATORS) if _WINDOWS_PATH.fullmatch(word[0]) else word[0], line
    )


def for_shell(words: Iterable[str]) -> str:
    """A command that the user may type."""
    if not WINDOWS:
        return shlex.join(words)
    # cmd knows only double quotes, and a backslash is no escape there or in PowerShell.
    return " ".join(
        word if re.fullmatch(r"[\w.:/\\-]+", word) else '"' + word.replace('"', '""') + '"' for word in words
    )
