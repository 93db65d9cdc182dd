"""Following a match, stored or running."""

import re

import pytest
from playwright.sync_api import expect

from tests.rig.browser import LAPTOP, PHONE, expect_move, hands, hands_after
from tests.rig.client import Client
from tests.rig.command import fishpond, serve
from tests.rig.games import written
from tests.rig.pages import MARKUP, Duo, fill, get, kill, web
from tests.rig.sites import (
    FORFEIT,
    FORFEIT_OF_THREE,
    GO_FISH,
    JAMBO,
    ONE_JAMBO,
    PLAIN,
    SIX_SEATS,
)

pytestmark = pytest.mark.slow
TALL_PHONE = {"width": 390, "height": 844}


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


def test_a_running_game_in_text_opens_when_it_ends_and_is_listed_with_no_made_up_scores(page, tmp_path):
    with (
        serve(tmp_path, "--http", 0, "--no-house", "--game", written(tmp_path)) as served,
        Client(served.port, "ann", live=True) as ann,
        Client(served.port, "bob", live=True) as bob,
    ):
        duo = Duo([ann, bob], "table", "tricks")
        page.goto(f"{served.web}/matches/{duo.match}")
        bob.send("resign", match=duo.match)
        expect(page.get_by_role("radio", name="Everything")).to_be_checked()
        assert page.locator("#caption").bounding_box()["height"] < 100
        page.goto(served.web)
        expect(page.locator("#latest .lineup")).to_have_text(re.compile(r"^\D+$"))


def test_a_replay_explains_jambos_bonus_and_a_forfeit(page, crowded_site):
    page.goto(f"{crowded_site}/matches/{ONE_JAMBO.match}?move={len(ONE_JAMBO.moves)}")
    for seat, score in zip(page.locator(".seat").all(), ONE_JAMBO.scores, strict=True):
        assert seat.locator(".set").count() + 2 * seat.locator(".bonus").count() == score
    expect(page.locator("#log")).to_contain_text("earn 2 more points.")
    page.get_by_role("button", name="Rules").click()
    expect(page.get_by_role("dialog")).to_contain_text("worth 4 together")

    page.goto(f"{crowded_site}/matches/{FORFEIT_OF_THREE.match}")
    expect(page.locator(".heading")).to_contain_text("bob forfeited after move 4: out of time.")
    later = page.locator("#log li").all_text_contents()[5:]
    assert any(line.startswith("The referee, for bob, asks") for line in later)
    assert not any(line.startswith("bob asks") for line in later)


def test_a_move_has_one_number_and_space_plays_after_a_click(page, crowded_site, crowded):
    told = re.search(
        r"(?m)^ +12  (.*)", fishpond("replay", PLAIN.match, cwd=crowded, encoding="utf-8").stdout
    )[1]
    page.goto(f"{crowded_site}/matches/{PLAIN.match}?move=13")
    page.get_by_label("Previous move").click()
    expect_move(page, 12)
    expect(page.locator("#caption")).to_have_text(told)
    expect(page.locator("#log [aria-current]")).to_have_attribute("data-move", "12")
    page.keyboard.press("Space")
    expect(page.get_by_label("Pause")).to_be_visible()
    assert int(page.get_by_role("slider").input_value()) > 12


def test_a_seats_view_holds_only_what_it_knew_at_that_move(page, crowded_site):
    asked = []
    page.on("request", lambda request: "/review" in request.url and asked.append(request.url))
    page.goto(f"{crowded_site}/matches/{PLAIN.match}?move=12&seat=1")
    expect(page.locator("#chances")).to_be_visible()
    expect(page.locator("#log li")).to_have_count(13)
    review = get(crowded_site, f"/matches/{PLAIN.match}/review?seat=1").json()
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


def test_the_chart_ends_at_the_result_and_says_what_a_share_is(page, crowded_site):
    page.goto(f"{crowded_site}/matches/{PLAIN.match}?move={len(PLAIN.moves)}&seat={PLAIN.places.index(2)}")
    expect(page.locator(".legend")).to_contain_text(" 0%")
    expect(page.locator("#chances")).to_contain_text("The result.")
    page.goto(f"{crowded_site}/matches/{FORFEIT_OF_THREE.match}")
    expect(page.locator("#chances")).to_contain_text("1st is 100%, 2nd is 50%, 3rd is 0%.")


def test_a_note_is_text_and_a_long_one_neither_hides_its_move_nor_widens_the_page(visitor, tmp_path):
    long = "\n".join(f"  step {n}: {'x' * n}" for n in range(100))
    blank = [""] * (len(PLAIN.moves) - 2)
    fill(tmp_path, [PLAIN._replace(notes=(MARKUP, long, *blank), note_ms=(7,) * len(PLAIN.moves))])
    page = visitor(viewport=PHONE)
    with web(tmp_path) as site:
        page.goto(f"{site}/matches/{PLAIN.match}?move=2")
        expect(page.locator("#chances")).to_be_visible()
        first, second = page.locator("#log .note").all()
        assert first.inner_text() == f"ann, after 7 ms:\n{MARKUP}" and second.inner_text().endswith(long)
        assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]
        assert first.bounding_box()["height"] < 100
        page.locator("#log li").nth(3).click()
        assert second.bounding_box()["height"] < 100
        second.click()
        expect_move(page, 2)
        line, log = (page.locator(each).bounding_box() for each in ("#log [aria-current]", "#log"))
        assert abs(line["y"] - log["y"]) < 3 and second.bounding_box()["height"] > 1000
        page.get_by_role("radio", name="Spectator").check()
        expect(page.locator("#log .note")).to_have_count(0)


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
        expect(page.locator("#counter")).to_have_text("Move 7 of 9")
        expect(page.locator(".on-air")).to_have_text("Paused")
        page.get_by_label("Play").click()
        expect_move(page, 9)
        expect(page.locator(".on-air")).to_have_text("Live")
        port = kill(served)
    with serve(tmp_path, "--http", port, "--no-house"):
        expect(page.locator(".on-air")).to_contain_text("This match is lost")


@pytest.mark.parametrize("viewport", [PHONE, TALL_PHONE, LAPTOP], ids=["phone", "tall phone", "laptop"])
def test_at_every_move_the_words_and_the_controls_show_and_no_bubble_covers_a_name(
    visitor, crowded_site, viewport
):
    faults = """() => {
        const box = (element) => element.getBoundingClientRect();
        const [caption, controls, slider] = document.querySelectorAll("#caption, .controls, #slider");
        const found = [];
        const top = box(controls).top;
        for (let move = 0; move <= slider.max; move++) {
            slider.value = move;
            slider.dispatchEvent(new Event("input"));
            const cut = caption.scrollHeight > caption.clientHeight + 2;
            if (cut || box(caption).bottom > box(controls).top) found.push(`caption ${move}`);
            if (box(controls).bottom > innerHeight + 1) found.push(`controls ${move}`);
            if (box(controls).top !== top) found.push(`controls moved at ${move}`);
            for (const says of document.querySelectorAll(".says:not(:empty)")) {
                const name = box(says.parentNode.querySelector(".name"));
                const spills = box(says).right > box(says.closest(".seat")).right;
                if (spills || name.right > box(says).left || name.width < 12) found.push(`bubble ${move}`);
            }
        }
        return found;
    }"""
    page = visitor(viewport=viewport, reduced_motion="reduce")
    for record in (PLAIN, ONE_JAMBO, FORFEIT_OF_THREE, SIX_SEATS):
        page.goto(f"{crowded_site}/matches/{record.match}")
        assert page.evaluate(faults) == [], record.names
