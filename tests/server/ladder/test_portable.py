"""Batches that any machine can play: cutting a schedule, packing a bot, and playing in a child process."""

import io
import os
import sys
import zipfile
from collections import Counter
from functools import partial
from hashlib import sha256

import pytest
import trio
from fishpond_server.contests.season.checking import check_upload
from fishpond_server.ladder.portable import cache, host_faults, playing
from fishpond_server.ladder.portable.grouping import MOST_BOTS, in_batches
from fishpond_server.ladder.portable.packing import pack_program
from fishpond_server.ladder.portable.plan import PackedBot, Plan, PlannedMatch
from fishpond_server.ladder.portable.runners import LocalRunner

from fishpond_server.contests.schedule import round_robin
from fishpond_server.projects import supervisor
from fishpond_server.projects.program import Confinement
from fishpond_server.projects.resolving import resolve
from fishpond_server.system.child import Died, call_in_child
from fishpond_server.system.errors import HostError
from tests.rig.folders import CHOOSE, write

RANDOM, GREEDY = (PackedBot(name, "1", house=name) for name in ("random", "greedy"))


@pytest.mark.parametrize(("bots", "players", "each"), [(2, 2, 1000), (30, 2, 58), (200, 2, 398), (40, 6, 60)])
def test_every_match_is_in_one_batch_of_few_bots(bots, players, each):
    lineups = list(round_robin(bots, players, bots * each // players))
    batches = list(in_batches(lineups, 400))
    assert sorted(at for batch in batches for at in batch) == list(range(len(lineups)))
    starts = [len({bot for at in batch for bot in lineups[at]}) for batch in batches]
    assert max(starts) <= MOST_BOTS and max(map(len, batches)) <= 400
    if players == 2:
        assert len(lineups) / sum(starts) > 4, "matches for each start of a bot"


def test_a_packed_bot_has_its_own_files_and_no_others(tmp_path):
    files = {"pike.py": f"import helper\n{CHOOSE}", "helper.py": "", "diary.txt": "", "other.py": CHOOSE}
    project = {"bot.toml": 'run = "./bot"\nbuild = "make"', "main.c": "", "weights.bin": b"\0"}
    litter = {".git/config": "", "target/bot": "", ".venv/pyvenv.cfg": "", "node_modules/a/b.js": ""}
    write(tmp_path, files), write(tmp_path / "carp", project | litter)

    def names(text):
        data = pack_program(resolve(text, tmp_path))
        os.utime(tmp_path / "pike.py", (1, 1))
        assert data == pack_program(resolve(text, tmp_path))
        return set(zipfile.ZipFile(io.BytesIO(data)).namelist())

    assert names("pike.py") == {"bot.toml", "pike.py", "helper.py"}
    assert names("carp") == project.keys()


async def test_a_batch_plays_from_bytes_alone_and_benches_what_is_broken(tmp_path):
    write(tmp_path, {"pike.py": f"import os\nprint('weight', os.environ['W'])\n{CHOOSE}"})
    program = resolve("env W=7 pike.py", tmp_path)
    files = {sha256(data).hexdigest(): data for data in (pack_program(program), b"%PDF-")}
    (tmp_path / "pike.py").unlink()
    first, second = files
    pike, essay = PackedBot("..", "v", first, "bot.zip"), PackedBot("essay", "v", second, "a.pdf")
    matches = [PlannedMatch(number, [(0, 1), (1, 0), (2, 0)][number % 3]) for number in range(9)]
    plan = Plan("jambo", 2, 60_000, [pike, RANDOM, essay], matches, Confinement(), seconds=200)

    async def fetch(digest):
        return files[digest]

    played = await LocalRunner().run(partial(playing.play_plan, plan), plan.bots, fetch)
    assert Counter(record.names for record in played.records.values()) == {
        ("..", "random"): 3,
        ("random", ".."): 3,
    }
    assert len({record.deck for record in played.records.values()}) == 6
    assert list(played.benched) == ["essay"] and b"weight 7" in played.logs[".."]


@pytest.fixture
def any_core(monkeypatch):
    """For a plan that is played in the tests' own process, which must keep all its cores."""
    monkeypatch.setattr(os, "sched_setaffinity", lambda *_: None, raising=False)


async def test_a_fault_of_the_host_benches_nobody(monkeypatch, any_core):
    def launch(program, **options):
        raise HostError("no more processes")

    monkeypatch.setattr(supervisor, "launch", launch)
    plan = Plan("go-fish", 2, 5000, [RANDOM, GREEDY], [PlannedMatch(0, (0, 1))], Confinement())
    with pytest.raises(BaseExceptionGroup) as raised:
        await playing.play_plan(plan)
    assert raised.group_contains(HostError, match="no more processes")


@pytest.mark.skipif(sys.platform == "win32", reason="only Linux counts its kills")
@pytest.mark.parametrize("counted", [7, 8])
async def test_a_kill_for_want_of_memory_is_no_forfeit(tmp_path, monkeypatch, any_core, counted):
    """The bot plays the kernel's part: it counts the kill, or does not, and dies of it."""
    counts = tmp_path / "vmstat"
    counts.write_text("pgfault 5\noom_kill 7\n")
    monkeypatch.setattr(host_faults, "_KERNEL_COUNTS", counts)
    source = f"""
import os, pathlib
def choose(turn):
    pathlib.Path({str(counts)!r}).write_text("pgfault 9\\noom_kill {counted}\\n")
    os.kill(os.getpid(), 9)
"""
    pike = PackedBot("pike", "v", sha256(source.encode()).hexdigest(), "bot.py")
    cache.keep_file(pike.digest, source.encode())
    plan = Plan("go-fish", 2, 60_000, [pike, RANDOM], [PlannedMatch(0, (0, 1))], Confinement())

    async def failing_check(*_):
        counts.write_text(f"oom_kill {2 * counted - 7}\n")
        return False

    check = partial(check_upload, pike, "go-fish", 5000, Confinement(), failing_check)
    if counted == 7:
        assert [each["seat"] for each in (await playing.play_plan(plan)).records[0].forfeits] == [0]
        assert not (await check())[0]
    else:
        for attempt in (partial(playing.play_plan, plan), check):
            with pytest.raises(HostError, match="out of memory"):
                await attempt()


async def test_a_full_disk_is_not_the_entrys_fault(monkeypatch):
    def copyfileobj(*_):
        raise OSError(28, "No space left on device")

    cache.keep_file("ab", CHOOSE.encode())
    monkeypatch.setattr("shutil.copyfileobj", copyfileobj)
    with pytest.raises(HostError, match="No space"):
        await cache.prepare(PackedBot("pike", "v", "ab", "bot.py"), Confinement(), print)


async def test_a_batch_starts_no_match_after_its_time(any_core):
    matches = [PlannedMatch(number, (0, 1)) for number in range(100_000)]
    played = await playing.play_plan(
        Plan("go-fish", 2, 60_000, [RANDOM, GREEDY], matches, Confinement(), seconds=0.1)
    )
    assert 0 < len(played.records) < len(matches)


async def test_a_child_that_dies_is_told_from_one_that_answers():
    assert await call_in_child(partial(trio.to_thread.run_sync, os.getppid)) == os.getpid()
    with pytest.raises(Died, match="status 9"):
        await call_in_child(partial(trio.to_thread.run_sync, os._exit, 9))


@pytest.mark.skipif(sys.platform != "linux", reason="bots are paused only on Linux")
async def test_while_one_bot_thinks_the_other_is_paused(tmp_path):
    """The thinker's first move waits until it sees that the other is stopped."""
    mark = str(tmp_path / "pid")
    sources = [
        f"import os\nopen({mark!r}, 'w').write(str(os.getpid()))\n{CHOOSE}",
        f"""
import time
waited = []
def choose(turn):
    while not waited and ") T " not in open(f"/proc/{{open({mark!r}).read()}}/stat").read():
        time.sleep(0.01)
    waited.append(True)
    return turn.legal[0]
""",
    ]
    bots = [PackedBot(f"bot-{n}", "v", f"{n}", "bot.py") for n in range(2)]
    for bot, source in zip(bots, sources, strict=True):
        cache.keep_file(bot.digest, source.encode())
    plan = Plan("go-fish", 2, 60_000, bots, [PlannedMatch(0, (1, 0))], Confinement())
    played = await call_in_child(partial(playing.play_plan, plan))
    assert played.records[0].reason == "finished"
