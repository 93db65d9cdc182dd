"""Where a bot's imports are looked for, and which of its own files they lead to. Nothing is run."""

import ast
import os
import warnings
from collections.abc import Iterator, Sequence
from typing import NamedTuple


class Sources(NamedTuple):
    #: By path, a script and the modules of its own that it imports, directly or not.
    trees: dict[str, ast.Module]
    #: The top-level names of what they import from elsewhere.
    external: set[str]


def read_sources(script: str, roots: Sequence[str]) -> Sources:
    """Raises OSError."""
    sources, unread = Sources({}, set()), [script]
    while unread:
        path = unread.pop()
        if path in sources.trees:
            continue
        tree = sources.trees[path] = _parse(path)
        for level, dotted in _imports(tree):
            starts = [os.path.normpath(os.path.join(path, *[".."] * level))] if level else roots
            files = next(filter(None, (module_files(start, dotted) for start in starts)), [])
            unread += files
            if not (files or level):
                sources.external.add(dotted.partition(".")[0])
    return sources


def module_files(folder: str, dotted: str) -> list[str]:
    """The files under `folder` that importing a name would run."""
    files: list[str] = []
    for part in dotted.split("."):
        folder = os.path.join(folder, part)
        files += filter(os.path.isfile, (f"{folder}.py", os.path.join(folder, "__init__.py")))
    return files


def script_of(module: str, folder: str) -> str | None:
    """The file that `python -m MODULE` runs in `folder`, if it is one of that folder's."""
    stems = [os.path.join(root, *module.split(".")) for root in (folder, os.path.join(folder, "src"))]
    files = (file for stem in stems for file in (os.path.join(stem, "__main__.py"), f"{stem}.py"))
    return next(filter(os.path.isfile, files), None)


def further_roots(script: str, folder: str) -> list[str]:
    """Where a script that starts in `folder` may have modules, besides next to itself.

    These are what an editor or `pip install -e .` would put on the path, and where a link leads.
    """
    beside = os.path.dirname(script)
    roots = [os.path.dirname(os.path.realpath(script)), package_root(script), folder]
    roots += [os.path.join(folder, "src"), os.path.join(beside, "src")]
    return [root for root in dict.fromkeys(roots) if root != beside and os.path.isdir(root)]


def added_roots(script: str) -> list[str]:
    """The folders that a script seems to put on `sys.path`, going by the text in those calls."""
    beside, tree = os.path.dirname(script), _parse(script)
    values = {ast.unparse(node.targets[0]): node.value for node in tree.body if isinstance(node, ast.Assign)}
    roots = []
    for node in ast.walk(tree):
        if isinstance(node, ast.Call) and ast.unparse(node.func) in ("sys.path.insert", "sys.path.append"):
            named = [values.get(part.id, part) for part in ast.walk(node) if isinstance(part, ast.Name)]
            parts = [part for each in (*named, node) for part in _texts(each)]
            roots += [os.path.normpath(os.path.join(beside, up, *parts)) for up in (".", "..")]
    return list(filter(os.path.isdir, roots))


def package_root(script: str) -> str:
    """The nearest folder above a file that is not a package."""
    folder = os.path.dirname(script)
    while os.path.isfile(os.path.join(folder, "__init__.py")) and folder != os.path.dirname(folder):
        folder = os.path.dirname(folder)
    return folder


def relative_depth(tree: ast.Module) -> int:
    """The most dots that begin any of a file's imports."""
    return max((level for level, _ in _imports(tree)), default=0)


def _imports(tree: ast.Module) -> Iterator[tuple[int, str]]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from ((0, alias.name) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            prefix = f"{node.module}." if node.module else ""
            yield from ((node.level, prefix + alias.name) for alias in node.names)


def _texts(node: ast.AST) -> Iterator[str]:
    """The strings in an expression, from left to right."""
    if isinstance(node, ast.Constant) and isinstance(node.value, str):
        yield node.value.lstrip("/")
    for child in ast.iter_child_nodes(node):
        yield from _texts(child)


def _parse(path: str) -> ast.Module:
    with open(path, "rb") as file:
        source = file.read()
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(source)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        # Running it will show the author what is wrong.
        return ast.Module([], [])
