"""bot.toml: reading one, and writing one."""

import json
import re
from pathlib import Path
from typing import Any

import msgspec

from fishpond_bots.kit.house import HOUSE_NAMES
from fishpond_protocol.wire.names import NAME_RULE, VERSION_RULE, is_name, is_version
from fishpond_protocol.wording import quote

from ..system.files import respelled
from ..system.text import split_command, with_slashes


class Manifest(msgspec.Struct, omit_defaults=True):
    """A version or a variable may not be a fraction, since 1.10 would be read as 1.1."""

    run: str | list[str] = ""
    build: str | list[str] = ""
    name: str | None = None
    version: str | int | None = None
    sources: str | list[str] = []
    install: str = ""
    script: bool | None = None
    env: dict[str, Any] = {}

    def __post_init__(self) -> None:
        if not (self.run or self.build):
            misplaced = ". Put [env] last: every line under it is a variable" * bool(self.env)
            raise ValueError(f'it needs `run`, which starts the bot, such as run = "node bot.js"{misplaced}')
        for name, value in self.env.items():
            if not re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII):
                raise ValueError(
                    f"in `env`, {quote(name)} is not a variable's name: use letters, digits and _"
                )
            if type(value) not in (str, int):
                raise ValueError(f"`env.{name}` must be text in quotes or a whole number, not {quote(value)}")

    def check_identity(self) -> str | None:
        """What is wrong with its `name` or `version`. Those of a stranger's bot are not used."""
        if self.name is not None and not is_name(self.name):
            return f"`name` must be {NAME_RULE}, not {quote(self.name)}."
        if self.name is not None and self.name.lower() in HOUSE_NAMES:
            return f"the name {self.name!r} belongs to a house bot. Choose another."
        if self.version is not None and not (self.version != "" and is_version(str(self.version))):
            return f"`version` must be {VERSION_RULE}, not {quote(self.version)}."
        return None

    def as_toml(self) -> bytes:
        keys = msgspec.to_builtins(self)
        env = [f"env.{name} = {_value(value)}\n" for name, value in keys.pop("env", {}).items()]
        lines = [f"{key} = {_value(value)}\n" for key, value in keys.items()]
        return "".join([*lines, *env]).encode(errors="surrogateescape")


def manifest_in(folder: Path) -> Path | None:
    path = respelled(folder / "bot.toml")
    return path if path.exists() else None


def words_of(command: str | list[str]) -> tuple[str, ...]:
    """Of a command line, or an array of its words. Raises UserError."""
    if isinstance(command, str):
        return split_command(command)
    return tuple(word if " " in word else with_slashes(word) for word in command)


def _value(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)
