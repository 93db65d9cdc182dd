"""A game that is written to the public interface, under the referee."""

import json
import re
from collections import Counter
from hashlib import sha256
from itertools import permutations

import pytest

from fishpond_clients.check.soundness import record_of, sample_match
from fishpond_protocol import Chance, IllegalMove
from fishpond_protocol.errors import BadRules
from fishpond_protocol.game.authored import MOST_MOVES
from fishpond_protocol.game.deal import commitment, seeded_deal
from fishpond_protocol.game.record import share_beaten
from fishpond_protocol.game.referee import Referee, messages_for
from fishpond_protocol.game.replay import replay
from fishpond_protocol.game.typed_moves import UnclearMove, menu, parse_listed
from tests.rig.games import PLAYS, TRICKS, crashing, line_of, loaded, tricks

BY_SCORES = tricks("    score_range", '    rated_by = "scores"\n    score_range')


def dealt(source=TRICKS, players=2):
    deal = seeded_deal(0, game := loaded(source), players, 0)
    return Referee(game, "m", game.open(players, deal.deck), deal, "abcdef"[:players])


def test_the_starter_is_short_and_imports_only_the_public_names():
    assert len(TRICKS.splitlines()) < 100
    assert re.findall(r"(?m)^(?:from|import) (\S+)", TRICKS) == ["fishpond_protocol"]


@pytest.mark.parametrize("players", range(2, 7))
def test_no_message_before_the_end_has_a_card_that_another_seat_still_holds(players):
    referee = dealt(players=players)
    position = referee.position
    while not position.reason:
        hands = [set(position.tables[seat]["view"]["hand"]) for seat in range(players)]
        for viewer in (None, *range(players)):
            sent = [referee.scene(viewer), referee.watching() if viewer is None else referee.start(viewer)]
            sent += [referee.turn_again()] * (viewer == position.seat)
            shown = set(re.findall(r"\b[2-9TJQKA][CDHS]\b", json.dumps(sent)))
            assert [bool(hand & shown) for hand in hands] == [
                seat == viewer and bool(hand) for seat, hand in enumerate(hands)
            ]
            assert position.deck[0] not in json.dumps(sent)
        position.play(position.legal()[-1])
    end = referee.end(0)
    assert commitment(end["deck"], end["salt"]) == referee.commitment and sum(end["scores"]) == 5


def test_a_seat_is_not_told_how_often_the_others_have_moved_or_who_is_to_move():
    silent = re.sub(r"self\.tell\(.*", "pass", tricks("{' '.join(self.trick) or 'nothing'}", ""))
    referee = dealt(silent.replace('"trick": self.trick, ', ""), players=3)
    assert referee.news(2)["seat"] is None
    referee.position.play(referee.position.legal()[0])
    assert referee.news(2) is None and not referee.position.has_news(None, 0)
    turn = referee.turn()
    assert (turn["seat"], turn["turn"]) == (1, 0)
    assert not turn.keys() & {"hands", "counts", "sets", "scores", "pond"}


def test_a_move_is_judged_by_its_number_alone_and_stored_with_the_games_text():
    position = dealt().position
    second = position.legal()[1]
    with pytest.raises(IllegalMove, match="number 5"):
        position.play((5, second[1]))
    position.play((1, "whatever"))
    assert position.moves == [second]


def test_a_message_is_not_changed_by_a_later_move():
    referee = dealt()
    turn = referee.turn()
    before = json.dumps(turn)
    referee.position.play(turn["legal"][0])
    assert json.dumps(turn) == before


@pytest.mark.parametrize(
    ("source", "said", "at"),
    [
        (crashing("True"), "KeyError: 'secret", "raise KeyError"),
        (tricks(PLAYS, "        raise SystemExit\n"), "SystemExit", "raise SystemExit"),
        (tricks("or list(hand)", ""), "no legal move", "def legal"),
        (tricks("or list(hand)", "or set(hand)"), "a set has another order", "def legal"),
        (tricks('"trumps": self.trumps', '"odds": [0.5]'), r"view\['odds'\] has 0.5", "def view"),
        (tricks('"trumps": self.trumps', '"by": {1: 2}'), "the key 1", "def view"),
        (tricks('"trumps": self.trumps', '"big": 2**31'), "has 2147483648", "def view"),
        (tricks("winner=winner", "winner={winner}"), "the wire can't carry", 'takes the trick.", '),
        (tricks("Trumps: ", "\\udc80"), "UnicodeEncodeError", "def text"),
        (tricks("return self.taken", "return [0.5, 1]"), "whole number from 0 to 5", "def scores"),
        (tricks("return self.taken", "return [6, 1]"), "whole number from 0 to 5", "def scores"),
        (tricks("return self.taken", "return [1]"), "a number for each seat", "def scores"),
        (tricks("else None", "else -1"), "`seat` must be from 0 to 1", "def play"),
        (tricks("to=seat", "to=seat + 1"), "not all seats", "def start"),
        (tricks("return Match(", "Match("), "must return a State", "def start"),
    ],
)
def test_a_fault_of_the_game_aborts_the_match_and_names_the_line(source, said, at):
    game = loaded(source)
    referee = sample_match(game, 2)
    crash, record = referee.position.crash, record_of(referee)
    assert re.search(said, crash.text) and crash.where == f"game.py, line {line_of(source, at)}"
    assert (record.reason, record.rated, record.crash) == ("aborted", False, crash.seat)
    assert replay(game, record).crash == crash
    assert "secret" not in json.dumps([list(messages_for(game, record, seat)) for seat in (0, 1)])


def test_a_match_that_never_ends_is_stalled_as_a_draw():
    record = record_of(sample_match(loaded(tricks(PLAYS, "        return\n")), 2))
    assert (record.reason, len(record.moves), record.places) == ("stalled", MOST_MOVES, (1, 1))


@pytest.mark.parametrize(
    ("field", "value"), [("scores", (9, 0)), ("deck", ("0" * 64,)), ("score_range", (0, 1)), ("crash", 0)]
)
def test_a_record_that_its_moves_do_not_lead_to_is_refused(field, value):
    record = record_of(sample_match(game := loaded(), 2))
    with pytest.raises(ValueError):
        replay(game, record._replace(**{field: value}))


def test_where_scores_are_rated_a_share_is_a_straight_line_and_a_forfeit_is_the_worst_score():
    record = record_of(sample_match(loaded(BY_SCORES), 2))
    assert [share_beaten(record, seat) for seat in (0, 1)] == pytest.approx([n / 5 for n in record.scores])
    referee = dealt(BY_SCORES)
    referee.position.forfeit(1, "resign")
    assert (referee.position.scores, share_beaten(record_of(referee), 1)) == ((5, 0), 0)


def test_a_forfeit_is_last_even_among_scores_below_zero():
    position = dealt(tricks("(0, HAND)", "None", "return self.taken", "return [-9, -7, -8]"), 3).position
    position.forfeit(1, "timeout")
    while not position.reason:
        position.play(position.legal()[0])
    assert position.places() == (2, 3, 1)


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ('"tricks"', '"My Game"', "lower-case"),
        ('"tricks"', '"jambo"', "fishpond's own"),
        ("range(2, 7)", "range(1, 3)", "from 2 to 6"),
        ("score_range = (0, HAND)", 'rated_by = "scores"', "`score_range`"),
        ("score_range = (0, HAND)", 'rated_by = "chips"', '"places" or "scores"'),
        ("Tricks(Game)", "Tricks", "one subclass of Game, and has none"),
        ("HAND = 5", "HAND = (5", "SyntaxError.*line 7"),
        ("HAND = 5", "import beside_it", "A game is one file"),
    ],
)
def test_a_wrong_declaration_is_refused_with_the_cause(old, new, said):
    with pytest.raises(BadRules, match=said):
        loaded(tricks(old, new))


def test_the_digest_ignores_comments_and_docstrings_and_nothing_else():
    # A store knows a game by this, so it must be the same on every Python and in every release.
    fixed = "from fishpond_protocol import Game\nclass G(Game):\n    name = 'g'\n"
    fixed += "    def f(self): return f'{1:>2}'"
    assert loaded(fixed).source.digest == "218c1ef556a217a8"
    same = tricks("Take the most", "Win the most", "# All chance", "# Any chance", "HAND = 5", "HAND = (5)")
    assert loaded(same).source.digest == loaded().source.digest
    assert loaded(tricks("HAND = 5", "HAND = 6")).source.digest != loaded().source.digest


def test_chance_is_the_arithmetic_of_the_spec():
    draws = [int(sha256(f"key:{count}".encode()).hexdigest(), 16) for count in range(1, 5)]
    chance, items = Chance("key"), list("abc")
    for last, draw in zip((2, 1), draws, strict=False):
        items[last], items[draw % (last + 1)] = items[draw % (last + 1)], items[last]
    assert chance.shuffle("abc") == items
    assert chance.choice(range(1000)) == draws[2] % 1000
    assert chance.choice(range(1024), [1] * 1024) == draws[3] >> 246


def test_chance_is_even():
    chance = Chance("key")
    orders = Counter(tuple(chance.shuffle(range(3))) for _ in range(6000))
    assert orders.keys() == set(permutations(range(3))) and all(880 < n < 1120 for n in orders.values())
    chosen = Counter(chance.choice("abc", [0.25, 0, 0.75]) for _ in range(4000))
    assert chosen["b"] == 0 and 900 < chosen["a"] < 1100


LEGAL = [(0, "Fold"), (1, "Call"), (7, "Raise 10"), (8, "Raise 20")]


@pytest.mark.parametrize(
    ("typed", "number"),
    [("fold", 0), (" CALL. ", 1), ("7", 7), ("[8]", 8), ("[8] Raise 20", 8), ("raise  20!", 8)],
)
def test_a_typed_move_is_its_text_its_number_or_its_words(typed, number):
    assert parse_listed(typed, LEGAL)[0] == number


@pytest.mark.parametrize(
    ("typed", "said"),
    [
        ("raise", "could be 'Raise 10' or"),
        ("[0] Call", "not a legal"),
        ("", "not a legal"),
        ("fodl", "'fold'"),
    ],
)
def test_an_unclear_move_is_never_guessed(typed, said):
    with pytest.raises(UnclearMove, match=said):
        parse_listed(typed, LEGAL)


def test_moves_that_are_numbers_are_not_numbered():
    bids = [(0, "3"), (3, "7")]
    assert menu(bids) == ["3", "7"] and parse_listed("3", bids) == (0, "3")
