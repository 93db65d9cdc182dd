"""An arena in another process, with a core to itself: on this machine, or on a Dask worker."""

import json
import re
import tempfile
from collections.abc import Awaitable, Callable, Iterable, Sequence
from contextlib import chdir
from dataclasses import replace
from functools import partial
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple, Protocol, TypeVar

import trio

from fishpond_protocol.errors import UserError

from ..process import Log, cores, own_core
from ..projects import Confinement, Program, build, cached, name_from, pack, resolve_folder, unzip
from ..system.child import Call, Channel, call_in_child
from ..system.errors import HostError
from ..system.files import head, storable, write_whole
from ..system.locks import folder_lock
from .arena import Arena, Job, Setup
from .fixtures import News, Rules, in_blocks

T = TypeVar("T")
#: Gives a packed bot's file, by its digest.
Fetch = Callable[[str], Awaitable[bytes]]
#: Given that file and a folder to fill, it returns the folder that has the bot.toml, and any notes.
Unpack = Callable[[Path, Path, Confinement], Awaitable[tuple[Path, list[str]]]]

#: For `play_once`: the bots that run at once, and the seconds after which no match is started.
BOTS_AT_ONCE, SECONDS_AT_ONCE = 12, 20
_LOG_BYTES = 2**14
_KERNEL_COUNTS = Path("/proc/vmstat")


class Packed(NamedTuple):
    """A bot that any machine can play, once it has the file with this SHA-256."""

    name: str
    digest: str
    confinement: Confinement
    #: If it is empty, it is that of its snapshot.
    version: str = ""
    stranger: bool = True
    unpack: Unpack = unzip
    #: What it was uploaded as, which tells what kind of file it is.
    file_name: str = ""

    @classmethod
    def of(cls, program: Program) -> tuple["Packed", bytes]:
        """With its file. Raises UserError."""
        data, allowed = (
            pack(program.origin or program, to_store=False)[0],
            Confinement(*program.confinement[:2]),
        )
        return cls(program.name, sha256(data).hexdigest(), allowed, program.version, program.stranger), data

    async def prepare(self, say: Callable[[str], None] = lambda text: None) -> Program:
        """Unpacked and built, once for each machine. Raises HostError, or UserError for its own fault."""
        try:
            file = file_of(self.digest)
            home = cached(
                "unpacked", self.name, sha256(f"{self.digest}{self.file_name!a}".encode()).hexdigest()[:24]
            )
            async with folder_lock(home):
                # From there, the paths in a complaint are the author's own and tell nothing of this machine.
                with chdir(home):
                    if not (kept := home / "unpacked.json").exists():
                        file.stat()
                        folder = home / "files" / storable(name_from(self.name))
                        folder, notes = await self.unpack(file, folder, self.confinement)
                        write_whole(kept, json.dumps([str(folder), notes]).encode())
                    path, notes = json.loads(kept.read_bytes())
                    program = resolve_folder(Path(path), self.confinement, stranger=self.stranger)
        except OSError as error:
            raise HostError(f"can't unpack a bot: {error.strerror}.") from None
        for note in notes:
            say(note)
        return await build(replace(program, name=self.name, fixed_version=self.version), say)


def file_of(digest: str) -> Path:
    return cached("packed", digest, "bot") / "file"


class Pool(Protocol):
    """Machines that make a call in a child process."""

    @property
    def room(self) -> int:
        """How many calls it is worth making at once."""

    async def run(self, call: Call[T], digests: Iterable[str], fetch: Fetch) -> T:
        """On a machine that has these files. Raises as `call_in_child` does."""


class LocalPool:
    @property
    def room(self) -> int:
        return cores()

    async def run(self, call: Call[T], digests: Iterable[str], fetch: Fetch) -> T:
        try:
            for digest in digests:
                if not file_of(digest).exists():
                    await trio.to_thread.run_sync(write_whole, file_of(digest), await fetch(digest))
        except OSError as error:
            raise HostError(f"can't keep a bot's file: {error.strerror}.") from None
        return await call_in_child(call)


async def play_once(rules: Rules, bots: Sequence[Program | Packed], job: Job) -> News:
    """A call for a Pool. Raises HostError, and then no match counts, if the machine is at fault."""
    whole, programs = News(), {}

    async def gather(news: News) -> None:
        whole.records += news.records
        whole.benched |= news.benched
        whole.strikes += news.strikes
        whole.started |= news.started
        whole.said += news.said
        whole.usage += news.usage

    async with own_core():
        check_machine = watch_machine()
        for bot in bots:
            try:
                programs[bot.name] = bot if isinstance(bot, Program) else await bot.prepare()
            except HostError:
                raise
            except UserError as error:
                whole.benched[bot.name] = str(error)
        fixtures = [each for each in job.fixtures if whole.benched.keys().isdisjoint(each.seats)]
        blocks = in_blocks([each.instances for each in fixtures], BOTS_AT_ONCE)
        staying = job.staying or next(blocks, ((), ()))[0]
        with tempfile.TemporaryDirectory(prefix="fishpond-logs-") as logs:
            async with Arena(Setup(rules, Path(logs), BOTS_AT_ONCE)).open() as arena:
                if fixtures or not job.fixtures:
                    await arena.play(programs, job._replace(fixtures=fixtures, staying=staying), gather)
            printed = {name: Log(Path(logs), name).read()[-_LOG_BYTES:] for name in programs}
        check_machine(whole)
    whole.logs = {name: data for name, data in printed.items() if data}
    return whole


async def play_jobs(parent: Channel) -> None:
    """A Child's `main`. It is sent a Setup and a core, and then jobs, each answered by News and then None."""

    async def tell(check_machine: Callable[[News], None], news: News) -> None:
        check_machine(news)
        await parent.send(news)

    setup, core = await parent.receive()
    async with Arena(setup).open() as arena:
        while True:
            bots, job = await parent.receive()
            async with own_core(core):
                await arena.play(bots, job, partial(tell, watch_machine()))
            await parent.send(None)


def watch_machine() -> Callable[[News], None]:
    """Gives a function that raises HostError if a bot has failed, and the kernel may have killed it."""

    def kills() -> list[bytes]:
        return re.findall(rb"(?m)^oom_kill (\d+)", head(_KERNEL_COUNTS, 2**16))

    def check(news: News) -> None:
        if (news.benched or any(record.forfeits for record in news.records)) and kills() != before:
            raise HostError(
                "this machine ran out of memory, and the kernel killed a process. Lower --memory-mb."
            )

    before = kills()
    return check
