"""From entries to marks that a lecturer can defend."""

import csv
import io
import json

import pytest
from playwright.sync_api import expect

from tests.rig.browser import chromium
from tests.rig.command import fishpond
from tests.rig.folders import write

OWN_DICE = "import random\ndef choose({0}):\n    return random.choice({0}.legal[1:] or {0}.legal)\n"
ENTRIES = {
    "ann.py": OWN_DICE.format("turn"),
    "bob.py": OWN_DICE.format("now"),
    "cy.py": "from fishpond_bots.go_fish.house.memory import Memory as Bot\n",
    "di.py": "def choose(turn):\n    return turn.legal[turn.number % len(turn.legal)]\n",
    # It needs to have seen the match begin.
    "ed.py": "class Bot:\n    def choose(self, turn):\n"
    "        if not any(e['type'] == 'ask' and e['seat'] == turn.seat for e in turn.history):\n"
    "            self.begun = 1\n        return turn.legal[-self.begun]\n",
}
GAUNTLET = "ladder --bots entries --no-sandbox --against memory --against greedy --matches-each 12 --seed"
SEED = 2**200


@pytest.fixture(scope="module")
def graded(tmp_path_factory):
    folder = tmp_path_factory.mktemp("marks")
    write(folder / "entries", ENTRIES)
    fishpond("new", "python", "entries/flo", cwd=folder)
    done = fishpond(*GAUNTLET.split(), SEED, "--report", "reports", "--json", cwd=folder)
    return folder, json.loads(done.stdout), done.stderr


@pytest.mark.slow
def test_a_copy_a_starter_and_a_house_bot_are_found_and_told_to_the_organiser_alone(graded):
    folder, report, said = graded
    alike = {entry["name"]: entry["plays_like"] for entry in report["entries"]}
    assert {name: set(others) for name, others in alike.items() if others} == {
        "ann": {"bob"},
        "bob": {"ann"},
        "cy": {"memory"},
        "flo": {"random", "the starter"},
    }
    assert alike["ann"]["bob"]["same"] == alike["ann"]["bob"]["turns"] > 200
    # Failing at those turns costs a bot nothing.
    assert "ed failed when" in said and not report["benched"]
    assert not (folder / "fishpond-logs/ed.log").exists()
    assert len(fishpond("export", cwd=folder).stdout.splitlines()) == 6 * 12
    overview = (folder / "reports/index.html").read_text("utf-8")
    assert "plays like bob" in overview and overview.count("not compared") == 2
    for page in (folder / "reports/students").iterdir():
        assert "plays like" not in page.read_text("utf-8").lower()


@pytest.mark.slow
def test_a_share_and_a_rank_are_the_same_everywhere_and_the_share_depends_on_nobody_else(graded, tmp_path):
    folder, report, _ = graded
    rows = list(csv.DictReader(io.StringIO(fishpond("standings", "--last-run", "--csv", cwd=folder).stdout)))
    assert [int(row["rank"]) for row in rows] == list(range(1, 9))
    assert {(row["name"], row["share"]) for row in rows[6:]} == {("memory", ""), ("greedy", "")}
    di = next(entry for entry in report["entries"] if entry["name"] == "di")
    row = next(row for row in rows if row["name"] == "di")
    assert di["share_low"] < di["share"] == float(row["share"]) < di["share_high"]
    page, shown = (folder / "reports/students/di.html").read_text("utf-8"), f"{di['share']:.1%}"
    assert shown in page and f"{row['rank']} <small>of 6<" in page
    assert shown in fishpond("standings", "--last-run", cwd=folder).stdout

    write(tmp_path / "entries", {"di.py": ENTRIES["di.py"]})
    [alone] = json.loads(fishpond(*GAUNTLET.split(), SEED, "--json", cwd=tmp_path).stdout)["entries"]
    assert [alone[key] for key in ("share", "share_low")] == [di["share"], di["share_low"]]


@pytest.mark.slow
def test_the_overview_leads_with_the_marks(graded):
    with chromium() as browser:
        page = browser.new_page(viewport={"width": 390, "height": 700})
        page.goto((graded[0] / "reports/index.html").as_uri())
        marks = page.locator("section").first
        expect(marks.locator("thead th")).to_have_text(["Student", "Share", "Rank", "To look at"])
        expect(marks.locator("tbody tr")).to_have_count(6)
        assert page.evaluate("document.documentElement.scrollWidth") <= 390
        marks.get_by_text("plays like memory").click()
        expect(page.locator("#alike")).to_be_in_viewport()


@pytest.mark.slow
def test_a_friend_that_gives_way_is_listed_and_a_slow_bot_is_told_the_clock(tmp_path):
    bot = "import time\ndef choose(turn):\n    {}\n    return turn.random.choice(turn.legal)\n"
    # In Jambo the cards show: it asks for what it sees most of, and so can't hold.
    gives_way = (
        "if 'ann' in turn.names: return max(turn.legal, key=lambda move: str(turn.hands).count(move[1]))"
    )
    slow = "time.sleep(1.2 * (turn.number < 2 and 'ann' in turn.names and turn.random.random() < 0.03))"
    memory = "from fishpond_bots.go_fish.house.memory import Memory\nclass Bot(Memory):\n"
    friend = (
        f"{memory}    def choose(self, turn):\n        {gives_way}\n        return super().choose(turn)\n"
    )
    write(tmp_path / "entries", {"ann.py": bot.format(""), "bob.py": friend, "cy.py": bot.format(slow)})
    words = "ladder --bots entries --no-sandbox --no-anonymous --game jambo --matches-each 600 --move-ms 1000"
    done = fishpond(*words.split(), "--seed", SEED, "--report", "reports", "--json", cwd=tmp_path)
    found = json.loads(done.stdout)["surprises"]
    assert (found[0]["name"], found[0]["other"], found[0]["matches"]) == ("ann", "bob", 100)
    assert "of the points from bob in 100 matches" in (tmp_path / "reports/index.html").read_text("utf-8")
    page = (tmp_path / "reports/students/cy.html").read_text("utf-8")
    assert "Slowest move" in page and "The clock allows 1,000 ms" in page and "check --move-ms 1000" in page
