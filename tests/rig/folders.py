"""Bots written out as folders of files, and started as fishpond starts them."""

from contextlib import aclosing

import trio

from fishpond_clients.check.faults import Fault
from fishpond_clients.check.handshake import Handshake
from fishpond_clients.check.match_runner import MatchRunner, queued
from fishpond_protocol.games.go_fish.ruleset import go_fish
from fishpond_server.intake.entry import take_in
from fishpond_server.intake.unpacking import Allowance
from fishpond_server.projects import Confinement, build, resolve, resolve_folder
from fishpond_server.system.child import Caller

CHOOSE = "def choose(turn):\n    return turn.legal[0]\n"


def write(folder, files):
    """`files` maps each path to its text or bytes."""
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder


def take(uploads, folder, **limits):
    """The bot that a stranger's files are, with no sandbox, and the notes about it."""
    confinement = Confinement(sandbox=False)

    async def take_in_all():
        async with aclosing(Caller()) as reader:
            return await take_in(uploads, folder, confinement, reader, Allowance(**limits))

    home, notes = trio.run(take_in_all)
    return resolve_folder(home, confinement, stranger=True), notes


def play(text, base=None):
    """Build a BOT or a Program and have it move. Returns its stderr; raises Fault or UserError."""

    async def one_move():
        program = await build(resolve(text, base) if base else text)
        runner = MatchRunner("pike", 60_000)
        async with Handshake("pike", 60).started(program) as dialogue:
            await dialogue.send(queued(dialogue, ("go-fish", 2)))
            await runner.play(dialogue, [runner.new_match(go_fish("go-fish"))], seconds=0)
        assert runner.moves
        return dialogue.process.stderr_tail(40)

    try:
        return trio.run(one_move)
    except Fault as fault:
        fault.add_note(fault.report())
        raise
