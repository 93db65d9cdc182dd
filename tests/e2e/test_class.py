"""A class, from a course site's download to a ranking and a report for each student."""

import csv
import io
import json
import re

import pytest
from playwright.sync_api import expect

from tests.rig import course
from tests.rig.browser import chromium
from tests.rig.command import fishpond, need
from tests.rig.course import CLASS, DICE, HANDED_IN, dice, zipped
from tests.rig.folders import write
from tests.rig.packages import offer, wheel


def rows_of(done):
    return list(csv.DictReader(io.StringIO(done.stdout)))


def grade(folder, site, *flags):
    """The CSV's row of each student, by number."""
    download, roster = site(folder)
    words = ("--bots", download, "--roster", roster, "--report", "reports", "--matches-each", 8, "--csv")
    done = fishpond("ladder", *words, "--move-ms", 60_000, *flags, cwd=folder)
    assert fishpond("standings", "--last-run", "--csv", cwd=folder).stdout == done.stdout
    rows = [row for row in rows_of(done) if row["Check"]]
    assert sorted(row["Check"] for row in rows) == [f"#{student.number}" for student in CLASS]
    return {int(row["Check"][1:]): row for row in rows}


def marks_in(text):
    """Whose code and log it has."""
    return set(re.findall(r"(?:code|log)-of-(\w+)", text))


@pytest.fixture(scope="module")
def graded(tmp_path_factory):
    folder = tmp_path_factory.mktemp("class")
    return folder, grade(folder, course.canvas, "--no-sandbox")


def check_class(folder, rows):
    for student in CLASS:
        row = rows[student.number]
        if not student.files:
            assert (row["name"], row["benched"]) == ("", "handed in nothing.")
        elif student.benched:
            assert student.benched in row["benched"] and row["source"]
        else:
            assert row["rank"] and int(row["matches"]) >= 8 and row["source"], student
            assert (row["benched"], row["forfeits"]) == ("", "0"), student
    names = {student.number: rows[student.number]["name"] for student in HANDED_IN}
    assert len(set(names.values())) == len(HANDED_IN) == 20
    first, second = (student.number for student in CLASS if student.last == "Koi")
    flagged = {number: row["identical_to"] for number, row in rows.items() if row["identical_to"]}
    assert flagged == {first: names[second], second: names[first]}
    assert not list(folder.parent.rglob("escaped.py"))

    pages = {path.stem: path.read_text("utf-8") for path in (folder / "reports/students").iterdir()}
    overview = (folder / "reports/index.html").read_text("utf-8")
    assert len(pages) == len(CLASS) and all(f'"students/{name}.html"' in overview for name in pages)
    for student in HANDED_IN:
        own = names[student.number]
        page = pages[own]
        mark = {"李": "li", "Koi": "twins"}.get(student.last, student.last.lower().removeprefix("<i>"))
        assert marks_in(page) <= {mark if len(mark) < 20 else "long"}
        assert set(names.values()).intersection(re.findall(r"[\w-]+", page)) == {own}
        assert student.benched in page if student.benched else "<iframe" in page
    assert "log-of-carp" in pages[names[1003]]


@pytest.mark.slow
def test_every_working_bot_is_ranked_and_every_other_explained(graded):
    folder, rows = graded
    check_class(folder, rows)
    assert rows[1009]["source"] == "李小鱼_1009_510090_机器人.py" and rows[1009]["Student"] == "李, 小鱼"
    assert rows[1001]["SIS User ID"] == "0010019"
    table = fishpond("standings", "--last-run", cwd=folder).stdout
    for words in (
        "only bot.pdf",
        "ZeroDivisionError",
        "Umber, Uma handed in nothing.",
        "koikim and koikim-2",
    ):
        assert words in table


@pytest.mark.slow
def test_the_same_in_the_sandbox(tmp_path):
    need("bwrap")
    rows = grade(tmp_path, course.moodle, "--no-house")
    check_class(tmp_path, rows)
    assert rows[1019]["Vollständiger Name"] == "'=Sam <i>Sprat"


@pytest.mark.slow
def test_a_page_works_alone_in_a_browser(graded, tmp_path):
    folder, rows = graded
    troubles = []
    with chromium() as browser:
        page = browser.new_page(viewport={"width": 390, "height": 800})
        page.on("pageerror", troubles.append)
        page.on("console", lambda line: line.type == "error" and troubles.append(line.text))
        page.on("request", lambda r: r.url.endswith(".html") or troubles.append(r.url))
        page.goto((folder / "reports/index.html").as_uri())
        expect(page.locator(".standings")).to_contain_text("<i>Sprat, =Sam")
        page.locator("#benched").get_by_role("link", name="perchpia").click()
        expect(page.locator("#trouble")).to_contain_text("ZeroDivisionError")
        expect(page.locator("#log")).to_contain_text("<b>log-of-perch</b>")

        sent = write(tmp_path, {"sent.html": (folder / "reports/students/carpcleo.html").read_bytes()})
        page.goto((sent / "sent.html").as_uri())
        expect(page.locator(".figures dd").first).to_contain_text(f"{rows[1003]['leaderboard_rank']} of")
        replay = page.frame_locator("iframe").first
        replay.locator("#slider").fill("3")
        expect(replay.locator("body")).to_contain_text(re.compile(r"\b3 of \d+"))
        assert page.evaluate("document.documentElement.scrollWidth") <= 390
    assert not troubles


@pytest.mark.slow
def test_a_second_run_lists_its_entrants_as_they_are_now_under_the_same_names(tmp_path):
    def run(files):
        write(tmp_path, {"all.zip": zipped(files)})
        settings = 'bots_folder = "all.zip"\nreport = "out"\nhouse = false\nmatches = 6\nmove_ms = 60000'
        write(tmp_path, {"class.toml": settings})
        return json.loads(fishpond("ladder", "class.toml", "--json", cwd=tmp_path).stdout)

    def ranked(results):
        return sorted(row["name"] for row in results["ladders"][0]["standings"])

    kept = {"koikim_12_2_bot.py": dice("second"), "eel_14_4_bot.py": dice("eel")}
    first = run(kept | {"koikim_11_1_bot.py": DICE, "dace_13_3_bot.py": dice("dace")})
    assert ranked(first) == ["dace", "eel", "koikim", "koikim-2"]

    second = run(kept | {"dace_13_5_bot.pdf": course.PDF})
    assert ranked(second) == ["eel", "koikim-2"]
    assert [each["name"] for each in second["benched"]] == ["dace"]
    pages = {path.stem: path.read_text("utf-8") for path in (tmp_path / "out/students").iterdir()}
    assert {name: marks_in(page) for name, page in pages.items()} == {
        "dace": set(),
        "eel": {"eel"},
        "koikim-2": {"second"},
    }
    assert "koikim" not in re.findall(r"[\w-]+", pages["eel"])
    assert json.loads(fishpond("standings", "--last-run", "--json", cwd=tmp_path).stdout) == second
    assert ranked(json.loads(fishpond("standings", "--json", cwd=tmp_path).stdout)) == ranked(first)


@pytest.mark.slow
def test_requirements_that_were_handed_in_are_installed_or_bench_that_entry_alone(tmp_path, monkeypatch):
    wheel(offer(tmp_path / "wheels", monkeypatch), "bait", "1.0")
    bot = f"import bait\n{DICE}"
    files = {
        "ann_1_1_bot-1.py": bot,
        "ann_1_2_requirements-1.txt": "bait\n",
        "bob_2_3_all.zip": zipped({"hw/src/bot.py": bot, "hw/requirements.txt": "bait==1.0"}),
        "cy_3_4_bot.ipynb": course.notebook("%pip install bait==2.0", bot),
    }
    write(tmp_path / "entries", files)
    done = fishpond("ladder", "--bots", "entries", "--no-house", "--matches", 4, "--csv", cwd=tmp_path)
    rows = {row["name"]: row for row in rows_of(done)}
    assert [rows[name]["matches"] for name in ("ann", "bob", "cy")] == ["4", "4", ""]
    assert "bait" in rows["cy"]["benched"]


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("--roster roster.csv", "--roster goes with --bots"),
        ("--bots entries --roster roster.csv", "has none of the students"),
        ("--bots entries --report site", "index.html is not a report"),
        ("--bots entries --report roster.csv", "roster.csv is in the way"),
    ],
)
def test_a_mistake_is_told_before_anything_is_played(tmp_path, flags, words):
    write(tmp_path, {"entries/ann.py": DICE, "roster.csv": "Name\nBob\n", "site/index.html": "mine"})
    assert words in fishpond("ladder", *flags.split(), status=2, cwd=tmp_path).stderr
    assert not (tmp_path / "fishpond-logs").exists() and (tmp_path / "site/index.html").read_text() == "mine"
