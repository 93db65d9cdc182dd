"""The pages in headless Chromium. tests/e2e/conftest.py has the fixtures."""

import re
import shutil
from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

from fishpond_protocol.game.record import steps

from .command import lacking

PHONE, LAPTOP = {"width": 360, "height": 640}, {"width": 1366, "height": 650}
# A name for loopback that a browser does not count as secure, as it would not a LAN's address.
LAN_NAME = "pond.test"

expect.set_options(timeout=60_000)


@contextmanager
def chromium():
    program = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if not program:
        lacking("chromium is not installed")
    rules = f"--host-resolver-rules=MAP {LAN_NAME} 127.0.0.1"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=program, args=["--disable-gpu", "--disable-quic", "--no-proxy-server", rules]
        )


@contextmanager
def visitors(browser):
    """Gives a function that opens a page with storage of its own.

    It fails a test in which a script throws, the policy blocks something, or another site is asked.
    """
    contexts, troubles = [], []
    ours = re.compile(rf"https?://(127\.0\.0\.1|{LAN_NAME}):|file:|data:")

    def visitor(**options):
        context = browser.new_context(**options)
        context.set_default_timeout(60_000)
        context.on("weberror", lambda thrown: troubles.append(thrown.error.stack))
        context.on("dialog", troubles.append)
        context.on(
            "console", lambda line: "Content Security Policy" in line.text and troubles.append(line.text)
        )
        context.on("request", lambda request: ours.match(request.url) or troubles.append(request.url))
        contexts.append(context)
        return context.new_page()

    yield visitor
    for context in contexts:
        context.close()
    assert not troubles


def hands(page):
    """By seat, with "?" for a card that is face down."""
    return page.evaluate(
        """[...document.querySelectorAll(".seat")].sort((a, b) => a.dataset.seat - b.dataset.seat).map(
            (seat) => [...seat.querySelectorAll(".card")].map((card) => card.dataset.card ?? "?"))"""
    )


def hands_after(record, moves, hidden=()):
    position = next(position for position in steps(record) if len(position.moves) == moves)
    return [
        ["?" if seat in hidden else card for card in position.hand(seat)] for seat in range(position.players)
    ]


def expect_move(page, move):
    expect(page.locator("#counter")).to_contain_text(f"Move {move} of")
