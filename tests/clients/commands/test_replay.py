import os
import re

import pytest

from fishpond_bots.go_fish.house.greedy import choose as greedy
from fishpond_bots.kit.turn import Seat
from fishpond_clients.reports.replay import replay_lines
from fishpond_protocol.games.go_fish.narration import card_text
from fishpond_protocol.games.go_fish.replay import messages_for, replay
from fishpond_protocol.games.go_fish.variants import GAMES
from fishpond_protocol.games.go_fish.view import events_for
from fishpond_server.store import open_store
from tests.rig.command import fishpond
from tests.rig.raw_bots import LEAST, flawed
from tests.rig.records import played

WHOLE = played(1)
TIMED_OUT = played(2, forfeit=(0, "timeout", 0))


@pytest.fixture
def tell(tmp_path):
    with open_store(str(tmp_path / "fishpond.db"), create=True) as store:
        store.add([WHOLE, TIMED_OUT])
    return lambda record, *args, **options: fishpond(
        "replay", record.match[:6], *args, cwd=tmp_path, **options
    )


def cards_in(text):
    return set(re.findall(r"(?:10|[2-9AJQK])[♣♦♥♠]", text))


def test_an_open_replay_has_every_move_and_card(tell):
    said = tell(WHOLE, env=os.environ | {"PYTHONIOENCODING": "utf-8"}).stdout
    assert re.findall(r"(?m)^ *(\d+)  (?:ann|bob) asks", said) == [
        str(n + 1) for n in range(len(WHOLE.moves))
    ]
    assert len(cards_in(said)) == 52
    assert said.endswith(f"Scores: ann {WHOLE.scores[0]}, bob {WHOLE.scores[1]}\n")


def test_a_terminal_without_suit_symbols_gets_letters(tell):
    said = tell(WHOLE, "--seat", "BOB", env=os.environ | {"PYTHONIOENCODING": "ascii"}).stdout
    assert re.search(r"You are dealt 7 cards: (\w+[CDHS] ?){7}\.", said)
    assert "\\" not in said


@pytest.mark.parametrize("game", GAMES)
def test_one_seat_s_replay_shows_just_the_cards_that_it_saw(game):
    record = played(4, game=game, forfeit=(1, "resign", 9))
    for seat in (0, 1):
        events = events_for(replay(record), seat)
        fields = [event.get(key) or () for event in events for key in ("card", "what", "cards")]
        seen = {card for field in fields for card in ([field] if isinstance(field, str) else field)}
        assert cards_in("\n".join(replay_lines(record, seat))) == {
            card_text(card) for card in seen if len(card) == 2
        }


def test_a_bot_s_changed_choices_are_marked_where_they_happen(tell):
    start, *turns, _ = messages_for(WHOLE, 1)
    seat = Seat(greedy, start)
    changed = [turn["turn"] + 1 for turn in turns if seat.choose(turn) != WHOLE.moves[turn["turn"]]]
    said = tell(WHOLE, "--seat", 1, "--bot", "greedy").stdout
    marked = re.findall(r"Move (\d+): greedy now asks ann for .*\n *\1  You ask", said)
    assert 0 < len(changed) < len(turns)
    assert list(map(int, marked)) == changed
    assert f"differently at {len(changed)} of {len(turns)} moves" in said


def test_a_crash_is_shown_at_its_turn(tell, tmp_path):
    turn = list(messages_for(WHOLE, 0))[5]["turn"]
    (tmp_path / "ann.py").write_text(
        f"def choose(turn):\n    return turn.legal[0 // (turn.number - {turn})]\n"
    )
    said = tell(WHOLE, "--bot", "ann.py", status=1).stdout
    assert f"failed at move {turn + 1} (its `turn` {turn}):" in said
    assert "ZeroDivisionError" in said


def test_illegal_moves_and_silence_are_failures(tell):
    assert "which is illegal" in tell(WHOLE, "--seat", 0, "--bot", flawed("illegal"), status=1).stdout
    silent = tell(WHOLE, "--seat", 0, "--bot", flawed("never-moves"), "--move-ms", 50, status=1)
    assert "no move in 50 ms" in silent.stdout


def test_a_stored_ask_is_credited_to_the_bot_that_made_it(tell):
    said = tell(WHOLE, "--seat", "bob", "--bot", LEAST).stdout
    assert set(re.findall(r"(\w+) now asks .* Then, (\w+) asked", said)) == {("least", "bob")}


def test_the_turn_that_was_forfeited_is_asked_again(tell):
    said = tell(TIMED_OUT, "--seat", 0, "--bot", LEAST).stdout
    assert re.search(r"Move 1: least now asks .* Then, ann made no move\.\n +You forfeit: out of time", said)


@pytest.mark.parametrize(
    ("args", "words"),
    [
        (("--seat", 2), "The seats are 0 (ann), 1 (bob)."),
        (("--bot", "random"), "needs --seat"),
        (("--trace",), "for use with --bot"),
    ],
)
def test_mistakes(tell, args, words):
    assert words in tell(WHOLE, *args, status=2).stderr
