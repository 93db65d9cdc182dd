"""`fishpond watch`: what a server has going on, and following some of it."""

import os
from math import inf
from time import monotonic

from fishpond_bots.kit.address import Address
from fishpond_bots.kit.client import Client
from fishpond_protocol.wire.client import Refused
from fishpond_protocol.wire.codecs import Message

from . import help
from .console import open_console
from .console.interface import Console, Line, Prompt
from .leaderboard import Leaderboard, print_best
from .listing import pick, print_listing, subject_for
from .login import connect
from .narration import Narration
from .spectator import Spectator, ask_for_listing
from .typed_commands import command_in, run_shared_command

_WORDS = ("faster", "slower", "rules", "history", "standings", "help", "quit")
# A match that hardly moves in this many seconds is joined where it is. Others are told from the deal.
_GLANCE = 0.5
# Paces for which a result stays on the screen before the next match.
_LINGER = 5
# Rows of the leaderboard above the list of what is going on.
_BEST = 10


def watch(
    address: Address,
    what: str | None,
    *,
    name: str | None,
    matches: int | None,
    pace: float,
    plain_lines: bool,
    patience: float,
) -> None:
    notices: list[str] = []
    with _connect(address, name, patience, notices) as client:
        if what is None:
            print_best(client, _BEST)
        listing = ask_for_listing(client)
        subject = (
            pick(listing, print_listing(listing, address)) if what is None else subject_for(what, listing)
        )
        if subject is None:
            return
        with open_console(plain_lines) as console:
            narration = Narration(console, pace, lambda match: f"The server keeps this match as {match}.")
            if "name" in subject and not console.full:
                console.warn(f"Following {subject['name']}. Ctrl-C stops.")
            try:
                _WatchLoop(client, console, narration, subject, notices).run(
                    1 if "match" in subject else matches or inf
                )
            except EOFError:
                return


def _connect(address: Address, name: str | None, patience: float, notices: list[str]) -> Client:
    """A spectator claims no name, unless the server admits only those that it knows."""
    if name is None:
        try:
            return Client(
                address, f"watcher-{os.urandom(4).hex()}", patience=patience, notify=notices.append
            ).start()
        except Refused as refusal:
            if refusal.code != "bad_token":
                raise
    return connect(address, name, patience, notices.append)


class _WatchLoop:
    def __init__(
        self, client: Client, console: Console, narration: Narration, subject: Message, notices: list[str]
    ) -> None:
        self._client = client
        self._console = console
        self._narration = narration
        self._name: str | None = subject.get("name")
        self._spectator = Spectator(client, narration, subject)
        self._leaderboard = Leaderboard(client)
        self._notices = notices

    def run(self, matches: float) -> None:
        """Raises EOFError if the user leaves first."""
        narration, spectator = self._narration, self._spectator
        while matches:
            before = narration.start
            spectator.watch()
            while narration.start is before and not spectator.done:
                self._step(f"Waiting for the next match of {self._name}." if self._name else "")
            until, known = monotonic() + _GLANCE * bool(narration.pace), len(narration.history)
            while not spectator.done and monotonic() < until:
                self._hear(self._client.receive(until - monotonic()))
            if not spectator.done and len(narration.history) < known + 4:
                narration.catch_up()
            while not (spectator.done and narration.caught_up):
                self._step("")
            if spectator.refusal is None:
                matches -= 1
                self._pause(_LINGER * narration.pace if matches else 0, "The next match follows.")
                self._console.say(Line(""))
            elif self._name and narration.start:
                self._pause(1, f"Waiting for {self._name} to connect again.")
            else:
                raise Refused(spectator.refusal)
        if self._console.full:
            self._pause(inf, "The match is over. Enter leaves.")

    def _pause(self, seconds: float, text: str) -> None:
        until = monotonic() + seconds
        while monotonic() < until and not self._step(text):
            pass

    def _hear(self, messages: list[Message]) -> None:
        for message in messages:
            if lines := self._leaderboard.answer_in(message):
                self._console.page(lines)
            else:
                self._spectator.listen([message])

    def _step(self, text: str) -> bool:
        """Whether Enter was pressed with all told."""
        console, narration = self._console, self._narration
        while self._notices:
            console.warn(self._notices.pop(0))
        wait = narration.advance()
        tip = "Enter skips ahead. Or: faster, slower, rules, history, standings, quit"
        console.prompt(Prompt(text, tip=tip, words=_WORDS, deadline=None if wait else narration.deadline))
        # Through a pipe nothing is read, so that an empty input does not end the watch.
        line = console.read(lambda line: True) if console.full else None
        if line is None:
            idle = 0 if self._spectator.done and not (wait or text) else min(wait or 1, 0.25)
            self._hear(self._client.receive(idle, console.descriptors() if console.full else ()))
        elif not line.strip():
            narration.catch_up()
            return not wait
        elif (command := "quit" if line.strip().lower() == "q" else command_in(line) or "help") == "help":
            console.page(help.watching_help())
        elif command == "standings":
            self._leaderboard.ask(narration.start)
        else:
            run_shared_command(command, console, narration)
        return False
