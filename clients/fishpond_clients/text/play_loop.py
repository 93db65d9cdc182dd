"""The loop of `fishpond play`: hear the server, narrate, and read what is typed."""

from collections.abc import Callable
from contextlib import suppress
from time import monotonic
from typing import Protocol

from fishpond_bots.kit.client import Client
from fishpond_protocol.errors import UserError
from fishpond_protocol.game.record import Move
from fishpond_protocol.game.typed_moves import UnclearMove, parse_listed, words_of
from fishpond_protocol.games.built_in import is_built_in
from fishpond_protocol.games.go_fish import move_parser
from fishpond_protocol.games.go_fish.narration import spoken
from fishpond_protocol.games.go_fish.variants import read_game
from fishpond_protocol.wire.codecs import Message

from . import help
from .console.interface import Console, Line, Prompt
from .leaderboard import Leaderboard
from .narration import Narration
from .player import Player
from .typed_commands import COMMANDS, command_in, run_shared_command

# Through a pipe, a command waits for its turn as a move does, unless nothing has come for this many seconds.
_QUIET = 2.0


class OwnOpponents(Protocol):
    """The bots that this program runs for the player."""

    def start_opponents(self) -> None: ...

    def await_exit(self, name: str) -> None: ...


class PlayLoop:
    def __init__(
        self,
        client: Client,
        console: Console,
        narration: Narration,
        player: Player,
        notices: list[str],
        opponents: OwnOpponents | None,
    ) -> None:
        """`notices` gains any trouble to tell of."""
        self._notices = notices
        self._client = client
        self._console = console
        self._narration = narration
        self._player = player
        self._opponents = opponents
        self._leaderboard = Leaderboard(client)
        self._heard_at = monotonic()

    def run(self, replay_hint: Callable[[str], str]) -> None:
        """Until the player leaves. `replay_hint` is what to add about a match that is left unfinished."""
        player = self._player
        try:
            while True:
                self._step()
        except (EOFError, KeyboardInterrupt) as leaving:
            if player.match:
                with suppress(UserError):
                    player.leave()
                lines = ["You left the match.", replay_hint(player.match)]
                for text in lines:
                    self._console.say(Line(text))
                self._console.keep(lines)
            elif self._console.full:
                self._narration.catch_up()
            if isinstance(leaving, KeyboardInterrupt):
                raise

    def _step(self) -> None:
        console, narration, player = self._console, self._narration, self._player
        self._tell_notices()
        if player.turn and player.turn.get("time_ms") is not None:
            # The clock is running, and the telling must not use any of it.
            narration.catch_up()
        wait = narration.advance()
        console.prompt(self._prompt())
        line = console.read(self._wanted)
        if line is not None:
            self._answer(line)
        for message in self._client.receive(
            min(wait or 1, 0.25) if line is None else 0, console.descriptors()
        ):
            self._heard_at = monotonic()
            if lines := self._leaderboard.answer_in(message):
                console.page(lines)
                continue
            if message.get("type") == "end":
                self._explain_crashes(message)
            player.receive(message)

    def _tell_notices(self) -> None:
        while self._notices:
            self._narration.catch_up()
            self._console.warn(self._notices.pop(0))

    def _explain_crashes(self, end: Message) -> None:
        """A bot that fails gives up its match first, and only then prints why and exits."""
        for forfeit in end["forfeits"]:
            if self._opponents and forfeit["why"] == "disconnect":
                self._opponents.await_exit(self._narration.start["names"][forfeit["seat"]])
        self._tell_notices()

    def _wanted(self, line: str | None) -> bool:
        narration, player = self._narration, self._player
        if self._leaderboard.awaited:
            return False
        if player.turn or player.done:
            return True
        if monotonic() < self._heard_at + _QUIET:
            return False
        # In a match, a script's moves and its end belong to a later turn.
        command = line and command_in(line)
        if player.match:
            return command in ("quit", "help", "rules", "history", "look", "standings")
        return narration.needs_people and (line is None or command in ("quit", "help", "rules", "standings"))

    def _prompt(self) -> Prompt:
        narration, player, board = self._narration, self._player, self._narration.board
        commands = "help, rules, history, quit"
        if not narration.caught_up:
            return Prompt(
                "", tip="Enter skips ahead. Type faster or slower to change the pace.", words=COMMANDS
            )
        if player.done:
            return Prompt("Another match? (yes or no)", True, "history shows this one again.", ("yes", "no"))
        if player.match and narration.in_text:
            return self._prompt_in_text(commands)
        if board is None or board.mover is None or not player.match:
            return Prompt("Waiting for the table to fill.", tip=commands, words=COMMANDS)
        if player.turn is None:
            mover = "the server" if board.mover == board.you else board.names[board.mover]
            return Prompt(f"Waiting for {mover}.", tip=commands, words=COMMANDS, deadline=narration.deadline)
        legal, symbols = player.turn["legal"], self._console.symbols

        preview = _previewing(lambda line: spoken(move_parser.parse_move(line, board, legal), board, symbols))
        targets = {target for target, _ in legal}
        whom = board.names[min(targets)] if len(targets) == 1 else "someone"
        if board.game.blind:
            text = f'Your turn. Ask {whom}, "Do I have any...?" about a rank that they hold.'
        else:
            text = f"Your turn. Ask {whom} for a {'card of a ' * board.game.by_card}rank that you hold."
        tip = f"For example: {move_parser.example(board, legal)}    Or: hint, {commands}"
        return Prompt(
            text, True, tip, (*move_parser.completions(board, legal), *COMMANDS), preview, narration.deadline
        )

    def _prompt_in_text(self, commands: str) -> Prompt:
        if not (turn := self._player.turn):
            return Prompt("Waiting for the others.", tip=commands, words=COMMANDS)
        words = (*(word for _, text in turn["legal"] for word in text.split()), *COMMANDS)
        preview = _previewing(lambda line: parse_listed(line, turn["legal"])[1])
        tip = f"Type one of your moves. Or: look, {commands}"
        return Prompt("Your turn.", True, tip, tuple(dict.fromkeys(words)), preview, self._narration.deadline)

    def _parse(self, line: str, turn: Message) -> Move:
        if board := self._narration.board:
            return move_parser.parse_move(line, board, turn["legal"], self._console.symbols, COMMANDS)
        return parse_listed(line, turn["legal"], COMMANDS)

    def _answer(self, line: str) -> None:
        console, narration, player = self._console, self._narration, self._player
        command, behind = command_in(line), not narration.caught_up
        # A game may have a move that is spelt as a command is. A slash before it is still the command.
        if (
            player.turn
            and narration.in_text
            and any(words_of(m[1]) == words_of(line) for m in player.turn["legal"])
        ):
            command = None
        if command not in ("faster", "slower", "help", "rules", "standings"):
            narration.catch_up()
        if command:
            self._run_command(command)
        elif not line.strip():
            pass
        elif player.done:
            # What was typed before the result was told is no answer to a question that was not yet asked.
            if not behind:
                self._again(" ".join(words_of(line)))
        elif player.turn:
            try:
                player.move(move := self._parse(line, player.turn))
                if narration.in_text:
                    narration.remark(f"Your move: {move[1]}")
            except UnclearMove as unclear:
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
        if self._opponents:
            self._console.prompt(Prompt("Getting the table ready."))
            self._opponents.start_opponents()
        self._console.say(Line(""))
        self._player.join()

    def _run_command(self, command: str) -> None:
        console, narration, player = self._console, self._narration, self._player
        game = read_game(narration.game) if is_built_in(narration.game) else None
        console.prompt(self._prompt())
        if command == "help":
            console.page(help.playing_help(game, console.full))
        elif command == "hint" and game:
            console.reply(self._hint(player.turn) if player.turn else "A hint needs it to be your turn.")
        elif command == "standings":
            self._leaderboard.ask(narration.table or narration.start)
        elif command == "resign" and player.match:
            player.resign()
        else:
            run_shared_command(command, console, narration)

    def _hint(self, turn: Message) -> str:
        from fishpond_bots.go_fish.hint import hint

        narration = self._narration
        assert narration.board
        return hint(narration.board, narration.history, turn["legal"], self._console.symbols)[1]


def _previewing(spell: Callable[[str], str]) -> Callable[[str], str]:
    def preview(line: str) -> str:
        try:
            return "" if command_in(line) else spell(line)
        except UnclearMove:
            return ""

    return preview
