"""`fishpond watch`: what a server has going on, and following some of it."""

import os
from math import inf
from time import monotonic

from fishpond_bots.address import Address
from fishpond_bots.link import Link, Refused
from fishpond_protocol.errors import UserError, plain
from fishpond_protocol.frames import Message
from fishpond_protocol.games import GAMES

from . import pages
from .arrival import connect
from .console import Console, Line, Prompt, open_console
from .listing import pick, print_listing, subject_for
from .sitting import command_in, obey
from .spectator import Spectator, ask_for_listing
from .story import Story

_WORDS = ("faster", "slower", "rules", "history", "help", "quit")
# A match that hardly moves in this many seconds is joined where it is. Others are told from the deal.
_GLANCE = 0.5
# Paces for which a result stays on the screen before the next match.
_LINGER = 5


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
    with _enter(address, name, patience, notices) as link:
        listing = ask_for_listing(link)
        subject = (
            pick(listing, print_listing(listing, address)) if what is None else subject_for(what, listing)
        )
        if subject is None:
            return
        with open_console(plain_lines) as console:
            story = Story(console, pace, lambda match: f"The server keeps this match as {match}.")
            if "name" in subject and not console.full:
                console.warn(f"Following {subject['name']}. Ctrl-C stops.")
            try:
                _Gallery(link, console, story, subject, notices).run(
                    1 if "match" in subject else matches or inf
                )
            except EOFError:
                return


def _enter(address: Address, name: str | None, patience: float, notices: list[str]) -> Link:
    """A spectator claims no name, unless the server admits only those that it knows."""
    if name is None:
        try:
            return Link(address, f"watcher-{os.urandom(4).hex()}", patience=patience, notify=notices.append)
        except Refused as refusal:
            if refusal.code != "bad_token":
                raise
    return connect(address, name, patience, notices.append)


class _Gallery:
    def __init__(
        self, link: Link, console: Console, story: Story, subject: Message, notices: list[str]
    ) -> None:
        self._link = link
        self._console = console
        self._story = story
        self._name: str | None = subject.get("name")
        self._spectator = Spectator(link, story, subject)
        self._notices = notices

    def run(self, matches: float) -> None:
        """Raises EOFError if the user leaves first."""
        story, spectator = self._story, self._spectator
        while matches:
            before = story.start
            spectator.watch()
            while story.start is before and not spectator.done:
                self._step(f"Waiting for the next match of {self._name}." if self._name else "")
            until, known = monotonic() + _GLANCE * bool(story.pace), len(story.history)
            while not spectator.done and monotonic() < until:
                spectator.listen(self._link.receive(until - monotonic()))
            if not spectator.done and len(story.history) < known + 4:
                story.catch_up()
            while not (spectator.done and story.caught_up):
                self._step("")
            if spectator.refusal is None:
                matches -= 1
                self._pause(_LINGER * story.pace if matches else 0, "The next match follows.")
                self._console.say(Line(""))
            elif self._name and story.start:
                self._pause(1, f"Waiting for {self._name} to connect again.")
            else:
                raise UserError(f"the server says: {plain(str(spectator.refusal.get('message')))}")
        if self._console.full:
            self._pause(inf, "The match is over. Enter leaves.")

    def _pause(self, seconds: float, text: str) -> None:
        until = monotonic() + seconds
        while monotonic() < until and not self._step(text):
            pass

    def _step(self, text: str) -> bool:
        """Whether Enter was pressed with all told."""
        console, story = self._console, self._story
        while self._notices:
            console.warn(self._notices.pop(0))
        wait = story.advance()
        tip = "Enter skips ahead. Or: faster, slower, rules, history, quit"
        console.prompt(Prompt(text, tip=tip, words=_WORDS, deadline=None if wait else story.deadline))
        # Through a pipe nothing is read, so that an empty input does not end the watch.
        line = console.read(lambda line: True) if console.full else None
        if line is None:
            idle = 0 if self._spectator.done and not (wait or text) else min(wait or 1, 0.25)
            self._spectator.listen(self._link.receive(idle, console.descriptors() if console.full else ()))
        elif not line.strip():
            story.catch_up()
            return not wait
        elif (command := "quit" if line.strip().lower() == "q" else command_in(line) or "help") == "help":
            console.page(pages.watching_help())
        else:
            obey(command, console, story, story.board.game if story.board else GAMES["go-fish"])
        return False
