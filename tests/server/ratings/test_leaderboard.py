"""What entrants who try many versions, or hold back their losses, get for it."""

import csv
import io
import random
import re
import shutil
from pathlib import Path
from statistics import fmean

import pytest

from fishpond_clients.reports import standings as standings_report
from fishpond_clients.reports import standings_csv
from fishpond_server.ratings.standings import ladder_message, ladders
from fishpond_server.store import open_store
from fishpond_server.web import ladder_pages
from fishpond_server.web.page_cache import PageCache
from tests.rig.authors import Author
from tests.rig.records import played, standings_of

MODEL = played(0)


class Pond:
    """A store that is filled in order of time. A bot is written `name` or `name@version`."""

    def __init__(self, store, capsys):
        self.store, self._capsys = store, capsys

    def play(self, a, b, wins, losses, still_open=0, **fields):
        names, versions = zip(*[(*bot.split("@"), None)[:2] for bot in (a, b)], strict=True)
        records = [
            MODEL._replace(
                match=f"m{number}",
                ended=f"2026-01-01T00:{number // 60_000:02}:{number % 60_000 / 1000:06.3f}Z",
                names=names,
                versions=versions,
                places=places,
                **fields,
            )
            for number, places in enumerate([(1, 2)] * wins + [(2, 1)] * losses, self.store.count())
        ]
        keys = [("go-fish", 2, *bot) for bot in zip(names, versions, strict=True)]
        self.store.add(records, still_open=dict.fromkeys(keys, still_open))

    def abort(self, a, b, count):
        self.play(a, b, count, 0, reason="aborted", rated=False)

    def house(self):
        self.play("memory", "random", 560, 440)
        self.play("shark", "random", 650, 350)

    @property
    def rows(self):
        return {row.name: row for row in ladders(self.store)[0].leaderboard}

    def text(self):
        standings_report.print_tables(ladders(self.store))
        return "\n".join(" ".join(line.split()) for line in self._capsys.readouterr().out.splitlines())

    def page(self, name=None):
        """The text of the home page, or of a bot's."""
        cache = PageCache(self.store)
        query = ladder_pages.BotQuery(name, None, None, None, None, None)
        home = ladder_pages.HomeQuery(None, None, "", "")
        html = ladder_pages.bot_page(cache, query) if name else ladder_pages.home_page(cache, home, None)
        return " ".join(re.sub("<[^>]*>", " ", html).split())


@pytest.fixture
def pond(tmp_path, capsys):
    with open_store(tmp_path / "pond.db", create=True) as store:
        yield Pond(store, capsys)


def test_120_short_versions_make_one_provisional_row(pond):
    pond.house()
    dice = random.Random(1)
    for version in range(120):
        wins = 5 if version == 119 else sum(dice.random() < 0.5 for _ in range(5))
        pond.play(f"dice@{version}", "random", wins, 5 - wins)
    expected = [
        ("shark", None, False),
        ("memory", None, False),
        ("random", None, False),
        ("dice", "119", True),
    ]
    [ladder], message = standings_of(pond.store), ladder_message(pond.store, "go-fish", 2)
    for rows in (ladder["leaderboard"], message["leaderboard"]):
        assert [(row["name"], row["version"], row["provisional"]) for row in rows] == expected
    assert len(ladder["standings"]) == len(message["rows"]) == 123
    assert not any(isinstance(value, float) for row in message["leaderboard"] for value in row.values())
    assert re.search(r"1 shark .*\n2 memory .*\n3 random .*\n4 dice 119 .* provisional", pond.text())
    assert "and 115 more: fishpond standings --versions" in pond.text()
    assert re.search("1 shark .* 2 memory .* 3 random .* – dice 119 provisional 120 versions", pond.page())
    cells = csv.DictReader(io.StringIO(standings_csv.as_csv(ladders(pond.store))))
    places = {row["leaderboard_rank"]: (row["name"], row["provisional"]) for row in cells}
    assert (places["1"], places["4"], len(places)) == (("shark", "false"), ("dice", "true"), 5)


def test_the_wire_has_at_most_200_names(pond):
    for number in range(205):
        pond.play(f"bot-{number}", "random", 1, 1)
    message = ladder_message(pond.store, "go-fish", 2)
    assert (len(message["rows"]), len(message["leaderboard"])) == (200, 200)
    page = ladder_pages.home_page(PageCache(pond.store), ladder_pages.HomeQuery("go-fish", 2, "", ""), None)
    assert (page.count('class="who"'), page.count('class="interval"')) == (206, 200)


def test_a_name_keeps_its_row_until_a_new_version_has_played_enough(pond):
    pond.house()
    pond.play("ann@a", "random", 400, 400)
    pond.play("ann@b", "random", 70, 29)
    assert (pond.rows["ann"].version, pond.rows["ann"].provisional) == ("a", False)
    assert re.search(r"ann b .* 99 70.7% provisional\nann a \(old\) 0 ", pond.text())
    assert "On the leaderboard, ann is version a" in pond.page("ann")
    pond.play("ann@b", "random", 490, 211)
    assert (pond.rows["ann"].version, pond.rows["ann"].rank) == ("b", 1)
    assert pond.rows["ann"].rating == ladders(pond.store)[0].standings[0].rating
    assert re.search(r"ann b .* 800 70.0% better\n", pond.text())


def test_which_version_is_newer_never_flips(pond):
    firsts = []
    for turn, version in enumerate("zyzyz"):
        pond.play(f"ann@{version}", "random", 60, 60)
        # On another ladder they come in the other order.
        pond.play("ann@y" if turn < 2 else "ann@z", "random", turn, 0, game="jambo")
        if turn:
            rows = {row["version"]: row for row in ladder_message(pond.store, "go-fish", 2)["rows"]}
            firsts.append((rows["z"]["first_played"], rows["y"]["first_played"]))
            assert rows[version]["latest"] and pond.rows["ann"].version == version
            assert set(re.findall(r"(\w) \(old\)", pond.text())) == {"z"}
            assert set(re.findall(r"Version (\w) old", pond.page("ann"))) == {"z"}
    assert len(set(firsts)) == 1 and firsts[0][0] < firsts[0][1]


def test_a_format_1_store_gives_the_order_too(tmp_path):
    fixture = Path(__file__).parents[1] / "fixtures/format-1.db"
    with open_store(shutil.copy(fixture, tmp_path)) as store:
        firsts = {}
        for record in sorted(store.records(), key=lambda record: record.ended):
            for bot in zip(record.names, record.versions, strict=True):
                firsts.setdefault(bot, record.ended)
        rows = [row for ladder in ladders(store) for row in ladder.standings]
    assert rows and all(row.first_played == firsts[row.name, row.version] for row in rows)


def test_five_timeouts_are_provisional_and_not_close_to_everyone(pond):
    pond.house()
    pond.play("slow", "random", 0, 5, reason="forfeit", forfeits=({"seat": 0, "why": "timeout", "turn": 0},))
    [line] = [line for line in pond.text().splitlines() if "timeout" in line]
    assert line.startswith("4 slow") and line.endswith("provisional 5 timeout") and "#" not in line
    assert "slow provisional 5 forfeits" in pond.page()


def test_14_wins_in_27_are_the_same_everywhere(pond):
    pond.play("ann", "bob", 14, 13)
    assert all(
        "51.9%" in text and "51.8%" not in text for text in (pond.text(), pond.page(), pond.page("ann"))
    )


@pytest.mark.parametrize(("matches", "provisional"), [(6, True), (30, False)])
def test_a_short_ladder_is_still_in_order(pond, matches, provisional):
    for better, worse in ("cb", "ba", "ca"):
        pond.play(better, worse, matches * 2 // 3, matches // 3)
    assert [(row.name, row.provisional) for row in pond.rows.values()] == [(n, provisional) for n in "cba"]
    assert ("first guess" in pond.text().replace("\n", " ")) == provisional


def test_the_few_matches_of_a_new_versions_opponents_are_enough(pond):
    for opponent, losses in (("shark", 50), ("memory", 45), ("random", 37), ("greedy", 30)):
        pond.play("mine", opponent, 75 - losses, losses)
    assert not any(row.provisional for row in pond.rows.values())


@pytest.mark.parametrize("honest", ["random", "honest"])
@pytest.mark.parametrize("how", ["open", "aborted"])
@pytest.mark.parametrize(("each", "held"), [(100, 64), (1000, 150), (2000, 1000)])
def test_held_back_losses_give_no_real_lead(pond, honest, how, each, held):
    pond.play("staller", honest, each, each - held, still_open=held * (how == "open"))
    if how == "aborted":
        pond.abort("staller", honest, held)
    staller, other = pond.rows["staller"], pond.rows[honest]
    assert (staller.unfinished, staller.provisional) == (held, held != 150)
    assert staller.close_to == [other.rank] and other.close_to == [staller.rank]
    assert "Every gap" not in pond.text()
    wire = {row["name"]: row for row in ladder_message(pond.store, "go-fish", 2)["leaderboard"]}
    assert wire["staller"]["low"] < wire[honest]["rating"] <= wire[honest]["high"]


def test_a_staller_comes_after_its_honest_opponents(pond):
    pond.house()
    for other in ("random", "memory", "shark"):
        pond.play("staller", other, 100, 40)
        pond.abort("staller", other, 30)
    assert [(name, row.provisional) for name, row in pond.rows.items()] == [
        ("shark", False),
        ("memory", False),
        ("random", False),
        ("staller", True),
    ]
    assert "provisional, 90 unfinished" in pond.text() and "provisional 90 unfinished" in pond.page()


def test_the_interval_reaches_that_of_having_lost_them(pond):
    pond.house()
    pond.play("staller", "random", 200, 100)
    pond.play("staller", "shark", 150, 150)
    pond.abort("staller", "random", 200)
    low = pond.rows["staller"].low
    pond.play("loser", "random", 200, 200)
    pond.play("loser", "shark", 150, 250)
    assert pond.rows["loser"].low - 10 < low < pond.rows["loser"].low + 2


def test_a_busy_server_is_not_suspected(pond):
    pond.play("shark", "random", 1950, 1050, still_open=64)
    assert not any(row.provisional or row.close_to for row in pond.rows.values())


def test_nor_is_a_ladder_that_was_stopped_early(pond):
    for better, worse in ("cb", "ba", "ca"):
        pond.play(better, worse, 90, 60)
        pond.abort(better, worse, 32)
    assert [(name, row.provisional) for name, row in pond.rows.items()] == [(n, False) for n in "cba"]


def row_of(author):
    return next(row for row in author.ladder().leaderboard if row.name == "author")


def test_the_luckiest_of_100_versions_gains_little():
    gains, unguarded = [], []
    for author in map(Author, range(30)):
        for version in range(100):
            author.play(version, 100)
        author.choose_best()
        gains.append(row_of(author).rating)
        unguarded.append(author.ladder().standings[0].rating)
        assert row_of(author).low < 0
    assert fmean(gains) < 20 and fmean(unguarded) > 80


def test_a_better_version_after_100_others_gets_its_whole_rating():
    author = Author(1)
    for version in range(100):
        author.play(version, 100)
    author.play(100, 2500, elo=60)
    [own] = [row for row in author.ladder().standings if row.version == "100"]
    assert row_of(author).rating == own.rating and row_of(author).low > 30
