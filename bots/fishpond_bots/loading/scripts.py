"""Whether a file must run as a script, `__main__` block and all. Nothing is run to find out."""

import ast
import builtins
import os
import re
import sys
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from enum import Enum
from importlib.machinery import PathFinder

from . import main_block
from .imports import added_roots, read_sources
from .names import Definitions, Function, attributes, bound, in_scope, read, set_as_global

_CONNECTING = re.compile(r"connect|open_tcp_stream|^remote$|^dial", re.IGNORECASE)


class Start(Enum):
    WITHOUT_BLOCK = "a bot, whose block is left out"
    WITH_BLOCK = "a bot that needs a name which only its block sets"
    BY_KIT = "a script that uses the kit"
    BY_ITSELF = "a script that speaks the wire, or in which no bot can be seen"


def how_to_start(script: str, roots: Sequence[str]) -> Start:
    """Raises OSError."""
    try:
        return _Code(script, roots).start()
    except RecursionError:
        return Start.WITHOUT_BLOCK


class _Code:
    def __init__(self, script: str, roots: Sequence[str]) -> None:
        trees, self._external = read_sources(script, [*roots, *added_roots(script)])
        nodes = [node for tree in trees.values() for node in ast.walk(tree)]
        self._imports = [node for node in nodes if isinstance(node, ast.Import | ast.ImportFrom)]
        # These are read before the trees are taken apart.
        holders = [node.body for node in nodes if isinstance(node, ast.ClassDef)]
        holders += [tree.body for path, tree in trees.items() if path != script]
        self._none_attributes = [name for body in holders for name in _placeholders(body)]
        self._set_attributes = Counter(name for body in holders for name in bound(body))
        self._set_attributes.update(
            node.attr for node in nodes if isinstance(node, ast.Attribute) and type(node.ctx) is ast.Store
        )
        self._set_globals = Counter(set_as_global(trees.values()))
        self._file = set(ast.walk(trees[script]))
        self._always, self._block = main_block.split(trees.pop(script))
        self._modules = [statement for tree in trees.values() for statement in main_block.split(tree)[0]]
        self._definitions = Definitions([*self._always, *self._block, *self._modules])

    def start(self) -> Start:
        everything = [*self._always, *self._block, *self._modules]
        running = self._definitions.reached(node for node in everything if not _is_definition(node))
        from_block = self._definitions.reached(node for node in self._block if not _is_definition(node))
        if self._calls_the_kit(from_block):
            return Start.BY_KIT
        uses_kit = "fishpond_bots" in self._external
        bots = self._definitions.bots()
        if self._speaks_the_wire(running) or not (bots or uses_kit or self._imports_a_bot()):
            return Start.BY_KIT if uses_kit else Start.BY_ITSELF
        if self._block and self._needs_block(bots, from_block):
            return Start.WITH_BLOCK
        return Start.WITHOUT_BLOCK

    def _calls_the_kit(self, code: Collection[ast.AST]) -> bool:
        functions, modules = set(), set()
        for node in self._imports:
            origin = getattr(node, "module", None) or ""
            for alias in node.names:
                if (origin or alias.name).partition(".")[0] == "fishpond_bots":
                    if alias.name in ("run", "*"):
                        functions.add(alias.asname or "run")
                    modules.update(bound([alias]))
        # A `run` of the file's own hides the one that came with `import *`.
        functions -= set(bound(filter(_is_definition, self._always)))
        for piece in code:
            if functions & read(piece):
                return True
            for part in ast.walk(piece):
                if isinstance(part, ast.Attribute) and part.attr == "run" and modules & read(part):
                    return True
        return False

    def _speaks_the_wire(self, code: Collection[ast.AST]) -> bool:
        parts = [part for node in code for part in ast.walk(node)]
        texts = {part.value for part in parts if isinstance(part, ast.Constant) and type(part.value) is str}
        names = attributes(code).union(*map(read, code))
        addressed = not texts.isdisjoint(("FISHPOND_PORT", "FISHPOND_")) or {"hello", "queue"} <= texts
        if addressed and any(map(_CONNECTING.search, names)):
            return True
        used = {
            (getattr(node, "module", None) or alias.name).partition(".")[0]
            for node in self._imports
            for alias in node.names
            if alias.name == "*" or names.intersection(bound([alias]))
        }
        return any(map(_is_client_library, used & self._external))

    def _imports_a_bot(self) -> bool:
        return "choose" in bound(self._always)

    def _needs_block(self, bots: list[ast.AST], from_block: set[ast.AST]) -> bool:
        always, block = self._always, self._block
        in_block = {part for node in block for part in ast.walk(node)}
        # An opponent that the block defines for itself is not the bot.
        outside = [node for node in bots if node not in in_block]
        if not (outside or self._imports_a_bot()) and (bots or "choose" in bound(block)):
            return True
        own = [node for node in outside if node in self._file]
        playing = self._definitions.reached(own or outside, attributes(from_block) - {"choose", "end"})
        loading = [node for node in in_scope(always) if isinstance(node, ast.Name)]
        needed = set().union(*(read(node) for node in [*playing, *loading] if node in self._file))

        at_load = self._definitions.reached(node for node in always if not _is_definition(node))
        for_block = from_block - playing - at_load
        globals_for_block = Counter(set_as_global(for_block))
        elsewhere = Counter(bound(always)) + (self._set_globals - globals_for_block)
        # `model = None` sets nothing that a bot can use, unless it looks whether the name is set.
        tested = _tested(playing)
        elsewhere -= Counter(name for name in _placeholders(always) if name not in tested)
        if "*" in elsewhere:
            elsewhere.update(bound(self._modules))
        missing = needed - set(elsewhere) - set(vars(builtins)) - {"__file__"}
        by_block = {*bound(block), *globals_for_block}
        if missing & by_block or (missing and "*" in by_block and "*" not in elsewhere):
            return True
        # As in Bot.model = load(), or config.model = load().
        holders = {*bound(filter(_is_definition, always)), *bound(self._imports)} - self._external
        fields = Counter(
            node.attr
            for node in in_scope(block)
            if isinstance(node, ast.Attribute) and type(node.ctx) is ast.Store and holders & read(node)
        )
        unset = Counter(name for name in self._none_attributes if name not in tested)
        return any(
            fields[name] + unset[name] >= self._set_attributes[name]
            for name in fields.keys() & attributes(playing)
        )


def _is_definition(node: ast.AST) -> bool:
    return isinstance(node, Function | ast.ClassDef)


def _placeholders(statements: Iterable[ast.stmt]) -> list[str]:
    """The names that these statements set to None."""
    assignments = (node for node in in_scope(statements) if isinstance(node, ast.Assign | ast.AnnAssign))
    return bound(
        node for node in assignments if isinstance(node.value, ast.Constant) and node.value.value is None
    )


def _tested(code: Iterable[ast.AST]) -> set[str]:
    """The names and attributes that are asked for their truth, or compared with None."""
    tests: list[ast.expr] = []
    for part in (part for node in code for part in ast.walk(node)):
        match part:
            case ast.If(test=test) | ast.IfExp(test=test) | ast.UnaryOp(op=ast.Not(), operand=test):
                tests.append(test)
            case ast.Compare(left=test, comparators=[ast.Constant(value=None)]):
                tests.append(test)
            case ast.BoolOp(values=values):
                tests += values
    return {test.id for test in tests if isinstance(test, ast.Name)} | {
        test.attr for test in tests if isinstance(test, ast.Attribute)
    }


def _is_client_library(name: str) -> bool:
    """Whether an installed package is another's kit, which connects for the bot."""
    if (
        name in sys.stdlib_module_names
        or name.startswith("fishpond_")
        or not (spec := PathFinder.find_spec(name))
    ):
        return False
    with suppress(OSError):
        folders = spec.submodule_search_locations or ()
        files = [entry.path for folder in folders for entry in os.scandir(folder)] or [spec.origin or ""]
        # No such kit is as large as numpy, which would take long to read.
        for path in files if len(files) <= 30 else ():
            if path.endswith(".py"):
                with open(path, "rb") as file:
                    if b"FISHPOND_PORT" in file.read():
                        return True
    return False
