"""Playing the bot in a Python file, and saying where it was if it has to be stopped."""

import os
import signal
import sys
from time import monotonic
from types import FrameType

from . import kit
from .loading.finding import bot_in
from .loading.imports import script_of
from .loading.loader import Script
from .loading.scripts import Start, how_to_start


def play_file(words: list[str]) -> None:
    """`words` are FILE or -m MODULE, and then the bot's own arguments. Raises SystemExit."""
    module = words[1] if words[0] == "-m" and words[1:] else None
    path = script_of(module, os.getcwd()) if module else words[0]
    if path is None:
        sys.exit(f"fishpond: there is no module {module} in {os.getcwd()}.")
    script = Script(path, module and module + ".__main__" * (os.path.basename(path) == "__main__.py"))
    try:
        with open(path, "rb") as file:
            source = file.read()
        start = how_to_start(script.path, script.roots)
    except OSError as error:
        sys.exit(f"fishpond: can't read {error.filename}: {error.strerror}.")
    if source[:2] in (b"\xff\xfe", b"\xfe\xff"):
        sys.exit(f"fishpond: {path} is saved as UTF-16, which Python can't read. Save it as UTF-8.")
    connections = _watch_for_connections() if start in (Start.BY_KIT, Start.BY_ITSELF) else []
    if start is not Start.BY_ITSELF:
        _report_stalls()
    given = {name: value for name, value in os.environ.items() if name.startswith("FISHPOND_")}
    exited = False
    try:
        script.run(source, words[2 if module else 1 :], with_block=start is not Start.WITHOUT_BLOCK)
    except SystemExit as error:
        # A file may end with sys.exit(main()), and still have a bot to play.
        if error.code not in (None, 0):
            raise
        exited = True
    except Exception as error:
        kit.print_own_traceback(error)
        sys.exit(1)
    if start is Start.BY_ITSELF:
        _await_threads()
    # The file may have loaded a .env of its author's.
    os.environ.update(given)
    if kit.has_played() or os.environ.get("FISHPOND_PORT") in connections:
        return
    try:
        bot = bot_in(script.module)
    except LookupError as error:
        if connections or (exited and start is Start.BY_ITSELF):
            return
        sys.exit(f"fishpond: {error}")
    kit.run(bot)


def _watch_for_connections() -> list[str]:
    """The ports that this process goes on to connect to."""
    ports: list[str] = []

    def note(event: str, args: tuple[object, ...]) -> None:
        if event == "socket.connect" and isinstance(args[1], tuple) and len(ports) < 1000:
            ports.append(str(args[1][1]))

    sys.addaudithook(note)
    return ports


def _await_threads() -> None:
    """A script may leave its connecting to a thread, which Python would wait for."""
    if threading := sys.modules.get("threading"):
        for thread in threading.enumerate():
            # A pool's idle workers end only as Python exits.
            if not (thread.daemon or thread is threading.main_thread() or "Executor" in repr(thread)):
                thread.join()


def _report_stalls() -> None:
    started, process = monotonic(), os.getpid()

    def report(number: int, frame: FrameType | None) -> None:
        signal.signal(number, signal.SIG_DFL)
        try:
            loading = not kit.has_played() and monotonic() - started > 0.5
            if os.getpid() == process and (loading or kit.is_stalled()):
                _print_stack("loading" if loading else "busy", frame)
        finally:
            signal.raise_signal(number)

    # fishpond asks a bot to stop with this.
    signal.signal(signal.SIGINT if sys.platform == "win32" else signal.SIGTERM, report)


def _print_stack(doing: str, frame: FrameType | None) -> None:
    import traceback

    stack = traceback.extract_stack(frame)
    first = next(at for at, entry in enumerate(stack) if kit.is_kit_file(entry.filename))
    own = [
        entry
        for entry in stack[first:]
        if not (kit.is_kit_file(entry.filename) or entry.filename.startswith("<frozen"))
    ]
    if own:
        # The end of stderr is all that is shown, so the middle of a deep stack goes.
        lines = "".join(traceback.format_list(own if len(own) <= 5 else [*own[:3], *own[-2:]]))
        text = f"fishpond: your bot was still {doing} when it was stopped, here:\n{lines}"
        # The signal may have come in the middle of a `print`.
        os.write(2, text.encode(errors="backslashreplace"))
