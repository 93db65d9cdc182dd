"""Matches that any machine can play: their order, packing a bot, and playing in a child process."""

import os
import sys
from collections import Counter
from functools import partial
from hashlib import sha256

import pytest
import trio

from fishpond_protocol.errors import UserError
from fishpond_protocol.game.ruleset import Source
from fishpond_server.contests.schedule import round_robin
from fishpond_server.contests.season.batches import check_upload, packed
from fishpond_server.projects import Confinement, house_program, resolve, supervisor
from fishpond_server.runner import remote
from fishpond_server.runner.arena import Job
from fishpond_server.runner.fixtures import Fixture, Rules, in_blocks
from fishpond_server.runner.remote import LocalPool, Packed, file_of, play_once
from fishpond_server.store.seasons import Upload
from fishpond_server.system.child import Died, call_in_child
from fishpond_server.system.errors import HostError
from tests.rig.course import zipped
from tests.rig.folders import CHOOSE, write
from tests.rig.sandbox import bubblewrap  # noqa: F401
from tests.rig.seasons import SPRING

RANDOM, GREEDY = map(house_program, ("random", "greedy"))
RULES = Rules(Source("jambo"), 2, 60_000)


def job(*tables, **options):
    return Job([Fixture(f"match{number}", seats) for number, seats in enumerate(tables)], **options)


def uploaded(name, source, file_name="bot.py"):
    """As a season would have it, but with no sandbox."""
    digest = sha256(source.encode()).hexdigest()
    file_of(digest).write_text(source)
    fields = dict.fromkeys(Upload._fields) | {"name": name, "digest": digest, "file_name": file_name}
    return packed(Upload(**fields), Confinement(sandbox=False), "v")


@pytest.fixture
def any_core(monkeypatch):
    """For a job that is played in the tests' own process, which must keep all its cores."""
    monkeypatch.setattr(os, "sched_setaffinity", lambda *_: None, raising=False)


@pytest.mark.parametrize(("bots", "players", "each"), [(2, 2, 1000), (30, 2, 58), (200, 2, 398), (40, 6, 60)])
def test_every_match_is_in_one_block_and_few_bots_have_to_be_started(bots, players, each):
    tables = list(round_robin(bots, players, bots * each // players))
    blocks = list(in_blocks(tables, 12))
    assert sorted(at for _, block in blocks for at in block) == list(range(len(tables)))
    assert all(len(staying.union(tables[at])) <= 12 for staying, block in blocks for at in block)
    starts = sum(len({bot for at in block for bot in tables[at]}) for _, block in blocks)
    assert players > 2 or len(tables) / starts > 4, "matches for each start of a bot"


async def test_a_job_plays_from_bytes_alone_and_benches_what_is_broken(tmp_path):
    write(tmp_path, {"pike.py": f"import os\nprint('weight', os.environ['W'])\n{CHOOSE}"})
    pike, data = Packed.of(resolve("..=env W=7 pike.py", tmp_path))
    (tmp_path / "pike.py").unlink()

    async def fetch(digest):
        return data

    bots = [pike, RANDOM, uploaded("essay", "%PDF-", "a.pdf")]
    tables = [("..", "random"), ("random", ".."), ("essay", "..")] * 3
    news = await LocalPool().run(partial(play_once, RULES, bots, job(*tables)), [pike.digest], fetch)
    assert Counter(record.names for record in news.records) == dict.fromkeys(tables[:2], 3)
    assert len({record.deck for record in news.records}) == 6
    assert list(news.benched) == ["essay"] and b"weight 7" in news.logs[".."]


async def test_a_fault_of_the_host_benches_nobody(monkeypatch, any_core):
    def launch(program, **options):
        raise HostError("no more processes")

    monkeypatch.setattr(supervisor, "launch", launch)
    with pytest.RaisesGroup(pytest.RaisesExc(HostError, match="no more processes"), flatten_subgroups=True):
        await play_once(RULES, [RANDOM, GREEDY], job(("random", "greedy")))


async def test_a_missing_toolchain_is_the_hosts_fault(monkeypatch, tmp_path, any_core):
    monkeypatch.setenv("PATH", str(tmp_path))
    pike = uploaded("pike", "package main // FISHPOND_PORT", "bot.go")
    with pytest.raises(HostError, match="needs 'go'"):
        await play_once(RULES, [pike, RANDOM], job(("pike", "random")))


@pytest.mark.parametrize("counted", [7, 8])
async def test_a_kill_for_want_of_memory_is_no_forfeit(tmp_path, monkeypatch, any_core, bubblewrap, counted):  # noqa: F811
    """The bot plays the kernel's part: it counts the kill, or does not, and dies of it."""
    counts = tmp_path / "vmstat"
    counts.write_text("pgfault 5\noom_kill 7\n")
    monkeypatch.setattr(remote, "_KERNEL_COUNTS", counts)
    source = f"""
import os, pathlib
def choose(turn):
    pathlib.Path({str(counts)!r}).write_text("pgfault 9\\noom_kill {counted}\\n")
    os.kill(os.getpid(), 9)
"""
    pike = uploaded("pike", source)

    async def failing_check(*_):
        counts.write_text(f"oom_kill {2 * counted - 7}\n")
        return False

    play = partial(play_once, RULES, [pike, RANDOM], job(("pike", "random")))
    check = partial(check_upload, pike, Source(SPRING.game), SPRING.move_ms, failing_check)
    if counted == 7:
        assert [each["seat"] for each in (await play()).records[0].forfeits] == [0]
        assert not (await check())[0]
    else:
        for attempt in (play, check):
            with pytest.raises(HostError, match="out of memory"):
                await attempt()


async def test_an_upload_may_not_unpack_to_more_than_the_season_allows():
    data = zipped({"bot.py": CHOOSE, "zeros": bytes(21 << 20)})
    file_of(digest := sha256(data).hexdigest()).write_bytes(data)
    upload = Upload(
        **dict.fromkeys(Upload._fields) | {"name": "pike", "digest": digest, "file_name": "a.zip"}
    )
    with pytest.raises(UserError, match="the limit is 20 MiB, unpacked"):
        await packed(upload, Confinement(False), "", SPRING._replace(storage_mb=200).unpacked_mb).prepare()


async def test_a_full_disk_is_not_the_entrys_fault(monkeypatch):
    def copyfileobj(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("shutil.copyfileobj", copyfileobj)
    with pytest.raises(HostError, match="No space"):
        await uploaded("pike", CHOOSE).prepare()


async def test_a_job_starts_no_match_after_its_time(any_core):
    news = await play_once(RULES, [RANDOM, GREEDY], job(*[("random", "greedy")] * 20_000, seconds=0.1))
    assert 0 < len(news.records) < 20_000


async def test_a_child_that_dies_is_told_from_one_that_answers():
    assert await call_in_child(partial(trio.to_thread.run_sync, os.getppid)) == os.getpid()
    with pytest.raises(Died, match="status 9"):
        await call_in_child(partial(trio.to_thread.run_sync, os._exit, 9))


@pytest.mark.skipif(sys.platform != "linux", reason="bots are paused only on Linux")
async def test_while_one_bot_thinks_the_other_is_paused(tmp_path):
    """The thinker's first move waits until it sees that the other is stopped."""
    mark = str(tmp_path / "pid")
    thinker = f"""
import time
waited = []
def choose(turn):
    while not waited and ") T " not in open(f"/proc/{{open({mark!r}).read()}}/stat").read():
        time.sleep(0.01)
    waited.append(True)
    return turn.legal[0]
"""
    other = f"import os\nopen({mark!r}, 'w').write(str(os.getpid()))\n{CHOOSE}"
    bots = [uploaded("other", other), uploaded("thinker", thinker)]
    news = await call_in_child(partial(play_once, RULES, bots, job(("thinker", "other"))))
    assert news.records[0].reason == "finished"
