"""Building and checking one upload, in the sandbox. It runs in a process of its own."""

from collections.abc import Awaitable, Callable

from fishpond_protocol.errors import UserError
from fishpond_protocol.wording import plain

from ..ladder.portable.cache import discard, drop_unused, prepare
from ..ladder.portable.host_faults import oom_kills, rule_out_host
from ..ladder.portable.own_core import own_core
from ..ladder.portable.plan import PackedBot
from ..launch import Confinement, HostError, Program, require_sandbox

#: The conformance test, given a built bot, a game, its clock and where to say what it finds. True is a pass.
Check = Callable[[Program, str, int, Callable[[str], None]], Awaitable[bool]]

_LONGEST_REPORT = 30_000


async def check_upload(
    bot: PackedBot, game: str, move_ms: int, confinement: Confinement, check: Check
) -> tuple[bool, str]:
    """Whether it is accepted, and the answer for its author. Raises HostError."""
    async with own_core():
        kills = oom_kills()
        # A registry's bad moment, or another program's kill, looks like the entry's fault: hence two tries.
        for _ in range(2):
            await require_sandbox(confinement)
            said: list[str] = []
            accepted = doubtful = False
            try:
                program = await prepare(bot, confinement, said.append)
                accepted = await check(program, game, move_ms, said.append)
            except HostError:
                raise
            except UserError as error:
                said.append(f"{bot.name} can't play: {error}")
                doubtful = True
            if accepted or not (doubtful or any("SIGKILL" in line for line in said)):
                break
        if not accepted:
            await rule_out_host(confinement, kills)
            discard(bot)
    drop_unused()
    return accepted, printable("\n".join(said))[:_LONGEST_REPORT]


def printable(text: str) -> str:
    return "\n".join(map(plain, text.expandtabs(4).splitlines()))
