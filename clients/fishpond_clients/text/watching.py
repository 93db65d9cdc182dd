"""`fishpond watch`: what a server has going on, and following some of it."""

import os
import sys
from math import inf
from time import monotonic

from fishpond_bots.address import Address
from fishpond_bots.house import HOUSE_NAMES
from fishpond_bots.link import Link, Refused
from fishpond_protocol.errors import UserError, nearest, plain, quote
from fishpond_protocol.frames import Message
from fishpond_protocol.games import GAMES
from fishpond_protocol.names import is_name

from ..columns import print_columns
from . import pages
from .arrival import connect
from .console import Console, Line, Prompt, open_console
from .sitting import command_in, obey
from .spectator import Spectator, ask_for_listing
from .story import Story

_WORDS = ("faster", "slower", "rules", "history", "help", "quit")
# A match that is not over this many seconds after we arrive is slow enough to join where it is.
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
        if what is None:
            _print_listing(listing, address)
        subject = _pick(listing) if what is None else _subject(what, listing)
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


def _print_listing(listing: Message, address: Address) -> None:
    running, tables, bots = listing["running"], listing["tables"], listing["bots"]
    if running:
        print_columns(
            {
                ">#": [str(number) for number in range(1, len(running) + 1)],
                "match": [match["match"][:8] for match in running],
                "game": [match["game"] for match in running],
                ">moves": [str(match["turn"]) for match in running],
                "table": [match.get("table") or "" for match in running],
                "players": [", ".join(match["names"]) for match in running],
            }
        )
    else:
        print(f"No match is running on {address}.")
    if tables:
        print()
        print_columns(
            {
                "table": [table["table"] for table in tables],
                "game": [table["game"] for table in tables],
                "seats": [f"{len(table['names'])} of {table['players']}" for table in tables],
                "clock": [f"{t['move_ms'] / 1000:g} s" if t.get("move_ms") else "none" for t in tables],
                "seated": [", ".join(table["names"]) for table in tables],
            }
        )
    if bots:
        print()
        print_columns(
            {
                "bot": [bot["name"] for bot in bots],
                "version": [bot.get("version") or "" for bot in bots],
                "can be invited": ["yes" if bot.get("invitable") else "no" for bot in bots],
            }
        )


def _pick(listing: Message) -> Message | None:
    if not (sys.stdin and sys.stdin.isatty() and sys.stdout.isatty() and any(_subjects(listing))):
        return None
    running = listing["running"]
    while True:
        try:
            answer = input("\nFollow which? Type a number, a name or a table, or Enter to leave: ").strip()
        except EOFError:
            print()
            return None
        if answer in ("", "q", "quit"):
            return None
        for number, match in enumerate(running, 1):
            if answer == str(number):
                # A rated match is over long before it is picked, so follow the player who asked for it.
                guest = min(match["names"], key=lambda name: name.lower() in HOUSE_NAMES)
                return {"match": match["match"]} if match.get("table") else {"name": guest}
        try:
            return _subject(answer, listing)
        except UserError as error:
            print(str(error)[0].upper() + str(error)[1:])


def _subjects(listing: Message) -> list[str]:
    seated = (name for entry in (*listing["running"], *listing["tables"]) for name in entry["names"])
    return [*(bot["name"] for bot in listing["bots"]), *seated]


def _subject(what: str, listing: Message) -> Message:
    """The field of `watch` for a name, a table, or the beginning of a match's id."""
    names = [name.lower() for name in _subjects(listing)]
    if what.lower() in names:
        return {"name": what}
    for table in listing["tables"]:
        if table["table"] == what and table["names"]:
            return {"name": table["names"][0]}
    found = [match for match in listing["running"] if match["match"].startswith(what.lower())]
    if len(found) == 1:
        return {"match": found[0]["match"]}
    if found:
        raise UserError(f"{len(found)} running matches begin with {quote(what)}. Give more of the id.")
    # A listing is cut short on a busy server, which may know of more.
    if len(listing["running"]) >= 200 or len(listing["bots"]) >= 200:
        whole_id = len(what) == 20 and set(what) <= set("0123456789abcdef")
        if whole_id or is_name(what):
            return {"match" if whole_id else "name": what}
    raise UserError(
        f"no running match, table or connected player is called {quote(what)}.{nearest(what, names)} "
        "For a match that is over, use fishpond replay."
    )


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
            until = monotonic() + _GLANCE * bool(story.pace)
            while not spectator.done and monotonic() < until:
                spectator.listen(self._link.receive(until - monotonic()))
            if not spectator.done:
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
