"""Playing the bot in a Python file.

The file is imported, so its `__main__` block does not run, and its `choose` or `Bot` plays. One that has
neither runs as a script, and so does one that connects by itself.
"""

import os
import re
import signal
import sys
import traceback
from importlib import import_module
from importlib.machinery import SourceFileLoader
from importlib.util import module_from_spec, spec_from_file_location
from time import monotonic
from types import FrameType, FunctionType, ModuleType

from . import player
from .imports import connects_by_itself, own_modules, package_root, relative_depth, roots_of, script_of
from .turn import Bot

#: A line of stderr that begins so is a note for the bot's author, and a run passes it on.
NOTE = "fishpond: note: "
#: The variable by which bot.toml's `script` arrives, as 1 or 0.
SCRIPT = "FISHPOND_SCRIPT"
_SHAPE = "A Python bot defines `def choose(turn):`, or one class with a `choose(self, turn)` method"
_BLOCK = re.compile(rb"__name__[^\n]*__main__|__main__[^\n]*__name__")
_LEFT_OUT = "The `__main__` block of {} is left out. To have it run, put script = true in bot.toml."


def play_file(words: list[str]) -> None:
    """`words` are FILE or -m MODULE, and then the bot's own arguments. Raises SystemExit."""
    by_module = words[0] == "-m" and bool(words[1:])
    path = os.path.abspath(script_of(words[1], os.getcwd()) or words[1] if by_module else words[0])
    sys.argv, name = [path, *words[1 + by_module :]], os.path.basename(path)
    try:
        with open(path, "rb") as file:
            source = file.read()
        trees = own_modules(path, os.getcwd())
    except OSError as error:
        sys.exit(f"fishpond: can't read {error.filename}: {error.strerror}.")
    if source[:2] in (b"\xff\xfe", b"\xfe\xff"):
        sys.exit(f"fishpond: {name} is saved as UTF-16, which Python can't read. Save it as UTF-8.")
    given = {key: value for key, value in os.environ.items() if key.startswith("FISHPOND_")}
    as_script = given[SCRIPT] == "1" if SCRIPT in given else connects_by_itself(trees.values())
    dotted = _prepare_imports(path, max(relative_depth(trees[path]), by_module), list(trees))
    ports, notes = _watch_for_connections(), list[str]()
    _report_stalls()

    def load(as_main: bool) -> ModuleType:
        module = _new_module(path, dotted, as_main)
        try:
            if path.lower().endswith(".ipynb"):
                from .notebook import run_notebook

                for file, code in reversed(run_notebook(source, module, notes.append).items()):
                    if not _bots_in(module) and re.search(r"def +choose\b", code):
                        module = _new_module(file, _prepare_imports(file, 0, []), as_main)
                        exec(compile(code, file, "exec", dont_inherit=True), vars(module))
            else:
                exec(compile(source, path, "exec", dont_inherit=True), vars(module))
        except SystemExit as error:
            # A file may end with sys.exit(main()), and still have a bot to play.
            if error.code not in (None, 0):
                raise
        except Exception as error:
            player.print_own_traceback(error)
            sys.exit(1)
        return module

    module = load(as_script)
    if not as_script and _BLOCK.search(source) and given.get("FISHPOND_PORT") not in ports:
        if _bots_in(module) or SCRIPT in given:
            notes.append(_LEFT_OUT.format(name))
        else:
            module = load(as_script := True)
    if as_script:
        _await_threads()
    if player.has_played() or given.get("FISHPOND_PORT") in ports:
        return
    # The file may have loaded a .env of its author's.
    os.environ.update(given)
    os.write(2, "".join(f"\n{NOTE}{note}" for note in notes).encode(errors="replace") + b"\n" * bool(notes))
    if not (bots := _bots_in(module)):
        sys.exit(f"fishpond: {name} has no bot, and did not connect by itself. {_SHAPE}.")
    if bots[1:]:
        names = sorted(getattr(bot, "__name__", "") for bot in bots)
        sys.exit(f"fishpond: {name} has several bots: {', '.join(names)}. Add a line: choose = {names[0]}")
    player.run(bots[0])


def _prepare_imports(path: str, depth: int, own: list[str]) -> str:
    """Returns the name that the file is imported by. With a `depth`, it is in a package that deep."""
    first, *others = roots_of(path, os.getcwd())
    root = min(package_root(path), os.path.normpath(path + "/.." * (depth + 1)), key=len) if depth else first
    dotted = os.path.splitext(os.path.relpath(path, root))[0].replace(os.sep, ".")
    is_taken = dotted in sys.modules or dotted in sys.stdlib_module_names or ("." in dotted and not depth)
    # As under `python FILE`, its own queue.py is the one that it gets, though the kit has loaded another.
    beside = {
        os.path.relpath(file, first).split(os.sep)[0].removesuffix(".py") for file in own if file != path
    }
    for loaded in [
        name for name in sys.modules if name.partition(".")[0] in beside - {*sys.builtin_module_names}
    ]:
        del sys.modules[loaded]
    # Its own packages come before any installed copy of them.
    installed = next((at for at, entry in enumerate(sys.path) if entry.endswith("-packages")), len(sys.path))
    sys.path[installed:installed] = [*others, root]
    sys.path.insert(0, first)
    # Python would trust the bytecode of a file that is edited within the second.
    sys.dont_write_bytecode = True
    # Process pools know a script by this name.
    return "__mp_main__" if is_taken else dotted


def _new_module(path: str, dotted: str, as_main: bool) -> ModuleType:
    """It also stands for `__main__`, where pickles and process pools look for a script's classes."""
    spec = spec_from_file_location(dotted, path, loader=SourceFileLoader(dotted, path))
    assert spec
    if spec.parent:
        import_module(spec.parent)
    module = sys.modules["__main__"] = module_from_spec(spec)
    if as_main:
        module.__name__ = "__main__"
    else:
        sys.modules[dotted] = module
    if not spec.parent:
        module.__spec__ = None
    return module


def _bots_in(module: ModuleType) -> list[Bot]:
    choose = getattr(module, "choose", None)
    if callable(choose) and _may_be_bot(choose):
        return [choose]
    classes = {
        value for value in vars(module).values() if isinstance(value, type) and hasattr(value, "choose")
    }
    classes = set(filter(_may_be_bot, classes))
    # A base class, or an opponent imported to train against, is not the bot.
    classes = {cls for cls in classes if cls.__module__ == module.__name__} or classes
    return [cls for cls in classes if not any(other is not cls and cls in other.__mro__ for other in classes)]


def _may_be_bot(value: object) -> bool:
    """numpy has a `choose`, as do its arrays, and `choose(n, k)` is a binomial coefficient."""
    if isinstance(value, FunctionType) and value.__code__.co_argcount - len(value.__defaults__ or ()) > 1:
        return False
    return str(getattr(value, "__module__", "")).partition(".")[0] != "numpy"


def _watch_for_connections() -> set[str]:
    """The ports that this process goes on to connect to."""
    ports: set[str] = set()

    def note(event: str, args: tuple[object, ...]) -> None:
        if event == "socket.connect" and isinstance(args[1], tuple):
            ports.add(str(args[1][1]))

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
            loading = not player.has_played() and monotonic() - started > 0.5
            if os.getpid() == process and (loading or player.is_stalled()):
                _print_stack("loading" if loading else "busy", frame)
        finally:
            signal.raise_signal(number)

    # fishpond asks a bot to stop with this.
    signal.signal(signal.SIGINT if sys.platform == "win32" else signal.SIGTERM, report)


def _print_stack(doing: str, frame: FrameType | None) -> None:
    stack = traceback.extract_stack(frame)
    first = next(at for at, entry in enumerate(stack) if player.is_kit_file(entry.filename))
    own = [
        entry
        for entry in stack[first:]
        if not (player.is_kit_file(entry.filename) or entry.filename.startswith("<frozen"))
    ]
    if own:
        # The end of stderr is all that is shown, so the middle of a deep stack goes.
        lines = "".join(traceback.format_list(own if len(own) <= 5 else [*own[:3], *own[-2:]]))
        text = f"fishpond: your bot was still {doing} when it was stopped, here:\n{lines}"
        # The signal may have come in the middle of a `print`.
        os.write(2, text.encode(errors="backslashreplace"))
