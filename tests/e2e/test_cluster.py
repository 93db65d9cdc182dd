"""`--cluster`, on a real Dask scheduler with two workers."""

import json
import socket
from collections import Counter

import pytest

from fishpond_server.store import open_store
from tests.rig.cluster import cluster
from tests.rig.command import fishpond
from tests.rig.faulty_bots import CRASHING
from tests.rig.folders import CHOOSE, write
from tests.rig.games import TRICKS
from tests.rig.sandbox import bubblewrap  # noqa: F401
from tests.rig.seasons import NOW, SPRING, bots_under, eventually, started, stored

pytestmark = [pytest.mark.slow, pytest.mark.timeout(900)]
PATIENT = ("--move-ms", 60_000)


@pytest.fixture(scope="module")
def dask(tmp_path_factory):
    with cluster(tmp_path_factory.mktemp("dask") / "cluster") as running:
        yield running


def kill_a_worker_in_mid_batch(dask):
    victim = eventually(lambda: next((each for each in dask.workers if len(bots_under(each)) > 1), None))
    victim.kill()
    victim.wait()


def test_a_ladder_outlasts_a_worker_and_no_bot_forfeits(dask, tmp_path):
    pike = f"import helper\nprint('hello from', helper.NAME)\n{CHOOSE}"
    write(tmp_path, {"pike.py": pike, "helper.py": "NAME = 'pike'", "dud.py": "raise SystemExit(3)"})
    bots = ["--bot", "pike.py", "--bot", "dud.py", "--bot", "random", "--bot", "greedy", "--no-house"]
    flags = ["--matches-each", 400, "--seed", 1, "--json", "--cluster", dask.address, *PATIENT]
    with started(tmp_path, "ladder", *bots, *flags) as ladder:
        eventually(lambda: (tmp_path / "fishpond-logs/pike.log").exists())
        eventually(lambda: stored(tmp_path / "fishpond.db", lambda store: store.count()))
        kill_a_worker_in_mid_batch(dask)
        output, errors = ladder.communicate(timeout=600)
    assert ladder.returncode == 0, errors
    report = json.loads(output)
    rows = {row["name"]: (row["matches"], row["forfeits"]) for row in report["ladders"][0]["standings"]}
    assert rows == dict.fromkeys(("pike", "random", "greedy"), (400, 0)) and report["ladders"][0]["adjusted"]
    assert [each["name"] for each in report["benched"]] == ["dud"]
    assert "hello from pike" in (tmp_path / "fishpond-logs/pike.log").read_text()
    assert (
        len({record.deck for record in stored(tmp_path / "fishpond.db", lambda s: list(s.records()))}) == 600
    )
    dask.add_worker()


def test_a_duel_and_a_gauntlet_give_what_they_give_on_one_machine(dask, tmp_path):
    duel = ["duel", "memory", "random", "--seed", 1, "--json", *PATIENT]
    here, there = (fishpond(*duel, *flags, cwd=tmp_path) for flags in ([], ["--cluster", dask.address]))
    assert json.loads(here.stdout) == json.loads(there.stdout) and "better" in there.stdout

    write(tmp_path, {"entries/pike.py": CHOOSE, "entries/carp.py": f"{CHOOSE}\n", "entries/dud.py": CRASHING})
    gauntlet = ["--bots", "entries", "--against", "greedy", "--matches-each", 20, *PATIENT]
    assert "dud is benched" in fishpond("ladder", *gauntlet, "--cluster", dask.address, cwd=tmp_path).stderr
    records = stored(tmp_path / "fishpond.db", lambda store: list(store.records()))
    assert set(
        Counter(record.deck for record in records if record.rated and "dud" not in record.names).values()
    ) == {2}


def test_a_season_outlasts_a_worker_and_passes_over_one_with_no_sandbox(dask, tmp_path, bubblewrap):  # noqa: F811
    db = tmp_path / "fishpond.db"
    with open_store(db, create=True) as store:
        store.add_season(SPRING._replace(closes=NOW + 1, move_ms=60_000))
        for name in ("ann", "bob", "cy"):
            store.add_upload("spring", name, "bot.py", f"# {name}\n{CHOOSE}".encode(), NOW)
    dask.add_worker(PATH="/nowhere")
    with started(
        tmp_path, "season", "final", "spring", "--matches-each", 400, "--cluster", dask.address
    ) as final:
        eventually(
            lambda: stored(
                db,
                lambda store: store.season("spring").state != "closed" and store.season("spring").final.field,
            )
        )
        kill_a_worker_in_mid_batch(dask)
        _, errors = final.communicate(timeout=600)
    assert final.returncode == 0, errors
    [ladder] = json.loads(fishpond("standings", "--season", "spring", "--json", cwd=tmp_path).stdout)[
        "ladders"
    ]
    assert [(row["matches"], row["forfeits"]) for row in ladder["leaderboard"]] == [(400, 0)] * 3
    assert not (dask.folder / f"worker-{len(dask.workers) - 1}/cache/unpacked").exists()


def test_a_cluster_that_is_not_there(tmp_path):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{unused.getsockname()[1]}"
        said = fishpond("duel", "random", "greedy", "--cluster", address, status=2, cwd=tmp_path).stderr
    assert f"can't use the cluster at '{address}'" in said
    said = fishpond(
        "duel", "random", "greedy", "--cluster", "http://127.0.0.1", status=2, cwd=tmp_path
    ).stderr
    assert "not a scheduler's address" in said


def test_a_game_of_ones_own_travels_to_the_workers(dask, tmp_path):
    write(tmp_path, {"game.py": TRICKS, "pike.py": CHOOSE})
    flags = ["--game", "game.py", "--bot", "pike.py", "--matches", 60, "--cluster", dask.address, *PATIENT]
    [ladder] = json.loads(fishpond("ladder", *flags, "--json", cwd=tmp_path).stdout)["ladders"]
    assert (ladder["game"], ladder["matches"]) == ("tricks", 60)
