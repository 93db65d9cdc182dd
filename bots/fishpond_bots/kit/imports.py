"""Where a bot's imports are looked for, and which of its own files they lead to. Nothing is run."""

import ast
import json
import os
import re
import warnings
from _thread import allocate_lock
from collections.abc import Iterable, Iterator

#: In a notebook, such a line is a requirement, and is not run.
PIP_INSTALL = re.compile(r"^([ \t]*)[!%](?:\S+ -m |uv )?pip3? install (.*)", re.MULTILINE)
_KIT = "fishpond_bots"
# Python 3.11 fails if two threads parse at once.
_PARSING = allocate_lock()


def own_modules(script: str, folder: str) -> dict[str, ast.Module]:
    """By path, a script that starts in `folder` and its own modules that it imports. Raises OSError."""
    trees: dict[str, ast.Module] = {}
    unread, roots = [script], roots_of(script, folder)
    while unread:
        if (path := unread.pop()) not in trees:
            trees[path] = _parse(path)
            for level, dotted in _imports(trees[path]):
                starts = [os.path.normpath(os.path.join(path, *[".."] * level))] if level else roots
                unread += next(filter(None, (_module_files(start, dotted) for start in starts)), [])
    return trees


def connects_by_itself(trees: Iterable[ast.Module]) -> bool:
    """Whether these modules import the kit's `run`, or name FISHPOND_PORT."""
    nodes = [node for tree in trees for node in ast.walk(tree)]
    kit = {node.asname or node.name for node in nodes if isinstance(node, ast.alias) and node.name == _KIT}
    for node in nodes:
        match node:
            case ast.Constant(value=str(text)) if "FISHPOND_PORT" in text or text == "FISHPOND_":
                return True
            case ast.ImportFrom(module=module, names=names) if module == _KIT:
                calls_run = any(isinstance(each, ast.Name) and each.id == "run" for each in nodes)
                if any(alias.name == "run" or (alias.name == "*" and calls_run) for alias in names):
                    return True
            case ast.Attribute(value=ast.Name(id=holder), attr="run") if holder in kit:
                return True
    return False


def code_cells(notebook: bytes) -> list[str]:
    """Raises ValueError."""
    try:
        cells = json.loads(notebook)["cells"]
        return [
            "".join(cell["source"]).replace("\r\n", "\n") for cell in cells if cell["cell_type"] == "code"
        ]
    except (KeyError, TypeError, RecursionError) as error:
        raise ValueError(error) from None


def roots_of(script: str, folder: str) -> list[str]:
    """Where its modules may be: beside it, and where an editor or `pip install -e .` would look."""
    beside = os.path.dirname(script)
    roots = [beside, os.path.dirname(os.path.realpath(script)), package_root(script), folder]
    return list(
        filter(os.path.isdir, dict.fromkeys([*roots, *(os.path.join(at, "src") for at in (folder, beside))]))
    )


def _module_files(folder: str, dotted: str) -> list[str]:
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


def _parse(path: str) -> ast.Module:
    with open(path, "rb") as file:
        source = file.read()
    try:
        if path.lower().endswith(".ipynb"):
            # Only IPython can read the rest of a cell.
            source = "\n".join(
                re.findall(r"(?m)^(?:import|from \S+ import) [\w., *]+$", "\n".join(code_cells(source)))
            ).encode()
        with _PARSING, warnings.catch_warnings(action="ignore"):
            return ast.parse(source)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        # Running it will show the author what is wrong.
        return ast.Module([], [])
