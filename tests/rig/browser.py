"""The pages in headless Chromium."""

import re
import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright

from fishpond_protocol.games.go_fish.replay import steps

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


# Makes so many legal moves at random, through the page's own buttons, and skips the telling of the others'.
AUTOPLAY = """(moves) => {
    clearInterval(window.autoplay);
    window.movesLeft = moves;
    const any = (selector) => {
        const found = document.querySelectorAll(selector);
        return found[Math.floor(Math.random() * found.length)];
    };
    window.autoplay = setInterval(() => {
        any("#skip:not([hidden])")?.click();
        if (!window.movesLeft || !any(".what")) return;
        any(".what").click();
        any("#whom button").click();
        window.movesLeft--;
    }, 20);
}"""


def autoplay(page, moves=10_000):
    page.evaluate(AUTOPLAY, moves)


def set_up_table(page, address, name, game="go-fish", others=("memory",)):
    """A friend's seat is "". With one, it gives the link for them."""
    page.goto(address)
    page.get_by_label("Your name").fill(name)
    page.locator(f"[name=game][value={game}]").check()
    page.get_by_role("radio", name=str(len(others) + 1), exact=True).check()
    for number, other in enumerate(others, 2):
        page.get_by_label(f"Player {number}").select_option(other)
    page.locator("#deal").click()
    if "" in others:
        expect(page.locator("#link")).to_be_visible()
        return page.locator("#link").input_value()


def join_table(page, address, name):
    page.goto(address)
    expect(page.locator("#tables")).to_contain_text("seats free")
    page.get_by_label("Your name").fill(name)
    page.get_by_role("button", name="Join").click()


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def visitor(browser):
    with visitors(browser) as visitor:
        yield visitor


@pytest.fixture
def page(visitor):
    return visitor()
