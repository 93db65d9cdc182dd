"""What `llm:MODEL` and the settings after it mean."""

import json
import os
import re
import sys
from collections.abc import Sequence
from hashlib import sha256
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated, Any

import msgspec
from msgspec import Meta

from fishpond_bots.llm.settings import PROMPT, REVISION, VARIABLE, Settings
from fishpond_protocol.errors import UserError
from fishpond_protocol.wording import plain, quote

from ..system.text import in_words, read_text
from .program import Confinement, Program, name_from
from .variables import as_variables

PREFIX = "llm:"
# Windows has no room for more in a variable.
_LONGEST_SETTINGS = 32_000


class _Own(msgspec.Struct):
    """The settings that are not passed on to the service."""

    tries: Annotated[int, Meta(ge=1, le=20)] = 3
    timeout: Annotated[float, Meta(gt=0, le=86400)] = 300
    patience: Annotated[float, Meta(ge=0, le=86400)] = 60


def llm_program(words: Sequence[str], env: Sequence[str], base: Path, confinement: Confinement) -> Program:
    """`words` are llm:MODEL, and then each KEY=VALUE. Raises UserError."""
    model, variables = words[0][len(PREFIX) :], os.environ | as_variables(env)
    if not model or (odd := [word for word in words[1:] if "=" not in word[1:]]):
        wrong = f"{quote(odd[0])} is not KEY=VALUE" if model else "it names no model"
        raise UserError(f"{wrong}. Write it as in 'llm:MODEL prompt=FILE temperature=0'.")
    if not find_spec("openai"):
        raise UserError("llm: bots need an extra. In fishpond's folder, run: pip install '.[llm]'")
    if not (variables.get("OPENAI_BASE_URL") or variables.get("OPENAI_API_KEY")):
        raise UserError("set OPENAI_BASE_URL to the service's address, or OPENAI_API_KEY for OpenAI's own.")
    if not re.fullmatch(r"\s*[!-~]*\s*", variables.get("OPENAI_API_KEY", "")):
        raise UserError("OPENAI_API_KEY has a character that no key has. Copy it again.")
    given = as_variables(words[1:])
    for key in given.keys() & {"model", "messages", "stream", "key", "api_key"}:
        raise UserError(f"`{key}` is not a setting of an llm: bot. A key goes in OPENAI_API_KEY.")
    prompt = PROMPT
    if (file := given.pop("prompt", None)) is not None:
        prompt = "\n".join(read_text(base / os.path.expanduser(file)).splitlines()).strip()
    request = {key: _value(text) for key, text in sorted(given.items())}
    try:
        own = msgspec.convert({key: request.pop(key) for key in given.keys() & _Own.__struct_fields__}, _Own)
    except msgspec.ValidationError as error:
        raise UserError(f"in {plain(words[0])}, {in_words(error)}.") from None
    settings = Settings(model, prompt, own.tries, request, own.timeout, own.patience)
    if not prompt or len(sent := json.dumps(settings, ensure_ascii=False)) > _LONGEST_SETTINGS:
        raise UserError(f"a prompt has 1 to {_LONGEST_SETTINGS - 2000:,} characters, not {len(prompt):,}.")
    return Program(
        name_from(model.rpartition("/")[2]),
        (words[0],),
        Path(),
        sha256(json.dumps([REVISION, *settings[:4]]).encode()).hexdigest()[:10],
        env=(*env, f"{VARIABLE}={sent}"),
        confinement=Confinement(sandbox=False, secrets=confinement.secrets),
        command=(sys.executable, "-P", "-m", "fishpond_bots.llm"),
        remote=True,
    )


def _value(text: str) -> Any:
    try:
        return json.loads(text, parse_constant=str)
    except ValueError:
        return text
