"""Language models as players, against a service that is slow, rude and often down."""

import json
import signal
from pathlib import Path

import pytest

from fishpond_bots.llm.bot import move_in
from fishpond_protocol.errors import UserError
from fishpond_server.projects import resolve
from tests.rig.command import fishpond
from tests.rig.games import written
from tests.rig.seasons import eventually, started
from tests.rig.service import KEY, completion, sensible, serving

SHORT = ("--game", "go-fish:hand=4,ranks=5", "--no-house", "--json")


@pytest.fixture(autouse=True)
def in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def exported():
    return [json.loads(line) for line in fishpond("export").stdout.splitlines()]


def rows_of(output):
    return {row["name"]: row for row in json.loads(output)["ladders"][0]["standings"]}


def rude(request, number):
    failures = [
        (500, {"error": f"I have lost {KEY}"}),
        (200, b"<html>Bad gateway</html>"),
        None,
        (429, {"error": "slow down"}, {"Retry-After": "0.05"}),
        (200, {"choices": []}),
        completion(None),
        completion(f"I would rather not. \x1b[2J <script> {KEY} \ud800", reasoning_content="Hm."),
    ]
    return failures[number // 3 % len(failures)] if number % 3 == 0 else sensible(request, number)


@pytest.mark.slow
def test_two_models_and_memory_are_ranked_through_an_outage_and_a_ctrl_c(tmp_path, monkeypatch):
    command = ("ladder", "--bot=llm:a patience=5", "--bot=llm:org/b:7b patience=5", "--bot=memory", *SHORT)
    down, said = [], []

    def answer(request, number):
        return (503, {"error": "down"}) if down else rude(request, number)

    with serving(monkeypatch, answer, 0.01) as service:
        with started(tmp_path, *command, "--jobs", 3) as ladder:
            eventually(lambda: len(service.requests) > 40)
            down.append(True)
            said += ladder.communicate(timeout=120)
        assert ladder.returncode == 2 and "the service is down" in said[1] and "--resume" in said[1]
        assert "each bot plays 20 matches" in said[1] and "Traceback" not in said[1]
        down.clear()
        with started(tmp_path, *command, "--resume") as ladder:
            before = len(service.requests)
            eventually(lambda: len(service.requests) > before + 30)
            ladder.send_signal(signal.SIGINT)
            said += ladder.communicate(timeout=120)
        assert ladder.returncode == 130
        service.answer = lambda request, number: (rude if number % 5 == 0 else sensible)(request, number)
        done = fishpond("ladder", "--resume", "--json")
    rows, records = rows_of(done.stdout), exported()
    results = {name: (row["matches"], row["forfeits"], row["unfinished"]) for name, row in rows.items()}
    assert results == dict.fromkeys(("a", "b-7b", "memory"), (20, 0, 0)) and len(records) == 30
    assert rows["a"]["tokens"] > 0 == rows["memory"]["calls"] and " calls and " in done.stderr
    record = next(each for each in records if "rather not" in str(each["notes"]))
    replay = fishpond("replay", record["match"]).stdout
    assert "# [100 tokens in, 10 out]" in replay and "# Hm." in replay and "\x1b" not in replay
    assert {request["key"] for request in service.requests} == {f"Bearer {KEY}"}
    files = [path.read_bytes().decode("latin-1") for path in tmp_path.rglob("*") if path.is_file()]
    assert not any(KEY in text for text in (*said, done.stderr, replay, json.dumps(records), *files))


@pytest.mark.parametrize(
    ("answer", "said"),
    [
        ((401, {"error": f"bad key {KEY[:20]}"}), "refuses the key"),
        ((404, {"error": "no model"}), "no model"),
    ],
)
def test_a_refusal_stops_the_run_at_once_and_costs_no_match(monkeypatch, answer, said):
    with serving(monkeypatch, lambda *_: answer) as service:
        done = fishpond("duel", "llm:a", "memory", "--jobs=1", status=2)
        assert said in done.stderr and KEY[:12] not in done.stderr and not exported()
        service.answer = sensible
        assert json.loads(fishpond("duel", "--resume", "--matches=2", "--json").stdout)["matches"] == 2


def test_an_answer_that_is_no_move_is_asked_for_again_and_then_the_move_is_at_random(tmp_path, monkeypatch):
    written(tmp_path)
    Path("prompt.txt").write_text("You are {a pirate}.\r\n", "utf-16")
    with serving(monkeypatch, lambda *_: completion("Arr.")) as service:
        bot = "llm:a prompt=prompt.txt tries=2 temperature=0.5"
        done = fishpond("ladder", "--bot", bot, "--game=game.py", "--matches=2")
    first, second = (
        each for each in service.requests if each["messages"][1] == service.requests[0]["messages"][1]
    )
    assert (first["messages"][0]["content"], first["temperature"]) == ("You are {a pirate}.", 0.5)
    assert "Take the most tricks" in first["messages"][1]["content"]
    assert "'Arr.' is not a legal move" in second["messages"][-1]["content"]
    row = rows_of(fishpond("standings", "--json").stdout)["a"]
    assert row["random_moves"] * 2 == row["calls"] == len(service.requests)
    assert f"{row['random_moves'] * 10}.0% of moves at random" in done.stdout


@pytest.mark.slow
def test_it_has_no_clock_unless_one_is_given_and_waits_as_it_is_asked(tmp_path, monkeypatch):
    def busy(request, number):
        return sensible(request, number) if number else (429, {}, {"Retry-After": "6"})

    sleeper = "import time\ndef choose(turn):\n    print(turn.time_ms)\n    return turn.legal[0]"
    Path("other.py").write_text(sleeper)
    with serving(monkeypatch, busy) as service:
        done = fishpond("ladder", "--bot=llm:a", "--bot=other.py", "--matches=1", *SHORT)
        assert service.times[1] - service.times[0] >= 6 and not rows_of(done.stdout)["a"]["forfeits"]
        assert "None" not in Path("fishpond-logs/other.log").read_text()
        service.requests.clear()
        done = fishpond("ladder", "--bot=llm:a", "--bot=random", "--move-ms=5000", *SHORT, status=2)
    assert "the service is down" in done.stderr and not any(each["forfeits"] for each in exported())


@pytest.mark.slow
@pytest.mark.parametrize("bot", ["llm:a", "waiter.py"])
def test_bots_that_wait_reach_jobs_calls_at_once_within_their_first_matches(tmp_path, monkeypatch, bot):
    waiter = """
import json, os, urllib.request
def choose(turn):
    question = {"content": "Your legal moves:\\nx"}
    body = json.dumps({"model": "w", "messages": [{}, question]}).encode()
    urllib.request.urlopen(os.environ["OPENAI_BASE_URL"], body).read()
    return turn.random.choice(turn.legal)
"""
    Path("waiter.py").write_text(waiter)
    options = ("--bot=memory", "--no-house", "--jobs=6", "--matches=20", "--move-ms=10000")
    with serving(monkeypatch, seconds=1.5) as service, started(tmp_path, "ladder", "--bot", bot, *options):
        eventually(lambda: len(service.requests) > 40)
        assert service.most_open == 6 and not exported()


def test_the_model_the_prompt_and_the_settings_are_its_version(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    Path("p.txt").write_text("Play.")
    bots = ("llm:a", "llm:b", "llm:a tries=1", "llm:a temperature=0", "llm:a prompt=p.txt")
    versions = [resolve(bot).version for bot in bots]
    Path("p.txt").write_text("Win.")
    assert len({*versions, resolve(bots[-1]).version}) == 6
    same = resolve("x=env OPENAI_API_KEY=other OPENAI_BASE_URL=http://127.0.0.1:1 llm:a patience=1 tries=3")
    assert (same.name, same.version) == ("x", versions[0])


@pytest.mark.parametrize(
    ("bot", "said"),
    [("llm:", "no model"), ("llm:a hot", "KEY=VALUE"), ("llm:a tries=x", "tries"), ("llm:a prompt=no", "no")],
)
def test_a_wrong_setting_is_named(monkeypatch, bot, said):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    with pytest.raises(UserError, match=said):
        resolve(bot)


@pytest.mark.parametrize(
    "answer",
    ["Move: 7s", "Not move: 2s.\n**Move**: `7s`\n", "<think>Move: 2s</think>Well...\n7s", "MOVE:\n7s"],
)
def test_the_move_is_found_in_an_answer(answer):
    assert move_in(answer) == "7s"
