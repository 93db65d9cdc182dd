"""Hosted play and the final, with made-up results in place of running bots."""

from collections import Counter
from random import Random

import pytest

from fishpond_protocol.errors import UserError
from fishpond_server.contests.season import final, hosted
from fishpond_server.contests.season.batches import finished_of, job_for
from fishpond_server.pages.season_pages import chosen_replays, own_uploads, season_verdict
from fishpond_server.projects.program import Confinement
from fishpond_server.ratings.season import SeasonResults
from fishpond_server.runner import News
from fishpond_server.store.database import now_ms
from tests.rig.records import played
from tests.rig.seasons import NOW, SPRING, accept

NAMES = ["ann", "Bob", "cy", "di", "ed"]


@pytest.fixture(autouse=True)
def made_up_results(monkeypatch):
    """They do not replay, so they have no luck to take out."""
    monkeypatch.setattr(final, "catch_up", lambda store, most: 0)


class Pretender:
    """A worker at whose tables the earlier of NAMES finishes above the later, unless they are `level`."""

    def __init__(self, store, players=2, names=NAMES, broken=(), level=()):
        self.store, self.broken, self.level, self.dice = store, broken, level, Random(1)
        store.add_season(SPRING._replace(players=players, closes=NOW + 1000))
        self.ids = {name: accept(store, name) for name in names}
        self.record = played(0, "abcdef"[:players])

    @property
    def season(self):
        return self.store.season("spring")

    def do(self, task):
        uploads = {upload.id: upload for upload in self.store.uploads("spring")}
        (bots, job), records = job_for(task, self.season, uploads, Confinement()), []
        versions = {bot.name: bot.version for bot in bots}
        for match, names, *_ in job.fixtures:
            order = [0 if name in self.level else [*NAMES, name].index(name) for name in names]
            places = tuple(1 + sum(other < own for other in order) for own in order)
            if not set(names) & set(self.broken):
                seated = {"names": tuple(names), "versions": tuple(map(versions.get, names))}
                records.append(self.record._replace(match=match, places=places, **seated))
        benched = {name: "it keeps failing" for name in versions if name in self.broken}
        self.store.finish_batch(task, finished_of(task, self.season, uploads, job, News(records, benched)))
        return records

    def final(self, matches_each=None, knockout=None):
        final.call_for_final(self.store, self.season, matches_each, knockout)
        while self.season.state != "over":
            final.advance(self.store, self.season, self.dice)
            while task := self.store.claim_task(["spring"]):
                self.do(task)
        return SeasonResults(self.store, self.season)

    def host(self, batches=1000):
        play, seats = hosted.HostedPlay(self.store, self.dice), Counter()
        for _ in range(batches):
            if not (task := play.first_batch(self.season) or play.next_batch(self.season)):
                break
            seats.update(name for each in self.do(self.store.add_claimed_task(task)) for name in each.names)
        return seats


@pytest.mark.parametrize(("players", "asked", "each"), [(2, 24, 24), (2, 21, 22), (3, 20, 21), (6, 20, 20)])
def test_every_entry_plays_as_many_matches_in_the_final(store, players, asked, each):
    results = Pretender(store, players).final(asked)
    assert [(row.name, row.matches) for row in results.ladder.leaderboard] == [(name, each) for name in NAMES]
    assert (results.champion, results.rounds) == ("ann", [])
    assert store.final_progress(results.season)[1:] == (store.count(), store.count())


def test_by_default_every_two_entries_meet_equally_often_in_either_seat(store):
    Pretender(store).final()
    assert set(Counter(record.names for record in store.records()).values()) == {53}


@pytest.mark.parametrize("players", [2, 4])
def test_a_knockout_gives_the_best_seeds_the_byes(store, players):
    results = Pretender(store, players).final(24, knockout=8)
    assert [[(tie.a, tie.b, tie.winner) for tie in ties] for ties in results.rounds] == [
        [("ann", None, "ann"), ("di", "ed", "di"), ("Bob", None, "Bob"), ("cy", None, "cy")],
        [("ann", "di", "ann"), ("Bob", "cy", "Bob")],
        [("ann", "Bob", "ann")],
    ]
    assert results.rounds[-1][0][2:7] == (24, 0, 0, 1.0, False)
    assert season_verdict(results)[0] == "ann wins the knockout."
    assert results.season.planned_matches == store.count()


def test_it_says_where_it_cannot_tell_entries_apart(store):
    results = Pretender(store, names=["ann", "Bob", "ed"], level=["Bob"]).final(40, knockout=2)
    assert season_verdict(results) == [
        "ann wins the knockout, but its matches with Bob can't tell the two apart.",
        "ann is first in the round robin, but the result can't tell it apart from Bob.",
    ]


def test_an_entry_that_breaks_in_the_final_has_no_place_and_costs_the_rest_no_match(store):
    results = Pretender(store, broken=["Bob"]).final(24, knockout=2)
    assert {row.name: row.matches for row in results.ladder.leaderboard} == dict.fromkeys(
        ["ann", "cy", "di", "ed"], 24
    )
    assert [entry.name for entry in results.benched] == ["Bob"] and results.final.seeds == ["ann", "cy"]


def test_a_knockout_can_follow_later_and_a_final_is_never_played_twice(store):
    worker = Pretender(store)
    worker.final(24)
    assert worker.final(knockout=2).rounds and worker.final(24, 2).champion == "ann"
    assert store.count() == 5 * 12 + 24
    with pytest.raises(UserError, match="has begun"):
        worker.final(30)


def test_the_final_waits_for_an_upload_that_arrived_in_time(store):
    worker = Pretender(store, names=["ann"])
    store.add_upload("spring", "cy", "bot.py", b"late", NOW + 999)
    final.call_for_final(store, worker.season, 2, None)
    final.advance(store, worker.season, Random())
    assert worker.season.final.field is None
    store.finish_check(store.claim_task(["spring"]), "v1", "")
    assert [row.name for row in worker.final().ladder.leaderboard] == ["ann", "cy"]


def test_a_final_that_cannot_begin_leaves_the_season_open(store):
    worker = Pretender(store, names=["ann"])
    for closes, cause in ((0, "needs two entries"), (now_ms() + 10**7, "season close spring")):
        store.change_season("spring", closes=closes)
        with pytest.raises(UserError, match=cause):
            worker.final()
        assert worker.season.state == "open"


@pytest.mark.parametrize(("players", "names"), [(2, NAMES), (6, ["ann"])])
def test_hosted_play_rates_a_new_upload_first_and_ends_when_all_have_enough(
    store, monkeypatch, players, names
):
    monkeypatch.setattr(hosted, "ENOUGH", 300)
    worker = Pretender(store, players, names)
    seats = worker.host(40)
    assert all(seats[name] >= 300 for name in names) and not worker.host(1)
    accept(store, "ann", "a second version")
    assert worker.host(1).keys() & NAMES == {"ann"}
    seats = worker.host(1)
    assert seats["ann"] == max(seats.values())


def test_an_upload_that_is_sent_again_stands_for_its_name_again(store):
    worker = Pretender(store, names=["ann"])
    worker.host(2)
    accept(store, "ann", "worse")
    worker.host(2)
    accept(store, "ann")
    results = SeasonResults(store, worker.season)
    [row] = (row for row in results.ladder.leaderboard if row.name == "ann")
    assert row.version == store.uploads("spring")[0].version


def test_an_entry_that_breaks_in_the_knockout_loses_its_tie_and_keeps_its_place(store):
    worker = Pretender(store)
    worker.final(24)
    worker.broken = ["ann"]
    results = worker.final(knockout=2)
    assert (results.champion, results.ladder.leaderboard[0].name) == ("Bob", "ann")


def test_a_champion_who_is_banned_is_left_out_and_the_result_says_so(store):
    worker = Pretender(store)
    worker.final(24, knockout=2)
    store.ban(["ann"])
    results = SeasonResults(store, worker.season)
    assert results.champion == "Bob" and "ann" not in {row.name for row in results.ladder.standings}
    assert season_verdict(results)[:2] == [
        "ann is disqualified, and left out of the result.",
        "Bob wins in place of ann.",
    ]
    assert not any("ann" in each.record.names for each in chosen_replays(store, results))


def test_when_an_upload_is_benched_the_last_good_one_plays_until_a_final_has_its_field(store):
    worker = Pretender(store, names=["ann", "Bob"])
    worker.host(2)
    good, worker.broken = worker.ids["ann"], ["ann"]
    bad = accept(store, "ann", "broken")
    worker.host(2)
    own = own_uploads(store, worker.season, "ann", None)["uploads"]
    assert [(each["id"], each["playing"], bool(each["benched"])) for each in own] == [
        (bad, False, True),
        (good, True, False),
    ]
    assert SeasonResults(store, worker.season).benched == []
    worker.broken = []
    assert good in worker.final(4).final.field
