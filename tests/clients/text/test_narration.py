"""The telling and the drawing, with no terminal and no server."""

from random import Random

import pytest

from fishpond_clients.text import help, narration
from fishpond_clients.text.console import drawing
from fishpond_clients.text.console.lines import Lines
from fishpond_clients.text.narration import Narration, board_for
from fishpond_protocol.game.deal import commitment
from fishpond_protocol.games.go_fish.deck import seeded_deal
from fishpond_protocol.games.go_fish.rules import Position
from fishpond_protocol.games.go_fish.ruleset import go_fish
from fishpond_protocol.games.go_fish.variants import GAMES
from fishpond_protocol.games.go_fish.view import events_for
from fishpond_protocol.wire.open_matches import OpenMatches
from tests.rig.records import end_for, scene_for


class Notebook:
    symbols = full = True

    def __init__(self):
        self.said, self.shown = [], []
        self.show = self.shown.append

    def say(self, line):
        self.said.append(line.text)

    def keep(self, lines):
        self.kept = lines


def match(game, players, seat, seed=0, names=None):
    """The messages of a live seat, and the last position."""
    deal, dice = seeded_deal(seed, game, players, 0), Random(seed)
    position = Position(game, players, deal.deck)
    start = {"match": "m", "game": game, "seat": seat, "commitment": commitment(deal.deck, deal.salt)}
    messages, told = [start | {"names": names or tuple(f"p{at}" for at in range(players))}], 0
    while not position.reason:
        messages.append(scene_for(position, seat, "m", told))
        told = len(position.events)
        position.play(dice.choice(position.legal()))
    return [*messages, end_for(position, seat, "m", deal.salt, told)], position


def told(messages, through=iter):
    notebook = Notebook()
    teller = Narration(notebook, 0, str)
    for message in through(messages):
        (teller.begin if "names" in message else teller.end if "deck" in message else teller.tell)(message)
    teller.advance()
    return notebook


@pytest.mark.parametrize("game", GAMES)
@pytest.mark.parametrize(("players", "seat"), [(2, 1), (3, None), (6, 4)])
def test_the_board_follows_from_the_events(game, players, seat):
    messages, position = match(game, players, seat)
    board = board_for(messages[0])
    for message in [*messages[1:-1], scene_for(position, seat, "m") | {"events": messages[-1]["events"]}]:
        for event in message["events"]:
            board = board.after(event)
        assert board == board.as_in(message)._replace(mover=None)
    assert "The deal matched its commitment." in told(messages).kept


@pytest.mark.parametrize("game", GAMES)
@pytest.mark.parametrize("players", [2, 6])
def test_every_table_fits_80_by_24(game, players):
    names = tuple(f"{'a-very-long-name':-<31}{at}" for at in range(players))
    for seed in range(3):
        for board in told(match(game, players, 0, seed, names)[0]).shown:
            seats, hand = (
                drawing.seat_rows(board, drawing.ASCII, 80),
                drawing.hand_rows(board, drawing.ASCII, 80, True),
            )
            for row in (*seats, *hand, drawing.pond_row(board, drawing.ASCII, 80)):
                text = "".join(text for _, text in row)
                assert len(text) <= 80 and text.isascii()
            # The title, the pond, three rows to type in, and five of the story.
            assert len(seats) + len(hand) <= 24 - 10
    for page in (
        help.rules(game, go_fish(game).rules),
        help.playing_help(GAMES[game], True),
        help.watching_help(),
    ):
        assert len(page) <= 20 and max(map(len, page)) <= 78


def test_a_history_that_comes_again_is_told_once():
    messages, _ = match("go-fish", 3, 0)
    whole = told(messages).said

    def through(messages):
        session = OpenMatches(live=True)
        for message in messages:
            if "names" in message:
                session.after_reconnecting()
            yield from filter(None, session.receive({"type": "start"} | message)[:1])

    for cut in range(1, len(messages) - 2, 7):
        history = [event for message in messages[1 : cut + 2] for event in message["events"]]
        again = [messages[0], messages[cut + 1] | {"events": history}]
        assert told([*messages[:cut], *again, *messages[cut + 2 :]], through).said == whole


def test_what_a_later_server_adds_is_skipped():
    messages, _ = match("jambo", 2, 0)
    news = [
        message | {"events": [{"type": "splash"}, *message["events"]], "x": 1} for message in messages[1:]
    ]
    assert told([messages[0], *news]).said == told(messages).said


def test_a_crooked_deal_is_caught():
    (start, *middle, end), _ = match("go-fish", 2, 0)
    deck = end["deck"][::-1]
    assert "WARNING: the deck is not the one" in told([start, *middle, end | {"deck": deck}]).kept[2]
    promised = start | {"commitment": commitment(deck, end["salt"])}
    assert "WARNING: the cards that were played" in told([promised, *middle, end | {"deck": deck}]).kept[2]


def test_moves_are_told_one_at_a_time(monkeypatch):
    now = 100.0
    monkeypatch.setattr(narration, "monotonic", lambda: now)
    messages, position = match("go-fish", 2, None)
    notebook = Notebook()
    teller = Narration(notebook, 2, str)
    teller.begin(messages[0])
    teller.end(messages[-1] | {"events": events_for(position, None)})
    assert teller.advance() == 2 and notebook.said[-1] == "Everyone is dealt 7 cards."
    now += 1.5
    assert teller.advance() == 0.5 and len(notebook.said) == 2
    now += 0.5
    assert teller.advance() and sum(" asks " in text for text in notebook.said) == 1
    teller.catch_up()
    assert teller.advance() is None and notebook.said == told(messages).said


def test_a_servers_text_stays_text(capsys, monkeypatch):
    monkeypatch.setattr("sys.stdin", None)
    console = Lines(True)
    teller = Narration(console, 0, str)
    messages, _ = match("go-fish", 2, 0, names=("me", "\x1b[2J\x9b[b]x\n"))
    teller.wait({"table": "\x1b]0;t\x07", "game": "go-fish", "players": 2, "names": ("\r",)}, 1)
    teller.begin(messages[0])
    teller.tell(messages[1])
    teller.remark("\x1b[31m")
    teller.advance()
    console.look()
    console.warn("\x1b[31m")
    printed = "".join(capsys.readouterr())
    assert "?[2J?[b]x?: 7 cards" in printed and printed.replace("\n", "").isprintable()
