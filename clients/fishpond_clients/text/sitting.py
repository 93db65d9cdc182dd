"""An evening at a table: hear the server, tell the story, read what is typed, and round again."""

from collections.abc import Callable
from contextlib import suppress
from time import monotonic
from typing import TYPE_CHECKING

from fishpond_bots.link import Link
from fishpond_bots.turn import Seat, Turn
from fishpond_protocol.errors import UserError
from fishpond_protocol.events import Move
from fishpond_protocol.frames import Message
from fishpond_protocol.games import GAMES, Game

from . import asks, pages
from .console import Console, Line, Prompt
from .player import Player
from .story import Story

if TYPE_CHECKING:
    from .hosting import Host

COMMANDS = ("help", "hint", "rules", "history", "look", "faster", "slower", "resign", "quit")
_SYNONYMS = {"?": "help", "h": "help", "exit": "quit", "bye": "quit", "hand": "look", "log": "history"}
# Through a pipe, a command waits for its turn as a move does, unless nothing has come for this many seconds.
_QUIET = 2.0


def command_in(line: str) -> str | None:
    said = " ".join(asks.words_of(line)).removeprefix("/") or line.strip()
    return said if said in COMMANDS else _SYNONYMS.get(said)


def obey(command: str, console: Console, story: Story, game: Game) -> None:
    """The commands that a player and a spectator share. `quit` raises EOFError."""
    if command == "quit":
        raise EOFError
    if command == "rules":
        console.page(pages.rules(game))
    elif command == "history":
        console.page(story.told or ["Nothing has happened yet."], from_end=True)
    elif command == "look":
        console.look()
    elif command in ("faster", "slower") and console.full:
        story.pace = story.pace / 1.5 if command == "faster" else min(10.0, max(0.2, story.pace * 1.5))
        console.reply(f"A move now takes {story.pace:.2g} seconds to tell.")
    else:
        console.reply(f"There is no use for {command} here.")


class Sitting:
    def __init__(
        self,
        link: Link,
        console: Console,
        story: Story,
        player: Player,
        notices: list[str],
        host: "Host | None",
    ) -> None:
        """`notices` is where the link tells of a lost connection."""
        self._notices = notices
        self._link = link
        self._console = console
        self._story = story
        self._player = player
        self._host = host
        self._heard_at = monotonic()

    def run(self, farewell: Callable[[str], str]) -> None:
        """Until the player leaves. `farewell` is what to add about a match that is left unfinished."""
        player = self._player
        try:
            while True:
                self._step()
        except (EOFError, KeyboardInterrupt) as leaving:
            if player.match:
                with suppress(UserError):
                    player.leave()
                lines = ["You left the match.", farewell(player.match)]
                for text in lines:
                    self._console.say(Line(text))
                self._console.keep(lines)
            elif self._console.full:
                self._story.catch_up()
            if isinstance(leaving, KeyboardInterrupt):
                raise

    def _step(self) -> None:
        console, story, player = self._console, self._story, self._player
        self._notices += self._host.notices() if self._host else ()
        while self._notices:
            story.catch_up()
            console.warn(self._notices.pop(0))
        if player.turn and player.turn.get("time_ms") is not None:
            # The clock is running, and the telling must not use any of it.
            story.catch_up()
        wait = story.advance()
        console.prompt(self._prompt())
        line = console.read(self._wanted)
        if line is not None:
            self._answer(line)
        for message in self._link.receive(min(wait or 1, 0.25) if line is None else 0, console.descriptors()):
            self._heard_at = monotonic()
            player.hear(message)

    def _wanted(self, line: str | None) -> bool:
        story, player = self._story, self._player
        if player.turn or player.done:
            return True
        if monotonic() < self._heard_at + _QUIET:
            return False
        # In a match, a script's moves and its end belong to a later turn.
        command = line and command_in(line)
        if player.match:
            return command in ("quit", "help", "rules", "history", "look")
        return story.needs_people and (line is None or command in ("quit", "help", "rules"))

    def _prompt(self) -> Prompt:
        story, player, board = self._story, self._player, self._story.board
        commands = "help, rules, history, quit"
        if not story.caught_up:
            return Prompt(
                "", tip="Enter skips ahead. Type faster or slower to change the pace.", words=COMMANDS
            )
        if player.done:
            return Prompt("Another match? (yes or no)", True, "history shows this one again.", ("yes", "no"))
        if board is None or board.mover is None or not player.match:
            return Prompt("Waiting for the table to fill.", tip=commands, words=COMMANDS)
        if player.turn is None:
            mover = "the server" if board.mover == board.you else board.names[board.mover]
            return Prompt(f"Waiting for {mover}.", tip=commands, words=COMMANDS, deadline=story.deadline)
        legal, symbols = player.turn["legal"], self._console.symbols

        def preview(line: str) -> str:
            try:
                return (
                    "" if command_in(line) else asks.spoken(asks.read_ask(line, board, legal), board, symbols)
                )
            except asks.Unclear:
                return ""

        targets = {target for target, _ in legal}
        whom = board.names[min(targets)] if len(targets) == 1 else "someone"
        if board.game.blind:
            text = f'Your turn. Ask {whom}, "Do I have any...?" about a rank that they hold.'
        else:
            text = f"Your turn. Ask {whom} for a {'card of a ' * board.game.by_card}rank that you hold."
        tip = f"For example: {asks.example(board, legal)}    Or: hint, {commands}"
        return Prompt(text, True, tip, (*asks.completions(board, legal), *COMMANDS), preview, story.deadline)

    def _answer(self, line: str) -> None:
        console, story, player = self._console, self._story, self._player
        command, behind = command_in(line), not story.caught_up
        if command not in ("faster", "slower", "help", "rules"):
            story.catch_up()
        if command:
            self._obey(command)
        elif not line.strip():
            pass
        elif player.done:
            # What was typed before the result was told is no answer to a question that was not yet asked.
            if not behind:
                self._again(" ".join(asks.words_of(line)))
        elif player.turn and story.board:
            try:
                player.move(asks.read_ask(line, story.board, player.turn["legal"], console.symbols, COMMANDS))
            except asks.Unclear as unclear:
                console.prompt(self._prompt())
                console.reply(str(unclear))
        else:
            console.reply("It is not your turn yet.")

    def _again(self, answer: str) -> None:
        if answer in ("n", "no", "nope", "q"):
            raise EOFError
        if answer not in ("y", "yes", "yeah", "ok", "sure", "again"):
            self._console.reply("This match is over. Type yes for another, or no to leave.")
            return
        if self._host:
            self._console.prompt(Prompt("Getting the table ready."))
            self._host.gather()
        self._console.say(Line(""))
        self._player.join()

    def _obey(self, command: str) -> None:
        console, story, player = self._console, self._story, self._player
        game = GAMES.get((story.table or story.start).get("game", ""), GAMES["go-fish"])
        console.prompt(self._prompt())
        if command == "help":
            console.page(pages.playing_help(game, console.full))
        elif command == "hint":
            console.reply(self._hint(player.turn) if player.turn else "A hint needs it to be your turn.")
        elif command == "resign" and player.match:
            player.resign()
        else:
            obey(command, console, story, game)

    def _hint(self, turn: Message) -> str:
        from fishpond_bots.house.shark import advise

        story, board = self._story, self._story.board
        assert board
        reasons = []

        def ask_shark(view: Turn) -> Move:
            move, reason = advise(view)
            reasons.append(reason)
            return move

        move = Seat(ask_shark, story.start | {"names": board.names}).choose(turn | {"events": story.history})
        ask = asks.spoken(move, board, self._console.symbols)
        return f"Hint: {ask}{'' if board.game.blind else '.'} {reasons[0]}"
