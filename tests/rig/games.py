"""Games of an author's own: the starter, changed in one way or another."""

from pathlib import Path

from fishpond_bots.kit.game_code import from_file
from fishpond_bots.starters import starter_files

TRICKS = starter_files("game")["game.py"].decode()
PLAYS = "        self.hands[self.seat].remove(card)\n"

WIDE = '''
from fishpond_protocol import Game, State

class Wide(Game):
    """Pick a number. Voilà: ♥."""
    name = "a-game-with-the-longest-name-there-is-40"
    def start(self, players, chance):
        return Match()

class Text(str):
    def __str__(self):
        return self

class Match(State):
    seat, picked = 0, ()
    def legal(self):
        return {2**31 - 1 - n: Text(f"pick {n} " + "é" * 150) for n in range(700)}
    def play(self, move):
        self.picked += (move,)
        self.tell("picked ♥", to=self.seat, type=[1], seat="mine", cards={"deep": [None, -5, True]})
        self.seat = None if self.picked[3:] else 1 - self.seat
    def scores(self):
        return [-self.picked[0], -self.picked[1]]
    def text(self, viewer):
        return "a line\\n" * 20_000
    def view(self, viewer):
        return {"hands": 3, "pond": "deep", "legal": None, "all": [-1, False, {"x": []}, {}]}
'''


def tricks(*changes):
    """Each two of `changes` are a part of the starter and what stands in its place."""
    source = TRICKS
    for old, new in zip(changes[::2], changes[1::2], strict=True):
        assert old in source, old
        source = source.replace(old, new)
    return source


def crashing(when="card[0] == 'A'"):
    return tricks(PLAYS, f"{PLAYS}        if {when}:\n            raise KeyError('secret ' + card)\n")


def line_of(source, text):
    return next(number for number, line in enumerate(source.splitlines(), 1) if text in line)


def loaded(source=TRICKS):
    return from_file("game.py", source)


def written(folder, source=TRICKS, name="game.py"):
    Path(folder, name).write_text(source, "utf-8")
    return Path(folder, name)
