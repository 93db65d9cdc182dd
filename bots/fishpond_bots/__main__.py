"""`python -m fishpond_bots BOT` plays a house bot or a .py file on the server that FISHPOND_* name."""

import gc
import os
import re
import sys
from importlib import import_module
from types import ModuleType

from .house import HOUSE_VERSIONS
from .kit import print_own_traceback, run
from .turn import Bot

_SHAPE = "A Python bot defines `def choose(turn):`, or one class with a `choose(self, turn)` method"


def main(target: str) -> None:
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(line_buffering=True, errors="backslashreplace")
    # A history is thousands of small maps with no cycles, which the collector need not keep visiting.
    gc.set_threshold(50_000)
    if target in HOUSE_VERSIONS:
        run(_bot_in(import_module(f"{__package__}.house.{target}")), version=HOUSE_VERSIONS[target])
        return
    try:
        with open(target, "rb") as file:
            source = file.read()
    except OSError as error:
        sys.exit(f"fishpond: can't read {target}: {error.strerror}.")
    if source[:2] in (b"\xff\xfe", b"\xfe\xff"):
        sys.exit(f"fishpond: {target} is saved as UTF-16, which Python can't read. Save it as UTF-8.")
    if _is_script(source):
        connected = _watch_for_connections()
        module = _load(target, source, "__main__")
        if connected:
            return
    else:
        module = _load(target, source, "fishpond_bot")
    run(_bot_in(module))


def _is_script(source: bytes) -> bool:
    """Whether a file seems to do its own connecting, and so expects to be `__main__`."""
    if re.search(rb"^(\xef\xbb\xbf)?\s*(from|import) +fishpond_bots\b", source, re.MULTILINE):
        return b"__main__" in source and b"run(" in source
    return b"FISHPOND_PORT" in source or b"__main__" in source or b"choose" not in source


def _watch_for_connections() -> list[bool]:
    connected: list[bool] = []

    def note(event: str, args: object) -> None:
        if event == "socket.connect" and not connected:
            connected.append(True)

    sys.addaudithook(note)
    return connected


def _load(path: str, source: bytes, name: str) -> ModuleType:
    """Run a file as `python FILE` would, under a module name."""
    path = os.path.abspath(path)
    sys.argv = [path, *sys.argv[2:]]
    sys.path.insert(0, os.path.dirname(path))
    module = sys.modules[name] = ModuleType(name)
    module.__file__ = path
    try:
        exec(compile(source, path, "exec"), vars(module))
    except Exception as error:
        print_own_traceback(error)
        sys.exit(1)
    return module


def _bot_in(module: ModuleType) -> Bot:
    if callable(choose := getattr(module, "choose", None)):
        return choose  # type: ignore[no-any-return]
    classes = {
        value for value in vars(module).values() if isinstance(value, type) and hasattr(value, "choose")
    }
    # A base class, or an opponent imported to train against, is not the bot.
    classes = {cls for cls in classes if cls.__module__ == module.__name__} or classes
    found = [
        cls for cls in classes if not any(other is not cls and cls in other.__mro__ for other in classes)
    ]
    if len(found) == 1:
        return found[0]
    file = os.path.basename(module.__file__ or module.__name__)
    if found:
        names = sorted(cls.__name__ for cls in found)
        sys.exit(f"fishpond: {file} has several bots: {', '.join(names)}. Add a line: choose = {names[0]}")
    sys.exit(f"fishpond: {file} has no bot, and did not connect by itself. {_SHAPE}.")


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    try:
        main(sys.argv[1])
    except KeyboardInterrupt:
        sys.exit(130)
