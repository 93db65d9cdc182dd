"""The pages in headless Chromium."""

import re

import pytest
from playwright.sync_api import expect

from fishpond_server.ratings import standings
from fishpond_server.store import open_store
from tests.rig.browser import expect_move, hands, hands_after
from tests.rig.client import Client
from tests.rig.command import fishpond, serve
from tests.rig.pages import MARKUP, Duo, fill, web
from tests.rig.records import played

SIX = ("random", "ann", "W" * 32, ".", "..", "flo")
GO_FISH = [played(n, ("ann", "bob", "random", "ann")[n % 3 :][:2]) for n in range(90)]
FORFEIT = played(90, forfeit=(0, "timeout", 4))
JAMBO = [played(100 + n, SIX, "jambo", versions=(None, MARKUP, "w" * 64, "1", None, None)) for n in range(5)]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pages")
    # In several lots, each a moment of the ratings' history.
    for start in range(0, len(GO_FISH), 15):
        fill(folder, GO_FISH[start : start + 15])
    fill(folder, [FORFEIT, *JAMBO])
    return folder


@pytest.fixture(scope="module")
def site(folder):
    with web(folder) as site:
        yield site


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


def test_a_replay_is_driven_by_buttons_keys_and_the_slider(page, site):
    record = GO_FISH[0]
    last = len(record.moves)
    page.goto(f"{site}/matches/{record.match}")
    assert hands(page) == hands_after(record, 0)
    for act, move in [
        (page.get_by_label("Next move").click, 1),
        (lambda: page.keyboard.press("ArrowRight"), 2),
        (lambda: page.get_by_role("slider").fill("20"), 20),
        (lambda: page.keyboard.press("ArrowLeft"), 19),
        (page.get_by_label("Previous move").click, 18),
        (page.locator("#log li").nth(17).click, 17),
        (lambda: page.keyboard.press("End"), last),
        (lambda: page.keyboard.press("ArrowRight"), last),
    ]:
        act()
        expect_move(page, move)
        assert hands(page) == hands_after(record, move)
    expect(page.locator(".score")).to_have_text([str(score) for score in record.scores])
    expect(page.locator(".winner .name")).to_have_text(record.names[record.places.index(1)])
    expect(page.locator(".set")).to_have_count(13)


def test_play_goes_on_until_paused_or_over(page, site):
    page.clock.install(time=0)
    page.goto(f"{site}/matches/{FORFEIT.match}")
    page.clock.pause_at(3600)
    page.keyboard.press("Space")
    page.clock.run_for(1500)
    expect_move(page, 2)
    page.get_by_label("Pause").click()
    page.clock.run_for(5000)
    expect_move(page, 2)
    page.get_by_label("Play").click()
    page.clock.run_for(5000)
    expect_move(page, 4)
    expect(page.get_by_label("Play")).to_be_visible()
    expect(page.locator("#caption")).to_contain_text("ann forfeits: out of time.")
    expect(page.locator(".status")).to_have_text(["forfeited", "winner"])


@pytest.mark.parametrize(("record", "hidden"), [(GO_FISH[0], [1]), (JAMBO[0], [0])], ids=["go-fish", "jambo"])
def test_a_link_holds_the_move_and_whose_view_it_is(page, site, record, hidden):
    page.goto(f"{site}/matches/{record.match}?move=7")
    assert hands(page) == hands_after(record, 7)
    page.get_by_role("radio", name="Everything").focus()
    page.keyboard.press("ArrowDown")
    page.keyboard.press("ArrowRight")
    expect(page).to_have_url(re.compile(r"\?move=8&seat=0$"))
    page.reload()
    assert hands(page) == hands_after(record, 8, hidden)
    expect(page.locator("#log")).to_contain_text("You ask")
    page.get_by_role("radio", name="Spectator").check()
    assert hands(page) == hands_after(record, 8, range(6))


def test_the_file_is_the_same_viewer_and_needs_nothing_else(page, folder, tmp_path):
    record, file, asked = JAMBO[1], tmp_path / "a match.html", []
    fishpond("replay", record.match[:8], "--html", file, "--seat", "ann", cwd=folder)
    page.on("request", lambda request: request.url.startswith("data:") or asked.append(request.url))
    page.goto(f"{file.as_uri()}?move=3")
    assert hands(page) == hands_after(record, 3, [1])
    page.get_by_role("radio", name="Everything").check()
    page.keyboard.press("ArrowRight")
    expect(page).to_have_url(re.compile(r"\?move=4&seat=all$"))
    page.reload()
    assert hands(page) == hands_after(record, 4)
    expect(page.locator(".felt")).to_have_css("display", "grid")
    assert len(set(asked)) == 2 and not page.locator("a[href^='/'], img").count()


def test_a_running_match_is_followed_face_down_and_opens_when_it_ends(page, tmp_path):
    with (
        serve(tmp_path, "--http", 0, "--no-house") as served,
        Client(served.port, "ann", live=True) as ann,
        Client(served.port, "bob", live=True) as bob,
    ):
        page.goto(served.web)
        expect(page.locator("#connect")).to_contain_text(f"fishpond bot mybot --server {served.address}")
        duo = Duo([ann, bob], MARKUP)
        page.locator("#running a", has_text=MARKUP).click()
        expect(page.locator(".facts")).to_contain_text(MARKUP)
        duo.play(3)
        expect_move(page, 3)
        assert {card for hand in hands(page) for card in hand} == {"?"}
        expect(page.get_by_role("radio")).to_have_count(1)
        bob.send("resign", match=duo.match)
        expect(page.get_by_role("radio", name="Everything")).to_be_checked()
        expect(page.locator("#caption")).to_contain_text("ann wins by forfeit.")
        assert all(hand and "?" not in hand for hand in hands(page))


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
