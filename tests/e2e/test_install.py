"""fishpond works away from the checkout, however it was installed."""

import json

import pytest

from fishpond_bots.kit.house import HOUSE_VERSIONS
from fishpond_protocol.games.go_fish.variants import GAMES
from tests.rig.command import ROOT, need
from tests.rig.wheel import Installed

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(("source", "players"), [("wheel", 2), ("git", 6)])
def test_the_house_is_ranked_in_every_game(tmp_path, source, players):
    if source == "git":
        need("git")
        if not (ROOT / ".git").exists():
            pytest.skip("this copy of fishpond is not a git checkout")
    installed = Installed(tmp_path, f"git+{ROOT.as_uri()}" if source == "git" else ROOT)
    (tmp_path / "all.toml").write_text(
        f"games = {list(GAMES)}\nplayers = {players}\nmatches = 24\nmove_ms = 60000"
    )
    ladders = json.loads(installed.fishpond("ladder", "all.toml", "--json", cwd=tmp_path).stdout)["ladders"]
    assert [(ladder["game"], ladder["players"], ladder["matches"]) for ladder in ladders] == [
        (game, players, 24) for game in GAMES
    ]
    for ladder in ladders:
        assert {row["name"] for row in ladder["standings"]} >= set(HOUSE_VERSIONS)
        assert not any(row["forfeits"] for row in ladder["standings"])
    match = json.loads(installed.fishpond("export", cwd=tmp_path).stdout.splitlines()[0])["match"]
    installed.fishpond("replay", match, "--html", "match.html", cwd=tmp_path)
    assert match in (tmp_path / "match.html").read_text(encoding="utf-8")
