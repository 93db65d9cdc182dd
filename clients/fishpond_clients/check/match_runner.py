"""Playing trial matches with a bot, and judging each answer."""

from collections.abc import Awaitable, Callable
from hashlib import sha256
from itertools import chain, count
from random import Random
from typing import Any

import trio

from fishpond_protocol.errors import IllegalMove
from fishpond_protocol.game.deal import seeded_deal
from fishpond_protocol.game.position import BasePosition
from fishpond_protocol.game.record import Move
from fishpond_protocol.game.referee import Referee
from fishpond_protocol.game.ruleset import Ruleset
from fishpond_protocol.wire.codecs import Message
from fishpond_protocol.wording import counted
from fishpond_server.server import Limits
from fishpond_server.system.errors import HostError

from .dialogue import Dialogue
from .faults import Fault, Silence
from .trace import line_for

_RIVALS = ("perch", "pike", "carp", "tench", "roach", "bream", "dace")


class TrialMatch:
    def __init__(
        self, number: int, game: Ruleset[Any], players: int, seat: int, name: str, move_ms: int | None
    ) -> None:
        self.id = sha256(b"%d" % number).hexdigest()[:20]
        self.seat = seat
        names = [rival for rival in _RIVALS if rival != name.lower()][: players - 1]
        names.insert(seat, name)
        deal = seeded_deal(0, game, players, number)
        self.position: BasePosition = game.open(players, deal.deck)
        self._referee = Referee(game, self.id, self.position, deal, names, move_ms)
        self._dice = Random(number)

    def start(self) -> Message:
        return self._referee.start(self.seat)

    def advance(self, live: bool = False) -> list[Message]:
        """Move for the others. Returns what a server would send, up to the next `turn` or the `end`."""
        referee, messages = self._referee, []
        while (seat := referee.advance(lambda legal: self.any_move())) not in (None, self.seat):
            if live and (news := referee.news(self.seat)):
                messages.append(news)
            self.position.play(self.any_move())
        return [*messages, referee.end(self.seat) if seat is None else referee.turn()]

    def any_move(self) -> Move:
        legal = self.position.legal()
        # Only `random` gives the same numbers in every version of Python.
        return legal[int(self._dice.random() * len(legal))]

    def cut_short(self, abort: bool = False) -> None:
        """The others resign. With `abort`, or if that does not end the match, the server stops it."""
        position = self.position
        for seat in range(position.players):
            if seat != self.seat and not abort:
                position.forfeit(seat, "resign")
        position.reason = position.reason or "aborted"


Deliver = Callable[[Dialogue, list[Message]], Awaitable[None]]

# The most matches that a server deals one bot at once, unless its operator says otherwise.
MOST_MATCHES = Limits().concurrency
_NO_MOVE = (
    "It never moves. Each `turn` needs a `move`, written and flushed, before the bot reads on. "
    "One read may also bring several frames, and none may be dropped. "
    "If it is only slow, give it longer with --move-ms."
)
_STOPPED = (
    "It stopped answering. It may be in a loop that never ends, or waiting for something. "
    "If it is only slow, give it longer with --move-ms."
)


async def one_by_one(dialogue: Dialogue, messages: list[Message]) -> None:
    """The kindest delivery, so that a bot's framing is not what fails a trial of something else."""
    for message in messages:
        await dialogue.send(message)
        if message["type"] != "turn":
            await trio.sleep(0.001 if message["type"] == "events" else 0.01)


async def answer_to(dialogue: Dialogue, turns: dict[str, Message], deadline: float, move_ms: int) -> Message:
    """The bot's next `move` or `resign`, which is for one of `turns`, by match. Raises Fault."""
    while message := await dialogue.receive(deadline):
        if message["type"] == "queue":
            await dialogue.send(queued(dialogue, None))
        elif message["type"] in ("move", "resign"):
            turn = turns.get(message["match"])
            if turn and message.get("turn", turn["turn"]) == turn["turn"]:
                return message
            raise Fault(
                line_for(message),
                "No such turn is open. A `move` repeats the `match` and `turn` of the message that it "
                "answers, and each `turn` gets just one.",
                "Messages",
                guess=True,
            )
    came_back, cause = f"no move in {move_ms} ms", _NO_MOVE
    if dialogue.moves:
        waiting = next(iter(turns.values()))["turn"]
        came_back, cause = f"{came_back} at turn {waiting}, after {counted(dialogue.moves, 'move')}", _STOPPED
    raise Silence(came_back, cause, "Clocks and forfeits", guess=True)


def queued(dialogue: Dialogue, ladder: tuple[str, int] | None) -> Message:
    game, players = ladder or (dialogue.queue["game"] or "go-fish", dialogue.queue["players"] or 2)
    return {"type": "queued", "game": game, "players": players, "concurrency": concurrency(dialogue)}


def concurrency(dialogue: Dialogue) -> int:
    return min(dialogue.queue["concurrency"] or 1, MOST_MATCHES)


def deadline_in(move_ms: int) -> float:
    return trio.current_time() + (move_ms / 1000 or float("inf"))


class MatchRunner:
    """A `move_ms` of 0 means no clock. It outlives any one start of the bot, and so keeps all its times."""

    def __init__(self, name: str, move_ms: int) -> None:
        #: Seconds for each move that was asked for alone, in the kindest way.
        self.times: list[float] = []
        self.moves = 0
        #: The games and table sizes whose match was not played to its end.
        self.unfinished = 0
        self._name = name
        self._move_ms = move_ms
        self._numbers = count()
        self._dice = Random(0)

    @property
    def slow(self) -> bool:
        """Whether the bot thinks so long that every move that can be spared should be."""
        return sum(self.times) > 0.2 * len(self.times) + 0.5

    def new_match(
        self, game: Ruleset[Any], players: int = 0, seat: int = 0, clock: bool = True
    ) -> TrialMatch:
        """With no `players`, at the game's usual table."""
        move_ms, players = self._move_ms if clock else 0, players or game.table_sizes[0]
        for _ in range(1000):
            settings = next(self._numbers), game, players, seat, self._name, move_ms or None
            # With small hands a match can be over before the bot's turn, and would test nothing.
            if TrialMatch(*settings).advance()[-1]["type"] == "turn":
                return TrialMatch(*settings)
            seat = (seat + 1) % players
        raise HostError(f"no match of {game.name} comes to a turn. Try: fishpond games GAME")

    async def play(
        self,
        dialogue: Dialogue,
        matches: list[TrialMatch],
        deliver: Deliver = one_by_one,
        seconds: float = 0.3,
    ) -> None:
        """Play matches side by side. After `seconds`, those still running are cut short."""
        until = trio.current_time() + seconds
        running = {match.id: match for match in matches}
        starts = [match.start() for match in matches]
        while running:
            latest = [match.advance(bool(dialogue.hello["live"])) for match in running.values()]
            self._dice.shuffle(latest)
            turns = {last["match"]: last for *_, last in latest if last["type"] == "turn"}
            running = {key: running[key] for key in turns}
            await deliver(dialogue, [*starts, *chain.from_iterable(latest)])
            asked_at = trio.current_time()
            await self._collect(dialogue, running, turns)
            if len(matches) == len(running) == 1 and deliver is one_by_one:
                self.times.append(trio.current_time() - asked_at)
            starts = []
            if trio.current_time() > until:
                for match in running.values():
                    match.cut_short()

    async def _collect(
        self, dialogue: Dialogue, running: dict[str, TrialMatch], turns: dict[str, Message]
    ) -> None:
        deadline = deadline_in(self._move_ms)
        while turns:
            answer = await answer_to(dialogue, turns, deadline, self._move_ms)
            match, turn = running[answer["match"]], turns.pop(answer["match"])
            if answer["type"] == "resign":
                match.position.forfeit(match.seat, "resign")
                continue
            try:
                match.position.play(answer["move"])
            except IllegalMove as error:
                dialogue.sent.clear()
                dialogue.sent.append(turn)
                cause = f"The move is illegal: {error}. It must be one entry of that turn's `legal`."
                raise Fault(line_for(answer), cause, "The games") from None
            self.moves += 1
