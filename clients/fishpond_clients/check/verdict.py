"""The conformance test in words, for `fishpond check` and for a season's uploads."""

import textwrap
from collections.abc import Callable
from statistics import median
from typing import Any

from fishpond_protocol.game.ruleset import Ruleset
from fishpond_protocol.wording import counted
from fishpond_server.projects import Program

from .conformance import Report, check
from .faults import Fault
from .handshake import CREDENTIALS, START_WAIT


def trial_text(title: str, fault: Fault | None) -> str:
    return f"FAIL  {title}\n{fault.report(' ' * 6)}" if fault else f"ok    {title}"


def summary(name: str, report: Report) -> str:
    lines = [""]
    if times := report.times:
        lines.append(
            f"Time per move: median {median(times) * 1000:,.2f} ms, slowest {max(times) * 1000:,.2f} ms, "
            f"over {counted(len(times), 'move')}."
        )
    lines += [textwrap.fill(f"Warning: {warning}", 100) for warning in report.warnings]
    untried = f", and {len(report.untried)} could not be tried" * bool(report.untried)
    failed = f"does not conform: {report.failed} of the trials failed{untried}"
    return "\n".join([*lines, f"{name} {failed if report.failed else 'conforms'}."])


async def check_entry(program: Program, game: Ruleset[Any], move_ms: int, say: Callable[[str], None]) -> bool:
    """Whether a built bot can play in a season."""

    def tell(title: str, fault: Fault | None) -> None:
        say(trial_text(title, fault))

    report = await check(program, [game], wait=START_WAIT, move_ms=move_ms, trace=None, tell=tell)
    say(summary(program.name, report))
    if unknown := any(CREDENTIALS in warning for warning in report.warnings):
        say(f"But it can't play in a season: {CREDENTIALS}")
    return not (report.failed or unknown)
