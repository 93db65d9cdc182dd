"""Running a bot's file in this process."""

import ast
import builtins
import os
import sys
from collections.abc import Callable, Iterator
from importlib import import_module, machinery
from importlib.util import spec_from_file_location
from types import ModuleType
from typing import Any

from .imports import Sources, further_roots, package_root, read_sources, relative_depth
from .main_block import OTHER_NAME, switch_off
from .names import bound

# What the kit loads only when it is needed, by when a file of the bot's may have taken a library's name.
_LATER = (
    "traceback",
    "unicodedata",
    "fishpond_bots.tokens",
    "fishpond_bots.local_play",
    "fishpond_bots.inference.sampler",
    "fishpond_bots.inference.tracker",
)


class Script:
    """A bot's file, and the `module` that it runs in, which takes the place of `__main__`."""

    def __init__(self, path: str, module_name: str | None) -> None:
        """`module_name` is for a file that was named with -m."""
        self.path = os.path.abspath(path)
        self.module = ModuleType("__main__")
        self._name = module_name
        self.roots = [os.getcwd() if module_name else os.path.dirname(self.path)]
        self.roots += further_roots(self.path, os.getcwd())

    def run(self, source: bytes, arguments: list[str], with_block: bool) -> None:
        """Whatever the file raises passes through."""
        sources = read_sources(self.path, self.roots)
        name = self._name or self._name_in_package(sources.trees[self.path])
        self._open_imports(sources)
        sys.argv = [self.path, *arguments]
        module = sys.modules["__main__"] = sys.modules[OTHER_NAME] = self.module
        vars(module).update(__file__=self.path, __builtins__=builtins, __fishpond_name__=OTHER_NAME)
        module.__loader__ = _Loader("__main__", self.path)
        if name:
            module.__spec__ = spec_from_file_location(name, self.path, submodule_search_locations=None)
            module.__package__ = name.rpartition(".")[0]
        code: Any = source
        if not with_block and b"__name__" in source:
            switch_off(code := compile(source, self.path, "exec", ast.PyCF_ONLY_AST, dont_inherit=True))
        code = compile(code, self.path, "exec", dont_inherit=True)
        if self._name and module.__package__:
            import_module(module.__package__)
        exec(code, vars(module))

    def _name_in_package(self, tree: ast.Module) -> str | None:
        """A file with relative imports runs as it would under -m."""
        if not (depth := relative_depth(tree)):
            return None
        root = min(package_root(self.path), os.path.normpath(self.path + "/.." * (depth + 1)), key=len)
        if root not in self.roots:
            self.roots.append(root)
        return os.path.splitext(os.path.relpath(self.path, root))[0].replace(os.sep, ".")

    def _open_imports(self, sources: Sources) -> None:
        first, *others = self.roots
        taken = [
            name
            for entry in _entries(first)
            if (name := entry.removesuffix(".py")) in sys.stdlib_module_names or name in sys.modules
        ]
        if taken:
            for name in _LATER:
                import_module(name)
        for name in taken:
            if name in sys.modules and self._means_own_module(name, sources):
                for loaded in [each for each in sys.modules if each.partition(".")[0] == name]:
                    del sys.modules[loaded]
        # The bot's packages come before any installed copy of them, but only one folder hides a library.
        own = [root for root in others if any(path.startswith(root + os.sep) for path in sources.trees)]
        installed = next(
            (at for at, entry in enumerate(sys.path) if entry.endswith("-packages")), len(sys.path)
        )
        sys.path[installed:installed] = own
        sys.path[:] = [first, *sys.path, *(root for root in others if root not in own)]
        sys.path_hooks.insert(0, _finder_under({os.path.dirname(path) for path in sources.trees}))

    def _means_own_module(self, name: str, sources: Sources) -> bool:
        """Whether `import random` means the random.py beside the bot, which could also be another bot."""
        stem = os.path.join(self.roots[0], name)
        own = [path for path in (f"{stem}.py", f"{stem}/__init__.py") if path in sources.trees]
        if not own or own[0] == self.path or name in sys.builtin_module_names:
            return False
        used = {word for tree in sources.trees.values() for word in _taken_from(name, tree)}
        defined = {*bound(sources.trees[own[0]].body), *(file.removesuffix(".py") for file in _entries(stem))}
        lacking = any(not hasattr(sys.modules[name], word) for word in used)
        return lacking or bool(used and used <= defined)


def _taken_from(name: str, tree: ast.Module) -> Iterator[str]:
    """The names that a file takes from a module."""
    nodes = list(ast.walk(tree))
    aliases = {name} | {node.asname for node in nodes if isinstance(node, ast.alias) and node.name == name}
    for node in nodes:
        match node:
            case ast.Attribute(value=ast.Name(id=holder), attr=word) if holder in aliases:
                yield word
            case ast.ImportFrom(module=str(module), level=0) if module.partition(".")[0] == name:
                yield from module.split(".")[1:2] or (alias.name for alias in node.names)


def _entries(folder: str) -> list[str]:
    try:
        return os.listdir(folder)
    except OSError:
        return []


class _Loader(machinery.SourceFileLoader):
    def path_stats(self, path: str) -> dict[str, int]:
        # Python trusts old bytecode if its source has the same size, and a time within the same second.
        # A quick edit can have both, and so can a file out of an archive.
        status = os.stat(path)
        return {"mtime": hash((status.st_mtime_ns, status.st_ctime_ns)) & 0xFFFFFFFF, "size": status.st_size}


def _finder_under(folders: set[str]) -> Callable[[str], machinery.FileFinder]:
    def finder(path: str) -> machinery.FileFinder:
        if path not in folders:
            raise ImportError(path)
        return machinery.FileFinder(
            path,
            (machinery.ExtensionFileLoader, machinery.EXTENSION_SUFFIXES),
            (_Loader, machinery.SOURCE_SUFFIXES),
            (machinery.SourcelessFileLoader, machinery.BYTECODE_SUFFIXES),
        )

    return finder
