"""All six starters, from the installed wheel to a ladder."""

import json
import os
import shutil
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import msgpack
import pytest

from fishpond_bots.starters import STRATEGY_FILES, first_choices, starter_files
from fishpond_protocol.games.go_fish.replay import messages_for
from fishpond_server.projects.resolving import resolve
from tests.rig.client import frame
from tests.rig.command import lacking, need
from tests.rig.games import WIDE
from tests.rig.records import played
from tests.rig.wheel import installed  # noqa: F401


@pytest.mark.slow
@pytest.mark.timeout(900)
def test_six_starters_are_made_built_checked_and_ranked(installed, tmp_path):  # noqa: F811
    need("node", "npm", "cc", "make", "go", "cargo", "java", "mvn", "pkg-config")
    if all(subprocess.run(["pkg-config", "--exists", name]).returncode for name in ("msgpack-c", "msgpack")):
        lacking("msgpack-c is not installed")
    folder = tmp_path / "my bots"
    folder.mkdir()

    def make(language):
        installed.fishpond("new", language, language, cwd=folder)
        bot = folder / language
        made = {str(path.relative_to(bot)): path.read_bytes() for path in bot.rglob("*") if path.is_file()}
        assert made == starter_files(language)
        assert {".gitignore", "README.md", "bot.toml", STRATEGY_FILES[language]} <= set(made)
        version = resolve(str(bot)).version
        checked = installed.fishpond("check", language, "--wait", 60, "--move-ms", 30000, cwd=folder)
        assert f"{language} conforms." in checked.stdout
        assert "turn it away" not in checked.stdout
        assert resolve(str(bot)).version == version, "building changed the version"
        meets_a_rough_server(bot, installed.python)

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(make, reversed(STRATEGY_FILES)))

    bots = [word for language in STRATEGY_FILES for word in ("--bot", language)]
    done = installed.fishpond("ladder", *bots, "--no-house", "--matches", 300, "--json", cwd=folder)
    assert "building" not in done.stderr.lower()
    (ladder,) = json.loads(done.stdout)["ladders"]
    assert ladder["matches"] == 300
    assert {row["name"]: row["forfeits"] for row in ladder["standings"]} == dict.fromkeys(STRATEGY_FILES, 0)
    assert all(row["matches"] for row in ladder["standings"])

    # Each uses only the server's seed for its dice, and so repeats its own play.
    records = [json.loads(line) for line in installed.fishpond("export", cwd=folder).stdout.splitlines()]
    for language in STRATEGY_FILES:
        match = next(record["match"] for record in records if language in record["names"])
        again = installed.fishpond("replay", match, "--bot", language, cwd=folder)
        assert "chooses the same at all" in again.stdout

    # Long names and texts, a view with every kind of value, and more moves than Go Fish ever has.
    (folder / "wide.py").write_text(WIDE)
    for game in ("wide.py", "openspiel:oh_hell(num_cards_per_suit=13,num_suits=4,players=3)"):
        options = ("--game", game, "--matches-each", 6, "--move-ms", 30000, "--db", "other.db", "--json")
        result = json.loads(installed.fishpond("ladder", *bots, "--no-house", *options, cwd=folder).stdout)
        forfeits = {row["name"]: row["forfeits"] for row in result["ladders"][0]["standings"]}
        assert forfeits == dict.fromkeys(STRATEGY_FILES, 0) and not result["benched"]
    for language in STRATEGY_FILES:
        installed.fishpond("check", language, "--game=wide.py", "--wait=60", "--move-ms=30000", cwd=folder)

    shutil.copy(folder / "c/main.c", folder / "c/strategy.c")
    failed = installed.fishpond("check", "c", cwd=folder, status=2)
    assert "multiple definition" in failed.stderr or "duplicate symbol" in failed.stderr
    assert "libmsgpack-dev" in failed.stderr


def meets_a_rough_server(bot, python):
    """What `check` leaves out, since the least of bots need not bear it."""
    start, *turns, _ = messages_for(played(1), 0)
    history = [event for turn in turns[:12] for event in turn["events"]]
    with started(bot, python) as (process, send, receive):
        first = []
        send(start)
        for turn in turns[:12]:
            send(turn)
            first.append(receive("move"))
        send({"type": "error", "code": "paused", "message": "Back soon.", "fatal": False}, start)
        # With its memory or its dice left as they were, it would choose otherwise.
        for turn, move in zip(turns[:12], first, strict=True):
            send(turn)
            assert receive("move") == move, bot.name
        send(start, {"type": "events", "match": start["match"], "events": history}, turns[12])
        assert tuple(receive("move")["move"]) in turns[12]["legal"]
        # `plays_like` knows an untouched starter without its toolchain.
        for seed in range(0, 2**31, 10**8):
            send(start | {"seed": seed}, turns[0])
            known = first_choices(seed, len(turns[0]["legal"]))[bot.name != "python"]
            assert tuple(receive("move")["move"]) == turns[0]["legal"][known], bot.name
    errors = process.communicate(timeout=60)[1]
    assert process.returncode == 0, errors
    assert [
        line for line in errors.splitlines() if "Back soon." not in line and "Picked up" not in line
    ] == []

    with started(bot, python) as (process, send, receive):
        send({"type": "error", "code": "banned", "message": "Not in this pond.", "fatal": True})
        assert "Not in this pond." in process.communicate(timeout=60)[1]
        assert process.returncode > 0


@contextmanager
def started(bot, python):
    run = resolve(str(bot)).run
    command = [python, "-m", "fishpond_bots", *run] if bot.name == "python" else run
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.settimeout(60)
        settings = {"HOST": "127.0.0.1", "PORT": listener.getsockname()[1], "NAME": "ann", "TOKEN": "t" * 16}
        env = os.environ | {f"FISHPOND_{key}": str(value) for key, value in settings.items()}
        process = subprocess.Popen(command, cwd=bot, env=env, stderr=subprocess.PIPE, text=True)
        try:
            with listener.accept()[0] as connection, connection.makefile("rb") as incoming:
                connection.settimeout(60)

                def send(*messages):
                    connection.sendall(b"".join(map(frame, messages)))

                def receive(kind):
                    while True:
                        message = msgpack.unpackb(incoming.read(int.from_bytes(incoming.read(4))))
                        if message["type"] == kind:
                            return message

                assert receive("hello")["token"] == "t" * 16
                send({"type": "welcome", "protocol": 1, "name": "ann", "session": "s", "supervised": True})
                receive("queue")
                send({"type": "queued", "game": "go-fish", "players": 2, "concurrency": 8})
                yield process, send, receive
        except BaseException:
            process.kill()
            raise
