"""The `fishpond` command: finds the subcommand, and turns its failures into one plain message."""

import gc
import os
import sys

# Each is a module in `commands`, which are imported only when one is run.
COMMANDS = {
    "Play": {
        "play": "play in the terminal, against bots or friends",
        "watch": "follow a running match or a bot",
        "games": "list the games and the house rules, or show and test one game",
    },
    "Write a bot": {
        "new": "start a bot in python, javascript, c, go, rust or java, or a game",
        "check": "test that a bot speaks the protocol",
        "bot": "run a bot against a server",
        "submit": "upload a bot to a season",
        "duel": "find out which of two bots is better",
        "decisions": "write stored matches as a CSV to learn from, with a row for each decision",
    },
    "Run a ladder": {
        "ladder": "play bots against each other and rank them",
        "standings": "show the rankings",
        "matches": "list stored matches, such as a bot's losses",
        "replay": "tell a stored match move by move",
        "review": "show where a match was lost: its luck, and what each move cost",
        "luck": "work out the luck of matches from an import or an older store",
        "web": "serve the standings and replays to a browser",
    },
    "Host a server": {
        "serve": "run a server that anyone's bots can join",
        "season": "run a contest: uploads, a deadline, a final and its results",
        "worker": "check and play a season's uploads, apart from the server",
        "names": "issue, reset and ban names and their tokens",
        "export": "write every match as a line of JSON",
        "import": "add the matches of an export",
        "backup": "copy a store, also while it is in use",
        "restore": "fill a store from a backup",
    },
}


def main(argv: list[str] | None = None) -> int:
    args = sys.argv[1:] if argv is None else argv
    if args[:1] == ["help"]:
        args = [*args[1:2], "--help"]
    if not args or args[0] in ("-h", "--help"):
        print(_overview())
        return 0
    if args[0] == "--version":
        from importlib.metadata import version

        print("fishpond", version("fishpond"))
        return 0

    from fishpond_protocol.errors import UserError

    try:
        status = _run(args[0], args[1:])
        sys.stdout.flush()
        return status
    except BaseException as raised:
        # Trio wraps whatever a task raises in groups.
        error = raised
        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        if isinstance(error, UserError):
            print(f"fishpond: {error}", file=sys.stderr)
            return 2
        if isinstance(error, KeyboardInterrupt):
            return 130
        from .terminal import reader_left

        if reader_left(error):
            # Without this, Python complains again as it exits.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            return 141
        raise


def _run(name: str, args: list[str]) -> int:
    from keyword import iskeyword

    from fishpond_protocol.errors import UserError
    from fishpond_protocol.wording import nearest, quote

    # Messages and rows are many small objects with no cycles, which the collector need not keep visiting.
    gc.set_threshold(20_000, 20, 20)
    from . import commands
    from .commands.options import Parser

    known = [command for group in COMMANDS.values() for command in group]
    if name not in known:
        raise UserError(f"there is no command {quote(name)}.{nearest(name, known)} See fishpond --help.")
    command = getattr(commands, name + "_" * iskeyword(name))
    parser = Parser(name, command.__doc__ or "", command.EXAMPLES)
    command.add_arguments(parser)
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            # Unbuffered, `print` writes a line and its end apart, and another writer can come between them.
            by_line = stream.line_buffering or getattr(stream, "write_through", False)
            stream.reconfigure(errors="backslashreplace", line_buffering=by_line, write_through=False)
    status: int | None = command.run(parser.read(args))
    return status or 0


def _overview() -> str:
    lines = [
        "usage: fishpond COMMAND [options]",
        "",
        "An open arena for Go Fish, its two variations, and Jambo.",
    ]
    for title, group in COMMANDS.items():
        lines += ["", f"{title}:", *(f"  {name:<11}{summary}" for name, summary in group.items())]
    lines += ["", "example:", "  fishpond new python mybot && fishpond ladder --bot mybot"]
    return "\n".join([*lines, "", "Every command has --help."])
