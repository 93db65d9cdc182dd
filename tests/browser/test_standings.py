"""Reading the standings and the bots' pages, also while things change under them."""

import json
import re
import shlex
import signal
import subprocess
import sys
from html import unescape

import pytest
from playwright.sync_api import expect

from fishpond_server.ratings import standings
from fishpond_server.store import open_store
from tests.rig.browser import LAPTOP, PHONE, expect_move
from tests.rig.client import Client
from tests.rig.command import fishpond, serve
from tests.rig.pages import MARKUP, Duo, fill, get, web
from tests.rig.sites import (
    FORFEIT,
    GO_FISH,
    JAMBO,
    SIX,
    TEAMS,
    beats,
)

pytestmark = pytest.mark.slow


def test_the_standings_draw_each_interval_and_the_grid(page, site, folder):
    with open_store(folder / "fishpond.db") as store:
        [ladder] = standings.ladders(store, "go-fish")
    page.goto(site)
    expect(page.locator(".ladder h2")).to_have_text(["Go Fish for 2", "Jambo for 6"])
    page.get_by_role("link", name="Go Fish · 2 seats").click()
    expect(page.locator(".standings .who a")).to_have_text([row.name for row in ladder.leaderboard])
    expect(page.locator("td.rating b")).to_have_text(
        [str(round(row.rating)).replace("-", "−") for row in ladder.leaderboard]
    )
    bars = page.eval_on_selector_all(".interval", "bars => bars.map((bar) => bar.getBBox().width)")
    spans = [row.high - row.low for row in ladder.leaderboard]
    assert max(bars) > 50
    assert [bar / max(bars) for bar in bars] == pytest.approx([span / max(spans) for span in spans], abs=0.01)
    _, _, won, tied, lost = ladder.head_to_head(ladder.leaderboard)[0]
    share = round(100 * (won + tied / 2) / (won + tied + lost))
    expect(page.locator(".grid tbody td").nth(1)).to_have_text(str(share))
    expect(page.locator(".grid tbody td").nth(3)).to_have_text(str(100 - share))


def test_the_standings_follow_the_store_and_keep_the_focus(page, tmp_path):
    fill(tmp_path, [])
    with web(tmp_path) as site:
        page.clock.install()
        page.goto(site)
        expect(page.locator("#connect")).to_contain_text("fishpond ladder --bot mybot")
        fill(tmp_path, GO_FISH[:9])
        page.clock.fast_forward(2000)
        expect(page.locator(".ladder")).to_contain_text("9 rated matches")
        page.locator(".who a").first.focus()
        fill(tmp_path, GO_FISH[:12])
        page.clock.fast_forward(2000)
        expect(page.locator(".ladder")).to_contain_text("12 rated matches")
        expect(page.locator(".who a").first).to_be_focused()
    page.clock.fast_forward(2000)
    expect(page.locator("#updates")).to_have_text("Reconnecting…")


def test_a_bots_page_lists_its_matches_in_pages_and_its_losses(page, site):
    mine = [record for record in reversed([*GO_FISH, FORFEIT]) if "ann" in record.names]

    def listed():
        found = []
        while True:
            found += page.eval_on_selector_all(".results a", "all => all.map((a) => a.pathname.slice(9))")
            if not page.get_by_role("link", name="Older").count():
                return found
            with page.expect_navigation():
                page.get_by_role("link", name="Older").click()

    page.goto(site)
    page.locator("#go-fish-2 .who").get_by_role("link", name="ann").click()
    expect(page.locator(".figures")).to_contain_text(f"Rated matches{len(mine)}")
    expect(page.locator("#versions tbody tr")).to_have_count(2)
    expect(page.locator("#seats tbody tr")).to_have_count(2)
    expect(page.locator("#opponents .who a")).to_have_count(2)
    expect(page.locator("#forfeits tr")).to_have_text(["Out of time1"])
    assert page.locator(".curve circle").count() > 3
    page.wait_for_load_state()
    assert listed() == [record.match for record in mine]
    with page.expect_navigation():
        page.get_by_role("link", name="Losses").click()
    assert listed() == [record.match for record in mine if record.places[record.names.index("ann")] > 1]


def test_odd_names_have_pages_and_versions_stay_text(page, site):
    for name in (".", "..", "ann"):
        page.goto(site)
        page.locator("#jambo-6 .who").get_by_role("link", name=name, exact=True).click()
        expect(page).to_have_title(f"{name} · fishpond")
    expect(page.locator("h1 .version")).to_have_text(MARKUP)
    page.locator(".results a").first.click()
    expect_move(page, 0)
    expect(page.locator(".seat .version").first).to_have_text(MARKUP)
    assert not page.locator("img").count()


def test_pages_fit_a_phone_and_follow_the_colour_scheme(page, site):
    page.set_viewport_size({"width": 340, "height": 700})
    for path in (
        "/",
        f"/bots/{SIX[2]}",
        f"/matches/{JAMBO[0].match}",
        f"/matches/{GO_FISH[0].match}",
        "/lost",
    ):
        page.goto(site + path)
        assert page.evaluate("document.documentElement.scrollWidth") == 340, path
    for scheme, light in (("light", True), ("dark", False)):
        page.emulate_media(color_scheme=scheme)
        colour = page.evaluate("getComputedStyle(document.body).backgroundColor")
        assert (min(map(int, re.findall(r"\d+", colour))) > 200) == light


def test_a_phone_has_large_targets_whole_flags_and_the_count_of_meetings(visitor, site):
    page = visitor(viewport=PHONE, has_touch=True)
    small = """(all) => all.filter((each) => each.checkVisibility())
        .filter((each) => each.getBoundingClientRect().height < 43.9).map((each) => each.outerHTML)"""
    targets = "a[href]:not(.skip, .tag, .name, .grid a), button, select, summary, input"
    for path in (f"/matches/{FORFEIT.match}", "/?game=go-fish&players=2", "/bots/ann?game=go-fish&players=2"):
        page.goto(site + path)
        assert page.eval_on_selector_all(targets, small) == []
        assert page.eval_on_selector_all("code span", "all => all.every((w) => !w.getClientRects()[1])")
    expect(page.locator("#opponents td:last-child").first).to_be_visible()


def test_every_list_names_a_forfeit_and_gives_it_no_scores(page, site):
    for path in ("/bots/bob", "/bots/ann?game=go-fish", "/"):
        page.goto(site + path)
        listed = page.locator(f"a[href$='{FORFEIT.match}']")
        expect(listed).to_contain_text("ann forfeited after move 4: out of time.")
        expect(listed.locator(".lineup")).to_have_text("ann bob")


def test_a_bots_versions_have_dates_and_say_whether_their_gap_is_real(page, tmp_path):
    for version, wins, losses in (("1", 2, 38), ("2", 30, 10), ("3", 32, 8)):
        fill(tmp_path, beats("pike", "random", wins, versions=(version, None)))
        fill(tmp_path, beats("random", "pike", losses, versions=(None, version)))
    with web(tmp_path) as site:
        page.goto(f"{site}/bots/pike")
        expect(page.locator("#versions time")).to_have_count(6)
        gaps = [re.compile(rf"^\d+ below .* {verdict}") for verdict in ("may be chance", "more than chance")]
        expect(page.locator("#versions .gap")).to_have_text(gaps)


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


def test_any_bot_can_be_found_and_every_opponent_shows(page, crowded_site):
    page.goto(crowded_site)
    missing = next(team for team in TEAMS if not page.locator(".who").get_by_text(team).count())
    page.get_by_role("searchbox").press_sequentially(missing.upper())
    page.evaluate("window.same = true")
    page.keyboard.press("Enter")
    expect(page.locator(".who a")).to_have_text([missing])
    expect(page.get_by_role("searchbox")).to_be_focused()
    assert page.evaluate("window.same")
    page.reload()
    expect(page.locator(".who a")).to_have_text([missing])
    page.goto(f"{crowded_site}/bots/{TEAMS[0]}")
    opponents = page.locator("#opponents .who a")
    expect(opponents).to_have_count(29)
    assert top_of(opponents.last) < top_of(page.locator("#matches"))


def test_versions_that_differ_at_the_end_can_be_told_apart(visitor, crowded_site):
    page = visitor(viewport=PHONE)
    page.goto(f"{crowded_site}/bots/ann?game=go-fish&players=2")
    ends = """(all) => all.map((version) => [version.lastChild.textContent,
        version.lastChild.getBoundingClientRect().right <= version.getBoundingClientRect().right + 0.5])"""
    assert sorted(page.eval_on_selector_all("#opponents .version", ends)) == [
        ["2026-a", True],
        ["2026-b", True],
    ]
