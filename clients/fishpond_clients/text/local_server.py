"""The server inside `fishpond play`, and the bots that it starts. The player is a client like any other."""

import threading
from collections.abc import AsyncIterator, Iterable, Sequence
from concurrent.futures import Future
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import replace
from functools import partial
from itertools import count
from secrets import compare_digest, token_bytes
from typing import Any, NamedTuple, Self, cast

import trio

from fishpond_bots.kit.address import Address
from fishpond_bots.kit.house import HOUSE_NAMES, require_house_bot
from fishpond_protocol.errors import UserError
from fishpond_protocol.game.deal import Deal, fresh_deal, seeded_deal
from fishpond_protocol.game.ruleset import Ruleset
from fishpond_server.net import listen, shared_host, shared_url, url_of
from fishpond_server.projects import (
    Confinement,
    Exit,
    Program,
    Supervision,
    Supervisor,
    build,
    free_name,
    open_house,
    resolve,
)
from fishpond_server.server import Matchmaker, Settings, open_server
from fishpond_server.store import Store
from fishpond_server.system.logs import warnings_to
from fishpond_server.web import PlayOffer, WebProcess

from ..output import say
from .login import usual_name

# Seconds that an opponent may be without a connection, at its start or later.
CONNECT_WITHIN = 20.0
# Seconds that the result of a match waits for the last words of a bot that failed in it.
_EXIT_WITHIN = 5.0


class Opponent(NamedTuple):
    #: The BOT as the user gave it.
    text: str
    program: Program


def prepare_opponents(
    name: str | None, bots: Sequence[str], sandbox: bool | None, seed: int | None, game: Ruleset[Any]
) -> tuple[str, list[Opponent]]:
    """The player's name and the built opponents, with no name used twice. Raises UserError."""
    confinement = Confinement(sandbox, secrets=() if seed is None else (str(seed),))
    programs = {bot: trio.run(build, resolve(bot, None, confinement), say) for bot in dict.fromkeys(bots)}
    for program in (program for program in programs.values() if program.house):
        require_house_bot(program.run[0], game)
    taken = {name.lower()} if name else set()
    opponents = [
        Opponent(bot, replace(programs[bot], name=free_name(programs[bot].name, taken))) for bot in bots
    ]
    return name or free_name(usual_name(), taken), opponents


class Pages(NamedTuple):
    """For playing in a browser."""

    port: int
    db: str
    offer: PlayOffer


class TemporaryNames:
    """A store whose names last only as long as this server, so no friend needs an earlier token."""

    def __init__(self, store: Store, taken: Iterable[str]) -> None:
        """The names in `taken` come in by launch tokens, and no friend can have them."""
        self._store = store
        self._tokens = {name.lower(): token_bytes() for name in taken}

    def __getattr__(self, name: str) -> object:
        return getattr(self._store, name)

    def admit(self, name: str, token: str | None, may_claim: bool) -> str:
        if known := self._tokens.get(name.lower()):
            return "known" if compare_digest(known, (token or "").encode()) else "wrong_token"
        if token and may_claim:
            self._tokens[name.lower()] = token.encode()
            return "claimed"
        return "may_not_claim" if token else "unclaimed"


class LocalServer:
    """Runs in a thread of its own while it is entered. It plays no rated matches."""

    def __init__(
        self,
        store: Store,
        game: Ruleset[Any],
        name: str | None,
        opponents: Sequence[Opponent],
        public: Address | None,
        seed: int | None,
        pages: Pages | None = None,
    ) -> None:
        """With a `public` address friends may join, so there may be no `seed`: it gives the decks away."""
        assert public is None or seed is None
        #: The launch token that lets `name` in, whoever has claimed that name in the store.
        self.token = ""
        #: The server's warnings and the opponents' failures, for the player to be shown.
        self.notices: list[str] = []
        #: With `pages`, their address, and whether other machines can reach it.
        self.web = ""
        self.web_is_shared = False
        self._pages = pages
        self._store, self._game = store, game
        self._player = name
        self._opponents = opponents
        self._public = public
        self._seed = seed
        self._deals = count()
        self._running: dict[str, Supervisor] = {}
        # For `renew_opponents`: the version of each that it last saw, and whether one has failed in play.
        self._versions = {bot.program.name: bot.program.version for bot in opponents if not bot.program.house}
        self._crashed = False
        self._failures: list[str] = []
        self._opened: Future[trio.lowlevel.TrioToken] = Future()
        self._stop = threading.Event()
        self._thread = threading.Thread(target=self._serve, name="server", daemon=True)

    def __enter__(self) -> Self:
        """Raises UserError if it can't listen."""
        self._thread.start()
        try:
            self._trio = self._opened.result()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *exception: object) -> None:
        self._stop.set()
        self._thread.join()

    @property
    def address(self) -> Address:
        return Address("127.0.0.1", self._server.local_port)

    @property
    def address_for_friends(self) -> Address:
        assert self._public
        return Address(shared_host(self._public.host), self._server.port)

    def start_opponents(self) -> None:
        """Start those that are not running, and wait until all can be invited. Raises UserError."""
        trio.from_thread.run(self._start_opponents, trio_token=self._trio)

    def renew_opponents(self) -> None:
        """Restart those that have failed, and between matches those that were edited. Raises UserError."""
        trio.from_thread.run(self._renew_opponents, trio_token=self._trio)

    def await_exit(self, name: str) -> None:
        """Give an opponent that has failed a moment to exit, so that `notices` tells why."""
        trio.from_thread.run(self._await_exit, name, trio_token=self._trio)

    def finish(self) -> None:
        """Let those who are still at the table play the match out, if there are friends among them."""
        trio.from_thread.run(self._finish, trio_token=self._trio)

    def _serve(self) -> None:
        try:
            with warnings_to(self.notices.append):
                trio.run(self._main)
        except BaseException as error:
            if self._opened.done():
                raise
            self._opened.set_exception(error)

    async def _main(self) -> None:
        settings = Settings(
            self._game.name, move_ms=0, private=not (self._public or self._pages), deal=self._deal
        )
        host, port = self._public[:2] if self._public else ("127.0.0.1", 0)
        taken = filter(None, [self._player, *(bot.program.name for bot in self._opponents)])
        store = cast(Store, TemporaryNames(self._store, taken))
        async with (
            open_server(store, settings, Matchmaker(), host, port) as self._server,
            self._serving_pages(host),
            trio.open_nursery() as self._nursery,
        ):
            # The house aborts what is running as it closes, so nobody forfeits by being stopped.
            async with open_house(self._server) as self._house:
                if self._player:
                    self.token = self._server.issue_token(self._player, None, house=False)
                self._opened.set_result(trio.lowlevel.current_trio_token())
                await trio.to_thread.run_sync(self._stop.wait, abandon_on_cancel=True)
            self._nursery.cancel_scope.cancel()

    @asynccontextmanager
    async def _serving_pages(self, host: str) -> AsyncIterator[None]:
        async with AsyncExitStack() as stack:
            if self._pages:
                port, db, offer = self._pages
                listening = stack.enter_context(listen(host, port))
                shared_at = shared_url(host, listening, tls=False)
                self.web = shared_at or url_of(host, listening, tls=False)
                self.web_is_shared = shared_at is not None
                offer = offer._replace(shared_at=shared_at)
                await stack.enter_async_context(
                    WebProcess(self._server, host, listening, db, offer).running()
                )
            yield

    def _deal(self, game: Ruleset[Any], players: int) -> Deal:
        if self._seed is None:
            return fresh_deal(game, players)
        return seeded_deal(self._seed, game, players, next(self._deals))

    async def _start_opponents(self, again: bool = False) -> None:
        supervision = Supervision(CONNECT_WITHIN, lost_seconds=CONNECT_WITHIN, invitable=True)
        again, self._failures = again or bool(self._failures), []
        house = [name for bot in self._opponents if (name := bot.program.name.lower()) in HOUSE_NAMES]
        for text, program in self._opponents:
            if program.name.lower() not in house and program.name not in self._running:
                if again:
                    # Its author may have mended it, and then it is another version.
                    program = await build(
                        replace(resolve(text, None, program.confinement), name=program.name)
                    )
                self._running[program.name] = supervisor = Supervisor(self._server, program, supervision)
                self._nursery.start_soon(supervisor.run, partial(self._note_failure, program.name))
        for name in house:
            self._house.start(name)
        await self._server.wait_until(
            lambda: self._failures or self._stop.is_set() or all(bot.queued for bot in self._running.values())
        )
        if self._failures:
            raise UserError(self._failures[0])
        await self._house.wait_for(house)

    async def _renew_opponents(self) -> None:
        edited = []
        for text, program in self._opponents:
            if (name := program.name) in self._versions:
                version = (await trio.to_thread.run_sync(resolve, text, None, program.confinement)).version
                playing = any(name in match.names for match in self._server.running())
                if version != self._versions[name] and not playing:
                    self._versions[name] = version
                    edited.append(name)
                    if supervisor := self._running.pop(name, None):
                        supervisor.give_up()
        # One that can't be built or started would fail again, so it waits for an edit.
        if edited or self._crashed:
            self._crashed = False
            await self._start_opponents(again=True)
            self.notices += (f"{name} is playing its new version." for name in edited)

    async def _await_exit(self, name: str) -> None:
        with trio.move_on_after(_EXIT_WITHIN):
            await self._server.wait_until(lambda: name not in self._running)

    def _note_failure(self, name: str, stopped: Exit) -> None:
        failure = f"{name} {stopped.what}{' (try fishpond check)' * stopped.too_slow}."
        if stopped.stderr:
            failure += f" The last that it printed:\n{stopped.stderr}"
        self._failures.append(str(stopped.error or failure))
        self.notices.append(self._failures[-1])
        self._crashed |= stopped.queued
        del self._running[name]

    async def _finish(self) -> None:
        if self._server.visitors_playing():
            say("Serving until your friends finish their match. Ctrl-C stops it.")
        await self._server.wait_until(lambda: self._stop.is_set() or not self._server.visitors_playing())
        await self._server.finish(1)
