"""The pages while things change under them, on small screens, and as a newcomer follows them."""

import json
import re
import shlex
import signal
import subprocess
import sys
from html import unescape
from itertools import count

import pytest
from playwright.sync_api import expect

from tests.rig.browser import LAPTOP, PHONE, expect_move
from tests.rig.client import Client
from tests.rig.command import fishpond, serve
from tests.rig.pages import Duo, fill, get, kill, web
from tests.rig.records import played

pytestmark = pytest.mark.slow
TEAMS = [f"team-{number:02}" for number in range(30)]
VERSIONS = ("release-candidate-2026-a", "release-candidate-2026-b")
JAMBO = played(3, ("ann", "bob"), "jambo")
SIX = played(4, ("ann", "bob", "a-name-of-twenty-one", "dot", "eve", "flo"), "jambo")
FORFEIT = played(5, ("ann", "bob", "cy"), forfeit=(1, "timeout", 4))
PLAIN = played(6)
NUMBERS = count(1000)


def beats(winner, loser, times=1, **fields):
    """The loser resigns at once, so that no luck is in it."""
    return [played(next(NUMBERS), (winner, loser), forfeit=(1, "resign", 0), **fields) for _ in range(times)]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("in-use")
    met = [record for team in TEAMS[1:] for record in beats(TEAMS[0], team)]
    twins = [record for version in VERSIONS for record in beats("pike", "ann", versions=(version, None))]
    fill(folder, [*met, *twins, JAMBO, SIX, FORFEIT, PLAIN])
    return folder


@pytest.fixture(scope="module")
def site(folder):
    with web(folder) as site:
        yield site


def top_of(locator):
    return round(locator.bounding_box()["y"])


def test_focus_and_place_stay_with_a_bot_as_the_ladder_changes(visitor, tmp_path):
    page = visitor(viewport=LAPTOP)
    fill(tmp_path, [record for team in TEAMS[:19] for record in beats(team, "last", game="jambo")])
    with web(tmp_path) as site:
        page.goto(site)
        link = page.locator("#jambo-2 .who").get_by_role("link", name="team-12")
        link.focus()
        link.evaluate("(link) => link.scrollIntoView({ block: 'center' })")
        top = top_of(link)
        for change, sign in (
            (beats("team-12", "team-00", 3, game="jambo"), "22 rated matches"),
            (beats("ann", "bob"), "Go Fish for 2"),
            (
                [each for team in TEAMS[19:] for each in beats(team, "team-12", 4, game="jambo")],
                "All 31 bots",
            ),
        ):
            fill(tmp_path, change)
            expect(page.locator("main")).to_contain_text(sign)
            expect(link).to_be_focused()
            assert abs(top_of(link) - top) <= 1 or page.evaluate("scrollY") == 0
            top = top_of(link)
        assert page.evaluate("scrollY") > 0
        page.keyboard.press("Enter")
        expect(page).to_have_title("team-12 · fishpond")


def test_what_is_out_of_date_says_so_wherever_the_reader_is(visitor, tmp_path):
    page = visitor(viewport=LAPTOP)
    fill(tmp_path, [record for team in TEAMS[1:] for record in beats(TEAMS[0], team)])
    with (
        serve(tmp_path, "--http", 0, "--no-house") as served,
        Client(served.port, "ann", live=True) as ann,
        Client(served.port, "bob", live=True) as bob,
    ):
        duo = Duo([ann, bob], "first")
        page.goto(served.web)
        name = page.locator(".suggested").text_content()
        page.locator("#running a").hover()
        ann.send("resign", match=duo.match)
        Duo([ann, bob], "second")
        expect(page.locator("#running li.gone")).to_have_attribute("data-key", duo.match)
        said = page.locator("li.gone").evaluate("(item) => getComputedStyle(item, '::after').content")
        assert "is over" in said and page.locator("#running a").count() == 1
        page.mouse.move(0, 0)
        expect(page.locator("#running a")).to_contain_text("second")
        assert page.locator(".suggested").text_content() == name

        page.evaluate("scrollTo(0, document.body.scrollHeight)")
        served.process.send_signal(signal.SIGSTOP)
        expect(page.locator("#stale")).to_contain_text(
            "The server is not answering. This page is as it was at"
        )
        expect(page.locator("#stale")).to_be_in_viewport()
        served.process.send_signal(signal.SIGCONT)
        expect(page.locator("#stale")).to_be_empty()


def test_the_commands_work_for_every_visitor_and_play_the_ladder_that_is_shown(tmp_path):
    with serve(tmp_path, "--http", 0) as served:
        for visit in ("first", "second"):
            (home := tmp_path / visit).mkdir()
            text = get(served.web, "/?game=jambo&players=3").text
            install, new, bot, _ = (
                shlex.split(unescape(re.sub("<.*?>", "", code)))
                for code in re.findall("<code>(.*?)</code>", text)
            )
            # The packages that fishpond needs are in this environment already.
            uv = [sys.executable, "-m", "uv", *install, "--no-deps", "--no-cache", "--python", sys.executable]
            subprocess.run([*uv, "--target", home / "site"], check=True, capture_output=True)
            env = {"PYTHONPATH": str(home / "site"), "FISHPOND_HOME": str(home), "HOME": str(home)}
            for command in (new, [*bot, "--matches", "1"]):
                subprocess.run([home / "site/bin" / command[0], *command[1:]], cwd=home, env=env, check=True)
    records = [json.loads(line) for line in fishpond("export", cwd=tmp_path).stdout.splitlines()]
    assert [(record["game"], len(record["names"])) for record in records] == [("jambo", 3)] * 2
    assert len({name for record in records for name in record["names"] if name.startswith("mybot-")}) == 2


def test_any_bot_can_be_found_and_every_opponent_shows(page, site):
    page.goto(site)
    missing = next(team for team in TEAMS if not page.locator(".who").get_by_text(team).count())
    page.get_by_role("searchbox").press_sequentially(missing.upper())
    expect(page.locator(".who a")).to_have_text([missing])
    expect(page.get_by_role("searchbox")).to_be_focused()
    page.reload()
    expect(page.locator(".who a")).to_have_text([missing])
    page.goto(f"{site}/bots/{TEAMS[0]}")
    opponents = page.locator("#opponents .who a")
    expect(opponents).to_have_count(29)
    assert top_of(opponents.last) < top_of(page.locator("#matches"))


def test_versions_that_differ_at_the_end_can_be_told_apart(visitor, site):
    page = visitor(viewport=PHONE)
    page.goto(f"{site}/bots/ann?game=go-fish&players=2")
    ends = """(all) => all.map((version) => [version.lastChild.textContent,
        version.lastChild.getBoundingClientRect().right <= version.getBoundingClientRect().right + 0.5])"""
    assert sorted(page.eval_on_selector_all("#opponents .version", ends)) == [
        ["2026-a", True],
        ["2026-b", True],
    ]


def test_a_replay_explains_jambos_bonus_and_a_forfeit(page, site):
    page.goto(f"{site}/matches/{JAMBO.match}?move={len(JAMBO.moves)}")
    for seat, score in zip(page.locator(".seat").all(), JAMBO.scores, strict=True):
        assert seat.locator(".set").count() + 2 * seat.locator(".bonus").count() == score
    expect(page.locator("#log")).to_contain_text("earn 2 more points.")
    page.get_by_role("button", name="Rules").click()
    expect(page.get_by_role("dialog")).to_contain_text("worth 4 together")

    page.goto(f"{site}/matches/{FORFEIT.match}")
    expect(page.locator(".heading")).to_contain_text("bob forfeited after move 4: out of time.")
    later = page.locator("#log li").all_text_contents()[5:]
    assert any(line.startswith("The referee, for bob, asks") for line in later)
    assert not any(line.startswith("bob asks") for line in later)


def test_a_move_has_one_number_and_space_plays_after_a_click(page, site, folder):
    told = re.search(
        r"(?m)^ +12  (.*)", fishpond("replay", PLAIN.match, cwd=folder, encoding="utf-8").stdout
    )[1]
    page.goto(f"{site}/matches/{PLAIN.match}?move=13")
    page.get_by_label("Previous move").click()
    expect_move(page, 12)
    expect(page.locator("#caption")).to_have_text(told)
    expect(page.locator("#log [aria-current]")).to_have_attribute("data-move", "12")
    page.keyboard.press("Space")
    expect(page.get_by_label("Pause")).to_be_visible()
    assert int(page.get_by_role("slider").input_value()) > 12


def test_a_seats_view_holds_only_what_it_knew_at_that_move(page, site):
    asked = []
    page.on("request", lambda request: "/review" in request.url and asked.append(request.url))
    page.goto(f"{site}/matches/{PLAIN.match}?move=12&seat=1")
    expect(page.locator("#chances")).to_be_visible()
    expect(page.locator("#log li")).to_have_count(13)
    review = get(site, f"/matches/{PLAIN.match}/review?seat=1").json()
    [line] = review["lines"]
    known = [point for point in line["points"] if point[0] <= 12]
    assert (
        len(page.locator("#chances polyline").get_attribute("points").split())
        == len(known)
        < len(line["points"])
    )
    assert page.locator("#chances path.mark").count() == sum(mark["move"] <= 12 for mark in review["marks"])
    rows = page.get_by_role("table", name="The chart").locator("tbody tr")
    listed = [int(text.split()[1]) for text in rows.locator("td:first-child").all_text_contents()]
    assert f"{known[-1][1]}%" in rows.last.text_content() and max(listed) <= 12
    assert not page.locator(".lucky, .unlucky").count() and [url[-6:] for url in asked] == ["seat=1"]

    page.get_by_role("radio", name="Everything").check()
    expect(page.locator("#log :is(.lucky, .unlucky)").first).to_be_attached()
    expect(page.get_by_role("table", name="The chart").locator("tbody tr")).to_have_count(
        len(PLAIN.moves) + 1
    )
    page.get_by_role("radio", name="Spectator").check()
    expect(page.locator("#chances")).to_be_hidden()


def test_a_running_match_shows_each_move_in_turn_and_says_when_it_is_lost(page, tmp_path):
    with (
        serve(tmp_path, "--http", 0, "--no-house") as served,
        Client(served.port, "ann", live=True) as ann,
        Client(served.port, "bob", live=True) as bob,
    ):
        duo = Duo([ann, bob], "table")
        page.goto(f"{served.web}/matches/{duo.match}")
        page.get_by_label("Speed").select_option("5")
        page.evaluate(
            """() => {
                const counter = document.querySelector("#counter");
                window.shown = new Set();
                const note = () => shown.add(parseInt(counter.textContent.slice(5)));
                new MutationObserver(note).observe(counter, { childList: true });
            }"""
        )
        duo.play(8)
        expect_move(page, 8)
        assert page.evaluate("[...shown].filter(Boolean)") == list(range(1, 9))
        page.get_by_label("Previous move").click()
        expect(page.locator(".on-air")).to_have_text("Paused")
        expect(page).to_have_url(re.compile("move=7"))
        page.reload()
        duo.play(9)
        expect_move(page, 9)
        expect(page.locator(".on-air")).to_have_text("Live")
        port = kill(served)
    with serve(tmp_path, "--http", port, "--no-house"):
        expect(page.locator(".on-air")).to_contain_text("This match is lost")


@pytest.mark.parametrize("viewport", [PHONE, LAPTOP], ids=["phone", "laptop"])
def test_at_every_move_the_words_and_the_controls_show_and_no_bubble_covers_a_name(visitor, site, viewport):
    faults = """() => {
        const box = (element) => element.getBoundingClientRect();
        const [caption, controls, slider] = document.querySelectorAll("#caption, .controls, #slider");
        const found = [];
        for (let move = 0; move <= slider.max; move++) {
            slider.value = move;
            slider.dispatchEvent(new Event("input"));
            const cut = caption.scrollHeight > caption.clientHeight + 2;
            if (cut || box(caption).bottom > box(controls).top) found.push(`caption ${move}`);
            if (box(controls).bottom > innerHeight + 1) found.push(`controls ${move}`);
            for (const says of document.querySelectorAll(".says:not(:empty)")) {
                const name = box(says.parentNode.querySelector(".name"));
                const spills = box(says).right > box(says.closest(".seat")).right;
                if (spills || name.right > box(says).left || name.width < 12) found.push(`bubble ${move}`);
            }
        }
        return found;
    }"""
    page = visitor(viewport=viewport, reduced_motion="reduce")
    for record in (PLAIN, JAMBO, FORFEIT, SIX):
        page.goto(f"{site}/matches/{record.match}")
        assert page.evaluate(faults) == [], record.names
