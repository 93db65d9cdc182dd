"""The kit as an author meets it: a file, run as a process against a real server."""

import json
import os
import re
import stat
import subprocess
import sys
import threading

import pytest

from fishpond_bots import play_match, run
from fishpond_bots.go_fish.house import greedy, memory, random
from fishpond_bots.kit.address import Address, parse_address
from fishpond_bots.kit.concurrency import ConcurrencyEstimate
from fishpond_bots.kit.tokens import token_for, token_path
from fishpond_bots.kit.turn import Seat
from fishpond_protocol.errors import UserError
from fishpond_protocol.games.go_fish.replay import messages_for
from fishpond_protocol.games.go_fish.variants import GAMES
from tests.rig.client import Client
from tests.rig.command import serve
from tests.rig.games import written
from tests.rig.records import played

FUNCTION = "def choose(turn):\n    print('thinking ♠')\n    return list(turn.random.choice(turn.legal))\n"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with serve(tmp_path_factory.mktemp("kit"), "--move-ms", 60_000) as served:
        yield served


@pytest.fixture
def start(server, tmp_path):
    def start(source, encoding="utf-8"):
        (tmp_path / "mybot.py").write_bytes(source.encode(encoding))
        env = os.environ | {"FISHPOND_PORT": str(server.port), "FISHPOND_NAME": f"b{os.urandom(4).hex()}"}
        command, pipe = [sys.executable, "-m", "fishpond_bots", "mybot.py"], subprocess.PIPE
        bots.append(subprocess.Popen(command, cwd=tmp_path, env=env, stdout=pipe, stderr=pipe, text=True))
        return bots[-1]

    bots = []
    yield start
    for bot in bots:
        with bot:
            bot.kill()


@pytest.mark.parametrize(
    "source",
    [
        "\ufeff" + FUNCTION.replace("\n", "\r\n"),
        FUNCTION + "if __name__ == '__main__':\n    pass\n",
        "import fishpond_bots\n"
        + FUNCTION
        + "if __name__ == '__main__':\n    raise SystemExit('training')\n",
        "from fishpond_bots.go_fish.house.memory import Memory\nfrom dataclasses import dataclass\n"
        "@dataclass\nclass Mine:\n    moves: int = 0\n    def choose(self, turn):\n"
        "        print('thinking ♠')\n        return turn.legal[0]\n",
        "import os, resource\nresource.setrlimit(resource.RLIMIT_NOFILE, (2048, 2048))\n"
        "files = [open(os.devnull) for _ in range(1100)]\n" + FUNCTION,
        "import functools\nclass Bot:\n    def __init__(self, word): self.word = word\n"
        "    def choose(self, turn):\n        print(self.word)\n        return turn.legal[0]\n"
        "choose = functools.partial(Bot, 'thinking ♠')\n",
    ],
    ids=[
        "saved on Windows",
        "with a main",
        "whose main is not run",
        "a class beside an imported one",
        "with many files open",
        "a partial of a class",
    ],
)
def test_a_file_plays_with_no_boilerplate(start, source):
    bot = start(source)
    assert [bot.stdout.readline() for _ in range(100)] == ["thinking ♠\n"] * 100


def test_a_script_that_connects_by_itself_is_run_as_main(start):
    bot = start(
        '"""Uses nothing from fishpond_bots."""\nimport os, socket\nif __name__ == "__main__":\n'
        '    socket.create_connection(("127.0.0.1", int(os.environ["FISHPOND_PORT"])))\n'
    )
    assert (bot.communicate(), bot.returncode) == (("", ""), 0)


def test_an_exception_is_the_authors_own_traceback(start):
    bot = start("def look(turn):\n    return 1 / 0\n\ndef choose(turn):\n    return look(turn)\n")
    lines = bot.communicate()[1].splitlines()
    assert bot.returncode == 1 and "failed in match " in lines[0] and "at turn " in lines[0]
    assert [line.split("/")[-1] for line in lines if "File" in line] == [
        'mybot.py", line 5, in choose',
        'mybot.py", line 2, in look',
    ]
    assert lines[-1].startswith("ZeroDivisionError")


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("def choose(turn)\n", "SyntaxError"),
        ("def pick(turn):\n    pass\n", "def choose(turn)"),
        ("class A:\n    choose = 1\nclass B:\n    choose = 2\n", "choose = A"),
        ("class A:\n    def __init__(self, x): pass\n    def choose(self, turn): pass\n", "at the start"),
    ],
)
def test_a_mistake_is_named(start, source, words):
    bot = start(source)
    assert words in bot.communicate()[1] and bot.returncode == 1


def test_a_quick_bot_grows_to_many_matches_and_a_slow_one_keeps_to_one(server):
    def most_open(name, think, matches):
        class Bot:
            def __init__(self):
                open_now.append(self)
                counts.append(len(open_now))

            def choose(self, turn):
                threading.Event().wait(think)
                return turn.random.choice(turn.legal)

            def end(self, result):
                open_now.remove(self)

        open_now, counts = [], []
        run(Bot, server=server.address, name=name, game="jambo", players=6, matches=matches)
        assert len(counts) == matches
        return max(counts)

    assert most_open("quick", 0, 60) >= 8 and most_open("slow", 0.06, 3) == 1


def test_a_refusal_ends_the_run_with_the_servers_words(server, capsys):
    Client(server.port, "taken", token="somebody-elses-token").close()
    for settings, words in [
        ({"name": "taken"}, "is claimed"),
        ({"name": "ok", "game": "poker"}, "no game is called 'poker'"),
    ]:
        with pytest.raises(SystemExit):
            run(random.choose, server=server.address, **settings)
        assert words in capsys.readouterr().err


@pytest.mark.parametrize(
    ("usual", "slowest", "clock", "concurrency"),
    [(1e-5, 1e-3, 5, 64), (0.005, 0.006, 5, 16), (0.2, 0.2, 5, 1), (1e-4, 0.5, 5, 2), (1e-4, 0.004, 0.05, 2)],
)
def test_a_round_of_open_matches_fits_in_the_clock(usual, slowest, clock, concurrency):
    estimate = ConcurrencyEstimate()
    estimate.clock = clock
    estimate.add_timings(usual * 30, 30, slowest)
    assert estimate.concurrency == 1
    for _ in range(100):
        estimate.finished_match()
        estimate.add_timings(usual * 30, 30, slowest)
    assert estimate.concurrency == concurrency


def test_a_turn_has_the_history_without_events_of_unknown_types():
    start, first, second, *_ = messages_for(played(1), 0)
    seat = Seat(lambda turn: (list(turn.history), list(turn.events)), start)
    seat.choose({**first, "events": [{"type": "later"}, *first["events"]]})
    assert seat.choose(second) == (first["events"] + second["events"], second["events"])


@pytest.mark.parametrize(
    ("text", "address"),
    [
        ("example.org", ("example.org", 7452, False)),
        (" TLS://example.org:1/", ("example.org", 1, True)),
        (":9", ("127.0.0.1", 9, False)),
        ("[::1]:9", ("::1", 9, False)),
        ("::1", ("::1", 7452, False)),
    ],
)
def test_addresses(text, address):
    assert parse_address(text)[:3] == address


@pytest.mark.parametrize("text", ["", "a:b", "a:0", "a:70000", "http://a:1", "a b", "a:²"])
def test_what_is_not_an_address(text):
    with pytest.raises(UserError, match="HOST:PORT"):
        parse_address(text)


def test_a_token_is_remembered_for_its_server_and_private():
    here, there = Address("example.org", 1), Address("example.org", 2)
    token, path = token_for(here, "Ann"), token_path(here, "ann")
    assert token == token_for(here, "ann") != token_for(there, "ann")
    assert stat.S_IMODE(os.stat(path).st_mode) == 0o600 and len(os.listdir(os.path.dirname(path))) == 2
    for encoding in ("utf-8-sig", "utf-16"):
        with open(path, "wb") as file:
            file.write(f"{token}\r\n".encode(encoding))
        assert token_for(here, "ann") == token
    with open(path, "w") as file:
        file.write("short")
    with pytest.raises(UserError, match="does not hold a token"):
        token_for(here, "ann")


@pytest.mark.parametrize(
    ("game", "percents"), list(zip(GAMES, [(41, 60), (50, 62), (52, 72), (56, 79)], strict=True))
)
def test_the_strengths_of_greedy_and_memory_against_random(game, percents):
    for bot, percent in zip((greedy.choose, memory.Memory), percents, strict=True):
        points = 0
        for seed in range(400):
            mine, theirs = play_match([bot, random.choose][:: 1 - seed % 2 * 2], game, seed).places()[
                :: 1 - seed % 2 * 2
            ]
            points += (mine < theirs) + (mine == theirs) / 2
        assert abs(points / 4 - percent) < 6.5


@pytest.mark.parametrize("game", ["go-fish", "go-fish-suits", "jambo:again=yes", "own"])
def test_a_turn_in_words_has_no_hidden_card_and_each_legal_text_parses_to_its_move(game, tmp_path):
    def choose(turn):
        assert [turn.parse(text) for text in turn.legal_text] == list(turn.legal)
        assert len(turn.rules_text) > 200 and turn.story
        seen = json.dumps([turn.history, turn.view or turn.hands]).replace("T", "10")
        named = re.findall(r"\b(?:10|[2-9TJQKA])[CDHS]\b", " ".join([turn.text, *turn.story]))
        assert named and all(card.replace("T", "10") in seen for card in named)
        with pytest.raises(ValueError, match="xyzzy"):
            turn.parse("xyzzy")
        return turn.random.choice(turn.legal)

    assert play_match([choose] * 3, str(written(tmp_path)) if game == "own" else game).reason == "finished"
