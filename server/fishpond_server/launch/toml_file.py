"""Reading the TOML files that people write by hand: bot.toml and the ladder file."""

import codecs
import os
import re
import sys
import tomllib
import unicodedata
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NoReturn

from fishpond_protocol.errors import UserError
from fishpond_protocol.wording import nearest, plain, quote

from .spelling import split_words, with_slashes

MAX_BYTES = 2**20
# Strings and comments. An open string runs to the end of its line, or of the file.
_TEXT = re.compile(
    r'''"""(?:[^\\]|\\.?)*?(?:"{3,5}|\Z)|\'\'\'.*?(?:\'{3,5}|\Z)|"(?:[^"\\\n]|\\.)*"?|\'[^\'\n]*\'?|#[^\n]*''',
    re.DOTALL,
)
# What would cost the parser far more than its length: a key of many parts, and a very long number.
_COSTLY = {
    "a key with more than 8 parts": re.compile(r"(?:\.[ \t]*+[\w-]++[ \t]*+){8}"),
    "a key or a number of more than 200 characters": re.compile(r"(?<![\w-])[\w-]{201}"),
}
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


class Keys:
    """A table whose keys are known. Each getter gives None or nothing for a key that is left out."""

    def __init__(self, table: dict[str, Any], known: Sequence[str], where: str) -> None:
        self.where = where
        self.values: dict[str, Any] = {}
        for spelling, value in table.items():
            key = spelling.lower().replace("-", "_")
            if key not in known:
                self.refuse(
                    f"there is no key {quote(spelling)}.{nearest(key, list(known))} "
                    f"The keys are {', '.join(known)}."
                )
            if key in self.values:
                self.refuse(f"`{key}` is given twice.")
            self.values[key] = value

    def refuse(self, why: str) -> NoReturn:
        raise UserError(f"{self.where}: {why}")

    def wrong(self, key: str, rule: str, value: object) -> NoReturn:
        self.refuse(f"`{key}` must be {rule}, not {quote(value)}.")

    def text(self, key: str) -> str | None:
        value = self.values.get(key)
        if value is not None and (type(value) is not str or "\0" in value):
            self.wrong(key, "text in quotes", value)
        return value

    def flag(self, key: str) -> bool | None:
        value = self.values.get(key)
        if value is not None and type(value) is not bool:
            self.wrong(key, "true or false", value)
        return value

    def whole(self, key: str, low: int, high: int = 2**31 - 1) -> int | None:
        value = self.values.get(key)
        if value is not None and not (type(value) is int and low <= value <= high):
            self.wrong(key, f"a whole number from {low} to {high}", value)
        return value

    def several(self, key: str) -> list[Any]:
        """An array, or one value standing for an array of one."""
        value = self.values.get(key, [])
        return value if type(value) is list else [value]

    def texts(self, key: str) -> tuple[str, ...]:
        for value in self.several(key):
            if type(value) is not str or "\0" in value:
                self.wrong(key, "text in quotes, or an array of such", value)
        return tuple(self.several(key))

    def variables(self, key: str) -> list[str]:
        """A table of environment variables, as NAME=VALUE."""
        table = self.values.get(key, {})
        if type(table) is not dict:
            self.wrong(key, f'a table: a line [{key}], and under it lines such as DEPTH = "3"', table)
        for name, value in table.items():
            if not re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII):
                self.refuse(
                    f"in `{key}`, {quote(name)} is not a variable's name: use letters, digits and '_'."
                )
            # 1.10 is refused, since it would be read as 1.1.
            if type(value) not in (str, int) or "\0" in str(value):
                self.wrong(f"{key}.{name}", "text in quotes, or a whole number", value)
        return [f"{name}={value}" for name, value in table.items()]

    def command(self, key: str) -> tuple[str, ...]:
        """A command line, or an array of its words."""
        words = self.texts(key)
        if type(self.values.get(key)) is not str:
            return tuple(word if " " in word else with_slashes(word) for word in words)
        try:
            return split_command(words[0])
        except UserError as error:
            self.refuse(f"in `{key}`, {error}")


def split_command(line: str) -> tuple[str, ...]:
    try:
        words = tuple(split_words(line))
    except ValueError as error:
        raise UserError(f"{quote(line, 200)} is not a command line: {str(error).lower()}.") from None
    for word in words:
        if word in ("&&", "||", "|", ">", ">>", "<", "2>", "2>&1", "&") and word in line.split():
            raise UserError(
                f"{quote(word)} needs a shell, and commands run without one. "
                "Put the command in a script, or write sh -c '...'."
            )
    return words


def read_keys(path: Path, known: Sequence[str]) -> Keys:
    where = plain(str(path))
    return Keys(parse_toml(read_text(path), where), known, where)


def read_text(path: Path) -> str:
    """A file of settings, in whatever encoding and with whatever line ends. Raises UserError."""
    where = plain(str(path))
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise UserError(f"can't read {where}: {error.strerror}.") from None
    if len(data) > MAX_BYTES:
        raise UserError(f"{where} is over {MAX_BYTES >> 20} MiB, too long to be a file of settings.")
    text = re.sub(r"\r+\n|\r", "\n", decode_text(data)).lstrip("\ufeff").rstrip("\x1a")
    if sys.getfilesystemencoding() == "ascii":
        # In the C locale, Python holds the accents of a path as escaped bytes.
        text = os.fsdecode(text.encode())
    return text


def parse_toml(text: str, where: str) -> dict[str, Any]:
    """Raises UserError, which begins with `where`."""
    bare = _TEXT.sub(lambda found: " s " + "\n" * found[0].count("\n"), text)
    for what, pattern in _COSTLY.items():
        if found := pattern.search(bare):
            line = bare.count("\n", 0, found.start()) + 1
            raise UserError(f"{where} has {what}, in line {line}. No setting is like that.")
    try:
        return tomllib.loads(text)
    except RecursionError:
        raise UserError(f"{where} is not valid TOML: it nests too deeply.") from None
    except ValueError as error:
        raise UserError(f"{where} is not valid TOML: {plain(str(error))}.{_hint(text, str(error))}") from None


def on_disk(path: Path) -> Path:
    """The path with its accents spelled as the disk has them: macOS stores é as e and a mark."""
    if not str(path).isascii():
        for spelling in (str(path), *(unicodedata.normalize(form, str(path)) for form in ("NFC", "NFD"))):
            if os.path.exists(spelling):
                return Path(spelling)
    return path


def decode_text(data: bytes) -> str:
    """UTF-8, UTF-16 or UTF-32, and failing those Windows-1252."""
    encoding = next((name for mark, name in _MARKS if data.startswith(mark)), "utf-8")
    if encoding == "utf-8" and b"\0" in data[:2]:
        encoding = "utf-16-le" if data[0] else "utf-16-be"
    try:
        return data.decode(encoding)
    except UnicodeDecodeError:
        return data.decode("cp1252", "replace")


def _hint(text: str, error: str) -> str:
    found = re.search(r"at line (\d+)", error)
    line = text.split("\n")[int(found[1]) - 1 if found else -1]
    hint = ""
    if re.search("[“”‘’]", line):
        hint = ' Use straight quotes (") for the curly ones.'
    elif "\xa0" in line:
        hint = " It holds a no-break space: type a plain one."
    elif "\\" in line:
        hint = " Write paths with / for \\."
    elif re.search(r"=\s*(True|False|TRUE|FALSE)", line):
        hint = " Write true and false in lower case."
    elif "Invalid value" in error:
        hint = " Text needs quotes around it."
    return f" The line is {quote(line.strip(), 100)}.{hint}" if line.strip() else ""
