"""Every later version must open a store of each released format. Never make these fixtures again."""

import json
import shutil
from pathlib import Path

import pytest

from fishpond_protocol.games.go_fish.replay import replay
from fishpond_protocol.games.go_fish.variants import GAMES
from fishpond_server.ratings import SeasonResults
from fishpond_server.ratings.standings import history
from fishpond_server.store import open_store
from fishpond_server.store.export import line_of
from tests.rig.records import played, standings_of

FIXTURES = Path(__file__).parents[1] / "fixtures"


def test_format_1_opens_whole(tmp_path):
    exported = (FIXTURES / "format-1.jsonl").read_text().splitlines()
    with open_store(shutil.copy(FIXTURES / "format-1.db", tmp_path), write=True) as store:
        records = list(store.records())
        for record, line in zip(records, exported, strict=True):
            assert json.loads(line).items() <= json.loads(line_of(record)).items()
            replay(record)
        assert {record.game for record in records} == set(GAMES)
        assert {record.reason for record in records} == {"finished", "forfeit", "aborted"}

        with open_store(tmp_path / "new.db", create=True) as new:
            new.add(records)
            assert standings_of(store) == standings_of(new)
            for only in (None, "losses", "forfeits"):
                assert store.matches("ann", only=only).matches == new.matches("ann", only=only).matches != []
        assert [point.matches for point in history(store, store.versions("Bob")[0])] == [20, 24]

        hellos = [("ann", "the-token-of-ann-in-format-1"), ("ann", "x" * 16), ("rude", None), ("new", None)]
        assert [store.admit(*hello, True) for hello in hellos] == ["known", "wrong_token", "banned", "closed"]
        assert [row[1:] for row in store.revocations(0)] == [("rude", "banned")]
        assert store.reserve_decks(7, "jambo", 2, 1) == 12
        assert store.add([played(1000), records[0]]) == 1


@pytest.mark.parametrize("write", [False, True])
def test_format_2_opens_whole(tmp_path, write):
    exported = (FIXTURES / "format-2.jsonl").read_text().splitlines()
    with open_store(shutil.copy(FIXTURES / "format-2.db", tmp_path), write=write) as store:
        for record, line in zip(store.records(), exported, strict=True):
            assert json.loads(line).items() <= json.loads(line_of(record)).items()
        assert store.count_luck_due() == 0
        assert [row[1:] for row in store.revocations(0)] == [("rude", "banned")]
        assert [entry["name"] for entry in store.last_run()["entries"]] == ["cy"]
        season = SeasonResults(store, store.season("spring"))
        assert [(row.name, row.version, row.matches) for row in season.ladder.leaderboard] == [
            ("ann", "49915e0d7d", 8),
            ("bob", "81b637d8fc", 8),
        ]
        assert [(entry.version, store.upload_data(entry.digest)) for entry in season.entries] == [
            ("49915e0d7d", b"ann"),
            ("81b637d8fc", b"bob"),
        ]
        assert [entry.chosen for entry in season.entries] == [0, 0]
