"""Playing in a browser."""

import json
import re
import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect

from fishpond_protocol.games.go_fish.replay import steps
from fishpond_protocol.games.go_fish.variants import GAMES
from fishpond_protocol.games.go_fish.view import events_for
from fishpond_server.store import open_store
from tests.rig.browser import LAN_NAME, LAPTOP, PHONE, autoplay, hands, join_table, set_up_table
from tests.rig.client import Client, move_for
from tests.rig.command import fishpond, serve
from tests.rig.pages import cards_in, kill
from tests.rig.processes import free_port, until
from tests.rig.terminal import Pipe

pytestmark = pytest.mark.slow
BOT = "def choose(turn):\n    return turn.random.choice(turn.legal)\n"
STILL = {"reduced_motion": "reduce"}


@contextmanager
def play_web(folder, *args):
    """Gives the command and its address, and checks that Ctrl-C ends it."""
    with Pipe("play", "--web", 0, *args, cwd=folder) as command:
        try:
            yield command, command.expect(r"web on (http://127\.0\.0\.1:\d+)\n")[1]
        finally:
            command.process.send_signal(signal.SIGINT)
            command.ends(0)


@pytest.fixture(scope="module")
def hosted(tmp_path_factory):
    folder = tmp_path_factory.mktemp("hosted")
    (folder / "pike.py").write_text(BOT)
    with play_web(folder, "--host", "127.0.0.1:0", "--against", "pike.py") as (command, address):
        yield folder, address, command.expect(r"fishpond play --server (\S+) --table friends")[1]


@pytest.fixture
def seeded(tmp_path):
    with play_web(tmp_path, "--seed", 1) as (_, address):
        yield address


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    with serve(tmp_path_factory.mktemp("served"), "--http", 0, "--no-house") as served:
        served.play = f"{served.web}/play"
        yield served


class Received:
    """Every byte that a page is sent, from its sockets and over HTTP."""

    def __init__(self, page):
        self.frames, self._responses, self.bodies = [], [], []
        page.on("websocket", lambda socket: socket.on("framereceived", self.frames.append))
        page.on("requestfinished", self._responses.append)

    def read(self):
        """A page's answers are gone once it is reloaded."""
        while self._responses:
            request = self._responses.pop()
            self.bodies.append((request.url, request.response().text()))

    def check(self, record, seat):
        known = {len(each.moves): cards_in(json.dumps(events_for(each, seat))) for each in steps(record)}
        scenes = stories = 0
        for message in map(json.loads, self.frames):
            if message["type"] != "end":
                scenes += "hands" in message
                # By suit, the legal moves name the cards that the seat lacks.
                message.pop("legal", None)
                assert cards_in(json.dumps(message)) <= (
                    known[message["turn"]] if "hands" in message else set()
                )
        for url, text in self.bodies:
            if url.endswith("/play/story"):
                stories += 1
                assert cards_in(text) <= known[len(json.loads(text)["steps"]) - 1]
            elif "/assets/" not in url:
                assert not cards_in(text) and record.salt not in text
        assert scenes > 3 and stories > 3 and len(known[0]) < 40


def turn_of(page):
    """Wait for it, make the first tap, and give the button for the second."""
    autoplay(page, 0)
    page.locator(".what").first.click()
    return page.locator("#whom button").first


@pytest.mark.parametrize("game", GAMES)
def test_two_browsers_a_terminal_and_a_bot_finish_a_match_with_a_reload(visitor, hosted, game):
    folder, address, server = hosted
    ann, bob = visitor(viewport=LAPTOP, **STILL), visitor(viewport=PHONE, has_touch=True, **STILL)
    received = {"ann": Received(ann), "bob": Received(bob)}
    table = set_up_table(ann, address, "ann", game, ["pike", "", ""]).partition("table=")[2]
    join_table(bob, f"{address}/play?table={table}", "bob")
    expect(bob.locator("#seated li")).to_have_text(["ann", "pike", "bob (you)", "Empty seat"])
    with Pipe(
        "play", "--server", server, "--table", table, "--name", "cy", cwd=folder, FISHPOND_HOME=str(folder)
    ) as cy:
        with ThreadPoolExecutor() as threads:
            playing = threads.submit(cy.play_out)
            autoplay(ann)
            turn_of(bob).tap()
            turn_of(bob)
            before, history = hands(bob), bob.locator("#log li").all_text_contents()
            received["bob"].read()
            bob.reload()
            expect(bob.locator("#prompt")).to_contain_text("Your turn")
            assert (hands(bob), bob.locator("#log li").all_text_contents()) == (before, history)
            autoplay(bob)
            for page in (ann, bob):
                expect(page.get_by_role("button", name="Rematch")).to_be_visible(timeout=200_000)
            playing.result()
        assert re.search(r"bob has lost the connection.*\n(.*\n)*bob is back", cy.close())
    with open_store(folder / "fishpond.db") as store:
        record = store.record(ann.locator("#replay").get_attribute("href").rpartition("/")[2])
    assert (record.game, record.reason, record.forfeits) == (game, "finished", ())
    assert record.names == ("ann", "pike", "bob", "cy")
    for name, page in (("ann", ann), ("bob", bob)):
        received[name].read()
        received[name].check(record, record.names.index(name))
        scores = [page.locator(f"[data-seat='{seat}'] .score").text_content() for seat in range(4)]
        assert scores == list(map(str, record.scores))


def test_a_move_is_two_keys_only_legal_ones_are_offered_and_a_hint_picks_one(page, served):
    with Client(served.port, "bot") as bot:
        bot.send("queue", matches=0, invitable=True)
        bot.until("queued")
        turns = []
        page.on(
            "websocket",
            lambda socket: socket.on("framereceived", lambda text: turns.append(json.loads(text))),
        )
        set_up_table(page, served.play, "Søren Sæther", "go-fish-suits", ["bot"])
        expect(page.get_by_role("status").filter(has_text="Your turn")).to_be_visible()
        [turn] = (message for message in turns if message["type"] == "turn")
        offered = page.eval_on_selector_all(".what", "all => all.map((each) => each.dataset.what)")
        assert offered == [what for _, what in turn["legal"]]
        assert hands(page) == [turn["hands"][0], ["?"] * turn["counts"][1]]
        expect(
            page.get_by_role("region", name="Seat 0: Soren-Saether").get_by_role("img", name=" of ")
        ).to_be_visible()
        page.get_by_role("button", name="Hint").press("Enter")
        expect(page.locator("#prompt")).to_contain_text("Hint: ask bot for the")
        card = page.locator(".you .askable").last
        card.click()
        kin = page.eval_on_selector_all(".kin", "all => all.map((each) => each.dataset.what)")
        assert kin == [what for what in offered if what[0] == card.get_attribute("data-card")[0]]
        expect(page.locator("[aria-pressed=true]")).to_have_attribute("data-what", kin[0])
        expect(page.get_by_text("Enter asks")).to_be_visible()
        page.keyboard.press("Escape")
        page.keyboard.press(offered[0][0].lower())
        expect(page.get_by_role("button", name="Ask bot")).to_be_focused()
        page.keyboard.press("Enter")
        expect(page.locator("#caption[aria-live]")).to_contain_text("You ask bot for the")
        page.get_by_role("button", name="Rules").click()
        expect(page.get_by_role("dialog", name="Go Fish by suit")).to_contain_text("one card that you lack")
        page.keyboard.press("Escape")
        page.get_by_role("button", name="Leave").click()
        page.get_by_role("dialog").get_by_role("button", name="Leave").click()
        end = bot.until("end")
        assert [
            event["what"] for told in bot.seen for event in told.get("events", ()) if event["type"] == "ask"
        ] == [offered[0]]
        assert end["forfeits"][0]["why"] == "resign"
        expect(page.get_by_label("Your name")).to_be_visible()


def test_others_moves_are_shown_one_at_a_time_and_it_fits_a_phone(visitor, seeded):
    page = visitor(viewport=PHONE, **STILL)
    page.clock.install(time=0)
    set_up_table(page, seeded, "ann", "jambo", ["memory", "greedy", "memory", "random", "shark"])
    page.locator(".what").first.click()
    page.clock.pause_at(3600)
    page.locator("#whom button").first.click()
    for move in range(1, 6):
        expect(page.locator("#skip")).to_be_visible()
        expect(page.locator("#log li")).to_have_count(move + 1)
        assert not page.locator(".what").count()
        while page.locator("#log li").count() == move + 1:
            page.clock.run_for(1000)
    page.clock.resume()
    page.locator(".what").first.click()
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]
    for part in page.locator(".seat, #caption, #dock button:visible").all():
        expect(part).to_be_in_viewport(ratio=0.95)
    own = page.locator(".seat.you").bounding_box()
    assert own["y"] + own["height"] <= page.locator("#dock").bounding_box()["y"]
    for target in page.locator("button:visible").all():
        assert min(target.bounding_box()[side] for side in ("width", "height")) >= 44
    expect(page.locator(".seat .number").first).to_be_hidden()
    page.set_viewport_size({"width": 740, "height": 340})
    page.evaluate("scrollTo(0, 0)")
    for part in page.locator(".hand, #caption, #dock button:visible").all():
        expect(part).to_be_in_viewport(ratio=0.95)
    page.get_by_role("button", name="History").click()
    expect(page.get_by_role("dialog").locator("li")).to_have_count(7)


def test_a_second_tab_takes_the_seat_and_the_first_does_not_fight_for_it(page, served):
    cut = []

    def pass_on(route):
        cut.append(route.connect_to_server())

    page.route_web_socket(re.compile(""), pass_on)
    with Client(served.port, "bob", live=True) as bob:
        table = set_up_table(page, served.play, "ann", others=[""]).partition("table=")[2]
        bob.send("join", table=table)
        turn_of(page)
        before = hands(page)

        # A dropped connection comes back by itself.
        cut[-1].close()
        assert [wait(page, bob, "presence")["connected"] for _ in range(2)] == [False, True]

        second = page.context.new_page()
        second.goto(served.play)
        expect(page.get_by_role("heading", name="open in another tab")).to_be_visible()
        turn_of(second)
        assert hands(second) == before
        connections = len(cut)
        page.evaluate(
            "dispatchEvent(new Event('online')); document.dispatchEvent(new Event('visibilitychange'))"
        )
        turn_of(second).click()
        expect(second.locator("#log li")).not_to_have_count(1)
        assert len(cut) == connections

        page.get_by_role("button", name="Play here").click()
        expect(second.get_by_role("heading", name="open in another tab")).to_be_visible()
        expect(page.locator("#log")).to_contain_text("You ask bob")


def wait(page, client, kind):
    """A routed socket passes messages on only while Playwright is being waited for."""
    with ThreadPoolExecutor() as threads:
        found = threads.submit(client.until, kind)
        until(lambda: page.evaluate("1") and found.done())
    return found.result()


def test_a_phone_that_wakes_with_a_dead_socket_sends_its_move_again_unless_the_seat_was_taken(page, served):
    dead, sockets = set(), []

    def pass_on(route):
        server = route.connect_to_server()
        sockets.append(route)
        route.on_message(lambda message: route in dead or server.send(message))
        server.on_message(lambda message: route in dead or route.send(message))
        server.on_close(lambda code, reason: None)

    page.route_web_socket(re.compile(""), pass_on)
    wake = "document.dispatchEvent(new Event('visibilitychange'))"
    with Client(served.port, "bob", live=True) as bob:
        bob.send("join", table=set_up_table(page, served.play, "ann", "jambo", [""]).partition("table=")[2])
        ask = turn_of(page)
        dead.add(sockets[-1])
        ask.click()
        page.evaluate(wake)
        assert wait(page, bob, "turn")["turn"] == 1
        expect(page.locator("#log li")).to_have_count(2)

        dead.add(sockets[-1])
        second = page.context.new_page()
        second.goto(page.url)
        expect(second.locator("#prompt")).to_have_text("Waiting for bob.")
        page.evaluate(wake)
        expect(page.get_by_role("heading", name="open in another tab")).to_be_visible()
        bob.send(**move_for(bob.all("turn")[-1]))
        expect(second.locator("#prompt")).to_contain_text("Your turn")


def test_the_others_are_told_when_a_friend_goes_and_a_rematch_waits_for_all(visitor, hosted):
    ann, bob = visitor(**STILL), visitor(**STILL)
    link = set_up_table(ann, hosted[1], "ann", "go-fish-pairs", ["", ""])
    ann.get_by_role("button", name="Seat this bot").click()
    expect(ann.locator("#seated li")).to_have_text(["ann (you)", "greedy", "Empty seat"])
    # The printed address is enough: it lists the open tables.
    join_table(bob, hosted[1], "bob")
    expect(bob.locator(".seat")).to_have_count(3)
    bob.goto("about:blank")
    expect(ann.get_by_role("alert")).to_contain_text(
        re.compile(r"bob has lost the connection.* back in 4:\d\d, they forfeit")
    )
    bob.goto(link)
    expect(ann.get_by_role("alert")).to_be_empty()
    for page in (ann, bob):
        autoplay(page)
    bob.get_by_role("button", name="Rematch").click()
    expect(bob.locator("#seated li")).to_have_text(["bob (you)", "greedy", "Empty seat"])
    expect(ann.locator("#prompt")).to_contain_text("bob wants a rematch")
    expect(bob.locator("#waiting .facts")).to_contain_text("ann is still here")
    autoplay(bob, 0)
    ann.get_by_role("link", name="See the replay").click()
    expect(ann.locator("h1")).to_have_text("Go Fish in pairs for 3")
    expect(bob.locator("#waiting .facts")).to_contain_text("ann has left")
    ann.get_by_role("link", name="Play", exact=True).click()
    ann.get_by_role("button", name="Back to your last table").click()
    autoplay(ann, 0)
    ann.get_by_role("button", name="Rematch").click()
    expect(bob.locator("#prompt")).to_contain_text("Your turn")
    bob.get_by_role("button", name="Leave").click()
    bob.get_by_role("dialog").get_by_role("button", name="Leave").click()
    expect(ann.locator("#log")).to_contain_text("bob forfeits: resigned.")
    expect(ann.locator("#log")).to_contain_text("The referee, for bob, asks")
    expect(ann.get_by_role("alert")).to_contain_text("bob gave up, and so forfeited. The referee plays")


def test_a_namesake_who_stays_away_loses_and_each_is_told_what_happens(visitor, tmp_path):
    first, second = visitor(viewport={"width": 375, "height": 553}, **STILL), visitor(**STILL)
    with serve(tmp_path, "--http", 0, "--no-house", "--limit", "resume_s=8") as server:
        link = set_up_table(first, f"{server.web}/play", "Hana", "go-fish-suits", [""])
        join_table(second, link, "hana")
        expect(second.get_by_role("alert")).to_contain_text("so you are hana-2")
        turn_of(first)
        second.goto("about:blank")
        expect(first.get_by_role("alert")).to_contain_text(re.compile("hana-2 has lost.*you win by forfeit"))
        expect(first.get_by_role("alert")).to_be_in_viewport(ratio=1)
        expect(first.locator("#prompt")).to_contain_text("hana-2 has left")
        second.goto(link)
        expect(second.get_by_role("heading", name="You were away too long")).to_be_visible()
        replay = first.locator("#replay").get_attribute("href")
        expect(second.get_by_role("link", name="See the replay")).to_have_attribute("href", replay)
        for page in (second, first):
            page.get_by_role("button", name="Rematch").click()
        expect(second.locator("#prompt")).to_contain_text("Your turn")


def test_leaving_with_no_connection_is_told_later_and_a_closed_table_is_not_made_anew(visitor, served):
    ann, cy, sockets, down, frozen = visitor(), visitor(), [], [], []

    def pass_on(route):
        if down:
            route.close()
        else:
            sockets.append(route.connect_to_server())

    def hide_tables(route):
        """So the table seems open for as long as the test needs."""
        server = route.connect_to_server()
        server.on_message(lambda text: (frozen and '"listing"' in text) or route.send(text))

    ann.route_web_socket(re.compile(""), pass_on)
    cy.route_web_socket(re.compile(""), hide_tables)
    with Client(served.port, "bob", live=True) as bob:
        link = set_up_table(ann, served.play, "ann", "jambo", [""])
        cy.goto(link)
        expect(cy.locator("#tables")).to_contain_text("seats free")
        frozen.append(True)
        bob.send("join", table=link.partition("table=")[2])
        turn_of(ann)
        down.append(True)
        sockets[-1].close()
        expect(ann.locator("#connection")).to_contain_text("Reconnecting")
        ann.get_by_role("button", name="Leave").click()
        ann.get_by_role("dialog").get_by_role("button", name="Leave").click()
        expect(ann.get_by_role("alert")).to_contain_text("once the connection is back")
        ann.reload()
        down.clear()
        assert wait(ann, bob, "end")["forfeits"][0]["why"] == "resign"
    cy.get_by_label("Your name").fill("cy")
    cy.get_by_role("button", name="Join").click()
    expect(cy.get_by_role("alert")).to_contain_text("That table has closed")


def test_a_name_that_is_taken_and_a_restarted_server_are_explained(page, tmp_path):
    token = "the-token-of-ann"
    with open_store(tmp_path / "fishpond.db", create=True) as store:
        store.admit("ann", token, True)
    fishpond("names", "close", cwd=tmp_path)
    with serve(tmp_path, "--http", 0) as first:
        set_up_table(page, f"{first.web}/play", "ann")
        expect(page.get_by_role("alert")).to_contain_text("That name is taken here")
        page.get_by_label("Its token").fill(token)
        page.locator("#deal").click()
        turn_of(page)
        port = kill(first)
    expect(page.locator("#connection")).to_contain_text("Reconnecting")
    with serve(tmp_path, "--http", port, port=first.port):
        expect(page.get_by_role("heading", name="The server was restarted")).to_be_visible()
        expect(page.locator("#connection")).to_be_empty()
        expect(page.locator("#replay")).to_be_hidden()
        page.get_by_role("button", name="Rematch").click()
        turn_of(page)


def test_plain_http_by_a_name_of_the_lan_is_enough_once_the_server_knows_that_name(visitor, served, tmp_path):
    page = visitor()
    page.goto(served.play.replace("127.0.0.1", LAN_NAME))
    expect(page.locator("#connection")).to_contain_text(f"may not allow pages from http://{LAN_NAME}")
    site = f"http://{LAN_NAME}:{(port := free_port())}"
    with serve(tmp_path, "--http", port, "--no-house", "--allow-origin", site) as allowing:
        link = set_up_table(page, f"{site}/play", "ann", others=[""])
        assert not page.evaluate("isSecureContext")
        expect(page.get_by_alt_text("QR code")).to_be_visible()
        page.get_by_role("button", name="Copy the link").click()
        expect(page.get_by_role("button", name="Link copied")).to_be_visible()
        join_table(visitor(), link, "bob")
        turn_of(page).click()
        expect(page.locator("#log")).to_contain_text("You ask bob")
        assert "Traceback" not in allowing.log()


def test_an_authors_bot_is_started_again_once_it_is_mended(page, tmp_path):
    (tmp_path / "pike.py").write_text("def choose(turn):\n    return 1 / 0\n")
    with play_web(tmp_path, "--against", "pike.py", "--name", "ann", "--game", "jambo") as (command, address):
        page.goto(address)
        assert "pike.py" not in page.content() and str(tmp_path) not in page.content()
        page.get_by_role("button", name="Deal").click()
        autoplay(page)
        expect(page.locator("#caption")).to_contain_text("You win by forfeit.")
        expect(page.get_by_role("alert")).to_contain_text(re.compile("pike crashed.*The terminal"))
        command.expect("ZeroDivisionError")
        (tmp_path / "pike.py").write_text("import missing_module\n")
        command.expect("missing_module")
        page.get_by_role("button", name="Rematch").click()
        expect(page.locator("#prompt")).to_contain_text("Waiting for pike to start")
        (tmp_path / "pike.py").write_text(BOT)
        expect(page.locator("#log")).to_contain_text("pike asks you")


@pytest.mark.parametrize(
    ("args", "first"),
    [((), "greedy"), (("--host", "127.0.0.1:0", "--players", 2, "--against", "random"), "random")],
)
def test_the_form_begins_with_an_easy_bot_and_lists_them_in_true_order(page, tmp_path, args, first):
    with play_web(tmp_path, *args) as (_, address):
        page.goto(address)
        expect(page.get_by_label("Player 2")).to_have_value(first)
        options = page.get_by_label("Player 2").locator("option")
        expect(options).to_contain_text(["greedy", "random", "memory", "shark"])
        page.locator("[name=game][value=jambo]").check()
        expect(options).to_contain_text(["random", "greedy", "memory", "shark"])


def test_mistakes_in_the_command(tmp_path):
    for args, words in (
        (("--web", 0, "--server", "127.0.0.1:1"), "--web does not go with --server"),
        (("--web", 0, "--host", "127.0.0.1:0", "--seed", 1), "--seed does not go with --host"),
        (("--web", 0, "--against", "missing.py"), "missing.py"),
    ):
        assert words in fishpond("play", *args, cwd=tmp_path, status=2).stderr


def test_house_rules_are_chosen_on_the_form_read_and_played(visitor, seeded, tmp_path):
    page = visitor(viewport=PHONE, **STILL)
    page.goto(f"{seeded}/play?game=jambo:ranks=6")
    expect(page.get_by_text("House rules", exact=True)).to_be_visible()
    expect(page.get_by_label("Ranks in the deck")).to_have_value("6")
    expect(page.get_by_label("An empty hand")).to_be_hidden()
    page.locator("[name=game][value=go-fish]").check()
    page.get_by_label("An empty hand").select_option("is out")
    page.get_by_label("Cards dealt").select_option("7")
    page.get_by_label("Your name").fill("ann")
    page.get_by_role("radio", name="4", exact=True).check()
    for number in 2, 3, 4:
        page.get_by_label(f"Player {number}").select_option("random")
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
    page.locator("#deal").click()
    expect(page.locator("#notice")).to_contain_text("7 cards each to 4 players from a deck of 24")
    page.get_by_label("Cards dealt").select_option("3")
    page.locator("#deal").click()
    expect(page.locator("#prompt")).to_contain_text("Your turn")
    page.get_by_role("button", name="Rules").click()
    expect(page.get_by_role("dialog")).to_contain_text("With an empty hand you are out")
    page.get_by_role("button", name="Close").click()
    page.get_by_role("button", name="Hint").click()
    expect(page.locator("#prompt")).to_contain_text("Hint: ask")
    autoplay(page)
    page.get_by_role("link", name="See the replay").click(timeout=100_000)
    with open_store(tmp_path / "fishpond.db") as store:
        assert [each.record.game for each in store.matches().matches] == [
            "go-fish:hand=3,ranks=6,refill=none"
        ]
