"""What programs may rely on. A line may be added to public.txt; none may ever be changed or removed."""

import inspect
import json
import re
from importlib import import_module
from pathlib import Path

import pytest

import fishpond_bots
import fishpond_bots.env
import fishpond_clients
import fishpond_protocol
import fishpond_server
from fishpond_clients.cli import COMMANDS
from fishpond_clients.commands.options import Parser
from fishpond_protocol.errors import ERROR_CODES
from fishpond_protocol.wire.messages import CLIENT_MESSAGES, SERVER_MESSAGES
from fishpond_server.contests.config import LadderFile
from fishpond_server.core.limits import Limits
from fishpond_server.projects import Manifest
from tests.rig.command import ROOT, fishpond

NAMES = [name for group in COMMANDS.values() for name in group]
WITH_MEMBERS = ("Chance", "Game", "Position", "Result", "Sampler", "State", "Tracker", "Turn")
# The attributes of Position that the docs give. Its others are the engine's own.
POSITION = [
    "seat",
    "legal",
    "play",
    "copy",
    "hand",
    "pond",
    "sets",
    "scores",
    "places",
    "deck",
    "moves",
    "events",
    "reason",
    "players",
]


def signature(name, thing):
    parameters = [p.replace(annotation=p.empty) for p in inspect.signature(thing).parameters.values()]
    return f"{name}{inspect.Signature([p for p in parameters if p.name != 'self'])}"


def python_names():
    for package in (fishpond_protocol, fishpond_bots, fishpond_bots.env, fishpond_server, fishpond_clients):
        for name in package.__all__:
            thing, path = getattr(package, name), f"python {package.__name__}.{name}"
            built_by_users = inspect.isfunction(thing) or name in ("Position", "Sampler", "Tracker")
            yield signature(path, thing) if built_by_users else path
            members = dict(inspect.getmembers(thing)) if name in WITH_MEMBERS else {}
            for key, member in members.items():
                if key in POSITION if name == "Position" else not key.startswith("_"):
                    yield signature(f"{path}.{key}", member) if callable(member) else f"{path}.{key}"


def flags():
    for name in NAMES:
        parser = Parser(name, "", [])
        import_module(f"fishpond_clients.commands.{name.replace('import', 'import_')}").add_arguments(parser)
        for action in parser._actions[1:]:
            for word in action.option_strings or [action.dest.upper()]:
                yield from (f"command {name} {word} {choice}".strip() for choice in action.choices or [""])


def keys_of(value, path):
    if isinstance(value, list):
        for item in value:
            yield from keys_of(item, f"{path}[]")
    for key, item in value.items() if isinstance(value, dict) else ():
        yield f"{path}.{key}"
        # A roster's columns are the user's.
        yield from keys_of(item, f"{path}.{key}") if key != "columns" else ()


def outputs(folder):
    (folder / "entries").mkdir()
    (folder / "entries/broken.py").write_text("raise SystemExit(1)")
    (folder / "roster.csv").write_text("file\nbroken.py\n")
    fishpond("import", ROOT / "tests/server/fixtures/format-1.jsonl", cwd=folder)
    for command in (
        "ladder --bots entries --roster roster.csv --no-sandbox --matches 8",
        "duel random greedy --matches 4",
        "standings",
        "review --name random",
        "matches random --limit 1000",
        "names issue ann",
        "names list",
    ):
        words = command.split()
        yield from keys_of(json.loads(fishpond(*words, "--json", cwd=folder).stdout), f"json {words[0]} ")
    for line in fishpond("export", cwd=folder).stdout.splitlines():
        yield from keys_of(match := json.loads(line), "json export ")
    review = fishpond("review", match["match"], "--json", cwd=folder)
    yield from keys_of(json.loads(review.stdout), "json review MATCH ")
    for column in fishpond("standings", "--csv", cwd=folder).stdout.splitlines()[0].split(","):
        yield f"csv standings {column}"
    # The observation's and the mask's columns are held by tests/bots/env.
    header = fishpond("decisions", "--matches", 1, cwd=folder).stdout.partition(",obs_")[0]
    yield from (f"csv decisions {place} {column}" for place, column in enumerate(header.split(",")))


def test_the_public_surface_is_held(tmp_path):
    found = {*python_names(), *flags(), *outputs(tmp_path)}
    for kind, fields in (CLIENT_MESSAGES | SERVER_MESSAGES).items():
        found |= {f"message {kind} {field}".strip() for field in ("", *fields)}
    found |= {f"error {code}" for code in ERROR_CODES} | {f"limit {name}" for name in vars(Limits())}
    found |= {f"bot.toml {key}" for key in Manifest.__struct_fields__} | {
        f"ladder.toml {key}" for key in LadderFile.__struct_fields__
    }
    held = set(Path(__file__).with_name("public.txt").read_text().splitlines())
    assert held - found == set(), "programs rely on these"
    assert found - held == set(), "these would be public for good: add them to public.txt if that is meant"


def test_the_docs_list_every_exported_name():
    listed = set(re.findall(r"`(\w+)`", (ROOT / "docs/architecture.md").read_text("utf-8")))
    assert listed >= {*fishpond_protocol.__all__, *fishpond_bots.__all__, *fishpond_bots.env.__all__}


@pytest.mark.parametrize("name", NAMES)
def test_every_command_has_help_with_an_example(name):
    assert f"fishpond {name}" in fishpond(name, "--help").stdout.partition("examples:")[2]


@pytest.mark.parametrize(
    ("args", "hint"), [(["lader"], "'ladder'"), (["ladder", "--mathces=3"], "'--matches'")]
)
def test_a_slip_gets_the_nearest_word(args, hint):
    assert f"Did you mean {hint}?" in fishpond(*args, status=2).stderr


def test_a_flag_that_is_no_slip_gets_no_guess():
    assert "--game go-fish:hand=5" in fishpond("play", "--hand", 5, status=2).stderr
    assert "Did you mean" not in fishpond("play", "--fast", status=2).stderr
