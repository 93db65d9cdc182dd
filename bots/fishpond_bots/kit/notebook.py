"""Running a notebook's cells with IPython, which knows their syntax."""

import os
import re
import sys
import tempfile
from collections.abc import Callable
from importlib import invalidate_caches
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType
from typing import Any
from unittest.mock import MagicMock

from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

from .imports import PIP_INSTALL, code_cells

_WRITES = re.compile(r"\s*%%(?:writefile|file)\s+(?:-a\s+)?['\"]?([^'\"\n]*[^'\"\s])")


def run_notebook(notebook: bytes, module: ModuleType, note: Callable[[str], None]) -> dict[str, str]:
    """A cell that fails is noted, and the rest still run. Returns the Python files that it wrote, by path."""

    class Shell(InteractiveShell):
        def run_line_magic(self, magic_name: str, line: str, _stack_depth: int = 1) -> Any:
            """Such a line as `%matplotlib inline` must not take the imports under it along."""
            try:
                return super().run_line_magic(magic_name, line, _stack_depth + 1)
            except Exception as error:
                note(f"In cell {number}, %{magic_name} failed: {error!r:.200}")

    # Mounting a drive or downloading a file does nothing outside Colab.
    sys.modules["google.colab"] = colab = MagicMock()
    if not find_spec("google"):
        sys.modules["google"] = MagicMock(colab=colab, __path__=[])
    written, streams = [], (sys.stdout, sys.stderr)
    with tempfile.TemporaryDirectory() as profile:
        config = Config(HistoryManager={"enabled": False}, InteractiveShell={"colors": "nocolor"})
        shell: Any = Shell.instance(config=config, user_module=module, ipython_dir=profile)
        for number, cell in enumerate(code_cells(notebook), 1):
            if found := _WRITES.match(cell := re.sub(r"^(\s*%%\w+ .*?)/content/", r"\1", cell)):
                written.append(file := Path(found[1]).absolute())
                if file.is_relative_to(os.getcwd()):
                    file.parent.mkdir(parents=True, exist_ok=True)
            invalidate_caches()
            result = shell.run_cell(PIP_INSTALL.sub(r"\1pass", cell), silent=True)
            if error := result.error_before_exec or result.error_in_exec:
                note(f"Cell {number} failed: {error!r:.200}")
    sys.stdout, sys.stderr = streams
    return {str(file): file.read_text("utf-8") for file in written if file.suffix == ".py" and file.is_file()}
