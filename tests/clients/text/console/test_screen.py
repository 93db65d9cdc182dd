"""`fishpond play` on a pseudo-terminal."""

import re
import signal

import pytest

from tests.rig.command import fishpond
from tests.rig.terminal import Terminal

COLOUR = re.compile(rb"\x1b\[[0-9;]*\b[349][0-8][0-9;]*m")


@pytest.mark.parametrize(
    ("game", "players", "env"),
    [
        ("go-fish", 2, {}),
        ("go-fish-pairs", 3, {"NO_COLOR": "1", "LC_ALL": "C"}),
        ("go-fish-suits", 2, {}),
        ("jambo", 6, {}),
    ],
)
def test_each_game_to_its_end(tmp_path, game, players, env):
    with Terminal(
        "play", "--game", game, "--players", players, "--seed", 3, "--pace", 0, cwd=tmp_path, **env
    ) as ann:
        ann.expect(r"Your turn.*\n For example")
        first = ann.text
        assert "Easier: --against random. Harder: --against shark." in first
        assert len(re.findall(r"(?m)^ . \d \S+ +\d+ cards? ", first)) == players and re.search(
            r"pond: \d+", first
        )
        assert ("│░░░│" in first) == (game == "jambo")
        ann.play_out()
        ann.expect(r"1st [\s\S]*Scores: [\s\S]*The deal matched its commitment")
        ann.press("\x04")
        assert "fishpond replay" in ann.leaves(0)
        assert (
            bool(COLOUR.search(ann.raw)) == ("♥".encode() in ann.raw) == (not ann.raw.isascii()) == (not env)
        )


def test_editing_completion_pages_and_resizing(tmp_path):
    with Terminal("play", "--seed", 1, "--pace", 0, cwd=tmp_path) as ann:
        ann.expect(r"│A  │ │2  │ │3  │ │4  │ │J  │ │Q  │\n │  ♣│ │ ♣♥│")
        ann.type("7")
        ann.expect("You hold no 7s")
        ann.press("\x1b[A")
        ann.expect(r"> 7\Z")
        ann.press("\x15h\t")
        ann.expect("help +hint +history")
        ann.press("\x15rules\r")
        ann.expect("Collect books")
        ann.press("\rm\t")
        ann.expect(r"pond: 38[\s\S]*> memory\Z")
        ann.press("que\t")
        ann.expect(r"Enter: ask memory for queens\n > memory queens")
        ann.press("\x01ask \r")
        ann.expect("You ask memory for queens. Go fish! You draw 3♠")
        ann.resize(12, 50)
        ann.expect("Your hand: A♣, 2♣ 2♥, 3♣ 3♠")
        ann.type("quit")
        assert "You left the match." in ann.leaves(0)


@pytest.mark.parametrize("how", ["ctrl-c", signal.SIGTERM])
def test_an_interruption_restores_the_terminal_and_keeps_the_match(tmp_path, how):
    with Terminal("play", cwd=tmp_path) as ann:
        ann.expect("Your turn")
        ann.press("\x03") if how == "ctrl-c" else ann.process.send_signal(how)
        assert "Traceback" not in ann.leaves(130 if how == "ctrl-c" else 143)
    assert len(fishpond("export", cwd=tmp_path).stdout.splitlines()) == 1


def test_the_telling_is_paced_and_enter_skips_ahead(tmp_path):
    with Terminal("play", "--seed", 1, "--pace", 60, cwd=tmp_path) as ann:
        ann.expect("Your turn")
        ann.type("q")
        ann.expect(r"You draw 3♠[\s\S]*Enter skips ahead")
        assert "memory asks" not in ann.text
        ann.type("")
        ann.expect(r"memory asks you for[\s\S]*Your turn")


def test_the_telling_never_uses_the_players_clock(tmp_path):
    with Terminal("play", "--seed", 1, "--pace", 60, "--move-ms", 600_000, cwd=tmp_path) as ann:
        ann.expect(r"9:5\d left[\s\S]*Your turn")
        ann.type("q")
        assert ann.shows(r"memory asks you for[\s\S]*Your turn", 30)


def test_plain_lines_on_a_terminal(tmp_path):
    with Terminal("play", "--seed", 1, "--plain", cwd=tmp_path) as ann:
        ann.expect(r"Your turn.*\n>")
        ann.type("q")
        ann.expect(r"> q\nYou ask memory for queens[\s\S]*Your turn.*\n>")
        ann.press("\x04")
        ann.leaves(0)
        assert b"\x1b" not in ann.raw
