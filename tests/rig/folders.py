"""Bots written out as folders of files, and started as fishpond starts them."""

import trio

from fishpond_clients.check.faults import Fault
from fishpond_clients.check.handshake import Handshake
from fishpond_clients.check.match_runner import MatchRunner, queued
from fishpond_server.projects.building import build
from fishpond_server.projects.resolving import resolve

CHOOSE = "def choose(turn):\n    return turn.legal[0]\n"


def write(folder, files):
    """`files` maps each path to its text or bytes."""
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder


def play(text, base):
    """Build a BOT and have it make a move. Returns what it printed on stderr; raises Fault or UserError."""

    async def one_move():
        program, runner = resolve(text, base), MatchRunner("pike", 60_000)
        await build(program)
        async with Handshake("pike", 60).started(program) as dialogue:
            await dialogue.send(queued(dialogue, ("go-fish", 2)))
            await runner.play(dialogue, [runner.new_match("go-fish")], seconds=0)
        assert runner.moves
        return dialogue.process.stderr_tail()

    try:
        return trio.run(one_move)
    except Fault as fault:
        fault.add_note(fault.report())
        raise
