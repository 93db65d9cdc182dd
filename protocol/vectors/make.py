"""Writes the test vectors that lie beside this script: `python protocol/vectors/make.py`."""

import json
from collections.abc import Iterator
from pathlib import Path

import msgpack

from fishpond_clients.check.match_runner import TrialMatch
from fishpond_protocol.errors import PeerError
from fishpond_protocol.games.go_fish.ruleset import go_fish
from fishpond_protocol.games.go_fish.variants import GAMES
from fishpond_protocol.wire.codecs import Message, encode

Line = dict[str, object]


def vectors() -> dict[str, str]:
    """The text of each file, by its path."""
    files = {"frames.jsonl": _frames(), "bad-frames.jsonl": _bad_frames()}
    for number, game in enumerate(GAMES):
        files[f"matches/{game}-2.jsonl"] = _match(
            TrialMatch(number, go_fish(game), 2, number % 2, "minnow", 5000)
        )
    files["matches/go-fish-6.jsonl"] = _match(TrialMatch(4, go_fish("go-fish"), 6, 3, "minnow", None))
    files["matches/jambo-4.jsonl"] = _match(TrialMatch(5, go_fish("jambo"), 4, 0, "minnow", 5000))
    files["matches/forfeit-2.jsonl"] = _match(
        TrialMatch(6, go_fish("go-fish"), 2, 0, "minnow", 5000), cut_at=4
    )
    return {path: "".join(f"{json.dumps(line)}\n" for line in lines) for path, lines in files.items()}


def _line(sender: str, message: Message, meaning: str = "", frame: bytes = b"") -> Line:
    line: Line = {"from": sender, "meaning": meaning} if meaning else {"from": sender}
    return {**line, "message": message, "hex": (frame or encode(message)).hex()}


def _framed(body: bytes) -> bytes:
    return len(body).to_bytes(4) + body


def _match(match: TrialMatch, cut_at: float = float("inf")) -> Iterator[Line]:
    yield _line("server", match.start())
    while (message := match.advance()[-1])["type"] == "turn":
        yield _line("server", message)
        move = match.any_move()
        yield _line("client", {"type": "move", "match": match.id, "turn": message["turn"], "move": move})
        match.position.play(move)
        if len(match.position.moves) >= cut_at:
            match.cut_short()
    yield _line("server", message)


def _frames() -> Iterator[Line]:
    match = TrialMatch(7, go_fish("go-fish"), 2, 0, "minnow", 5000)
    hello = {"type": "hello", "protocol": 1, "name": "minnow"}
    welcome = {**hello, "type": "welcome", "session": "5e55" * 8, "games": list(GAMES), "supervised": False}
    yield _line("client", hello, "The least that a first message can hold.")
    yield _line(
        "client", {**hello, "token": "0123456789abcdef", "version": "2"}, "With a token and a version."
    )
    yield _line("server", welcome, "The answer to hello.")
    yield _line("client", {"type": "queue"}, "Play on the server's own ladder, one match at a time.")
    yield _line("client", {"type": "queue", "game": "jambo", "concurrency": 8}, "Jambo, eight at a time.")
    yield _line("server", {"type": "queued", "game": "jambo", "players": 2, "concurrency": 8}, "Its answer.")
    yield _line("client", {"type": "join", "table": "friday"}, "Sit at a named table.")
    yield _line("server", match.start(), "A match begins.")
    turn = match.advance()[-1]
    yield _line("server", turn, "The first turn. The other hand is nil.")
    move = {"type": "move", "match": match.id, "turn": 0, "move": turn["legal"][0]}
    yield _line("client", move, "Its first legal move.")
    zero = b"\xa4turn\x00"
    for spelling, meaning in (
        (b"\xd3" + bytes(8), "The same, with the turn as a 64-bit integer."),
        (b"\xcb" + bytes(8), "The same, with the turn as a whole float, which a server takes too."),
    ):
        yield _line("client", move, meaning, _framed(msgpack.packb(move).replace(zero, zero[:-1] + spelling)))
    stale = PeerError("stale_move", "That turn is not open.", match=match.id)
    yield _line("server", stale.message(), "An error after which play goes on.")
    yield _line(
        "server", PeerError("bad_token", "Wrong token.").message(), "One after which the server closes."
    )
    match.cut_short()
    yield _line("server", match.advance()[-1], "The other seat has resigned.")
    yield _line("server", {"type": "done", "table": None}, "The matches that queue asked for are over.")
    yield _line("client", {"type": "ping"}, "Is the connection alive?")
    yield _line("server", {"type": "pong"}, "It is.")
    yield _line(
        "server", {"type": "weather", "sky": "grêle"}, "A type that a client doesn't know, and skips."
    )


def _bad_frames() -> Iterator[Line]:
    hello = {"type": "hello", "protocol": 1, "name": "minnow"}
    body: bytes = msgpack.packb(hello)
    for meaning, data, code in (
        ("No length before the map.", body, "bad_frame"),
        ("A little-endian length.", len(body).to_bytes(4, "little") + body, "bad_frame"),
        ("JSON, not msgpack.", _framed(json.dumps(hello).encode()), "bad_frame"),
        ("An array, not a map.", _framed(msgpack.packb(list(hello.values()))), "bad_frame"),
        ("More bytes after the map.", _framed(body + bytes(8)), "bad_frame"),
        ("A key that is bin, not str.", _framed(body.replace(b"\xa4name", b"\xc4\x04name")), "bad_frame"),
        ("A value that is bin, not str.", encode({**hello, "name": b"minnow"}), "bad_message"),
        ("A boolean where an integer is due.", encode({**hello, "protocol": True}), "bad_message"),
        ("A protocol that the server lacks.", encode({**hello, "protocol": 2}), "bad_protocol"),
        ("A name with a space.", encode({**hello, "name": "little fish"}), "bad_name"),
    ):
        yield {"from": "client", "meaning": meaning, "code": code, "hex": data.hex()}


if __name__ == "__main__":
    for name, text in vectors().items():
        path = Path(__file__).parent / name
        path.parent.mkdir(exist_ok=True)
        path.write_text(text)
