"""Playing, watching and replaying a game that has no card table."""

import pytest
from playwright.sync_api import expect

from tests.rig.browser import PHONE, browser, expect_move, visitor  # noqa: F401
from tests.rig.command import serve
from tests.rig.games import WIDE, tricks, written
from tests.rig.pages import MARKUP

pytestmark = pytest.mark.slow


def sit_down(page, server):
    page.goto(f"{server.web}/play")
    page.get_by_label("Your name").fill("ann")
    page.locator("#deal").click()
    expect(page.locator("#prompt")).to_have_text("Your turn.")


def test_a_match_is_played_watched_and_replayed(visitor, tmp_path):  # noqa: F811
    written(tmp_path, tricks("range(2, 7)", "[3, 4]", "Your hand: ", f'Your hand: " {MARKUP!r} f"'))
    with serve(tmp_path, "--game", "game.py", "--http", 0, "--no-worker") as server:
        page, spectator = visitor(viewport=PHONE), visitor()
        page.goto(f"{server.web}/play")
        expect(page.get_by_role("radio", name="2", exact=True)).to_be_disabled()
        expect(page.get_by_text("House rules", exact=True)).to_be_hidden()
        expect(page.get_by_label("Player 3")).to_have_value("random")
        sit_down(page, server)
        expect(page.locator(".texts pre")).to_contain_text(f"Your hand: {MARKUP}")
        page.get_by_role("button", name="Rules").click()
        expect(page.get_by_role("dialog")).to_contain_text("You must follow the suit")
        page.get_by_role("button", name="Close").click()
        spectator.goto(server.web)
        spectator.locator("#running a").click()
        expect(spectator.locator("#log")).to_contain_text("is turned up")
        assert "You are dealt" not in spectator.content()
        page.reload()
        for left in range(5, 0, -1):
            expect(page.locator("#text-log li", has_text="Seat 0 plays")).to_have_count(5 - left)
            page.locator("#listed button").first.click()
        expect(page.locator("#text-caption")).to_contain_text("Scores: ann")
        assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
        page.get_by_role("link", name="See the replay").click()
        expect(page.locator(".texts pre")).to_have_count(3)
        page.get_by_role("radio", name="ann").check()
        expect(page.locator(".texts pre")).to_have_count(1)
        page.get_by_role("button", name="The last move").click()
        expect_move(page, 15)
        expect(page.locator(".texts pre")).to_contain_text("empty")


def test_very_many_moves_are_a_list_and_go_fish_can_follow(visitor, tmp_path):  # noqa: F811
    written(tmp_path, WIDE.replace("20_000", "2"))
    with serve(tmp_path, "--game", "game.py", "--http", 0, "--no-worker") as server:
        sit_down(page := visitor(), server)
        for moves in (1, 2):
            page.locator("#listed select").select_option(index=699)
            page.get_by_role("button", name="Play", exact=True).click()
            expect(page.locator("#text-log li", has_text="picked")).to_have_count(moves)
        expect(page.locator("#text-caption")).to_contain_text(f"ann {699 - 2**31 + 1}")
        page.get_by_role("button", name="New table").click()
        page.locator("[name=game][value=go-fish]").check()
        page.locator("#deal").click()
        expect(page.locator("#prompt")).to_contain_text("Pick a rank")
        expect(page.locator(".in-text")).to_be_hidden()
