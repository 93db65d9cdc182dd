"""A Windows with Python and a copy of this checkout, under Wine. All that makes up for Wine is here."""

import os
import shutil
import subprocess
import sys
import threading
from contextlib import contextmanager

from .command import ROOT, need

# Every Python process there runs this first.
_SITECUSTOMIZE = """
import sys
from importlib.machinery import PathFinder


def patch_trio(module):
    # It asks for a socket's handle in two ways, and Wine 8 knows only the usual one.
    ask = module._get_underlying_socket
    module._get_underlying_socket = lambda sock, which=None: ask(sock)


def patch_screen(module):
    # Wine's console says that it takes and sends escape codes, and does neither.
    module.is_win_vt100_enabled = module._is_win_vt100_input_enabled = lambda: False


PATCHES = {
    "trio._core._io_windows": patch_trio,
    "prompt_toolkit.output.windows10": patch_screen,
    "prompt_toolkit.input.win32": patch_screen,
}


class Patcher:
    @staticmethod
    def find_spec(name, path, target=None):
        if name in PATCHES:
            spec = PathFinder.find_spec(name, path)
            execute = spec.loader.exec_module
            spec.loader.exec_module = lambda module: (execute(module), PATCHES[name](module))
            return spec


sys.meta_path.insert(0, Patcher)
"""
_TOOLS = ("hypothesis", "pytest", "pytest-timeout", "pytest-trio", "pytest-xdist")
_NOT_COPIED = shutil.ignore_patterns(".*", "__pycache__", "fishpond.db*", "fishpond-*")


class Wine:
    def __init__(self, folder):
        self.checkout = folder / "fish pond"
        self.scripts = self.checkout / ".venv/Scripts"
        ours = {
            name: value for name, value in os.environ.items() if not name.startswith(("PYTHON", "PYTEST"))
        }
        self.env = ours | {
            "WINEPREFIX": str(folder / "prefix"),
            "WINEPATH": f"Z:{folder}/python".replace("/", "\\"),
            "WINEDEBUG": "-all",
            # numpy needs Microsoft's C library. The others would open dialogs, or write in the user's home.
            "WINEDLLOVERRIDES": "ucrtbase=n,b;winedbg.exe,winemenubuilder.exe,mscoree,mshtml=d",
            "LC_ALL": "C.UTF-8",
            # Only what is imported is then compiled.
            "PIP_COMPILE": "false",
        }

    def run(self, *command, cwd=None):
        """Its output, with its stderr. It must succeed."""
        # Python does not start there with a file for its output.
        process = subprocess.Popen(
            command,
            cwd=cwd or self.checkout,
            env=self.env,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        )
        lines = []
        # A process whose parent was killed while Wine was starting it never runs, and keeps the pipe open.
        reader = threading.Thread(target=lambda: lines.extend(process.stdout), daemon=True)
        reader.start()
        process.wait()
        reader.join(10)
        said = b"".join(lines).decode("cp1252", "replace").replace("\r\n", "\n")
        assert process.returncode == 0, said
        return said

    def make(self, *words):
        return self.run("wine", "cmd", "/c", "make", *words)

    def quietly(self, *command, check=True):
        """For what leaves Wine's own services running, since they would hold a pipe open."""
        nothing = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
        subprocess.run(command, env=self.env, check=check, **nothing)


@contextmanager
def open_wine(folder):
    need("wine", "wineserver", "micromamba")
    wine, python = Wine(folder), folder / "python"
    shutil.copytree(ROOT, wine.checkout, ignore=_NOT_COPIED)
    create = ["micromamba", "create", "--yes", "--quiet", "--prefix", python, "--platform", "win-64"]
    # Later ones call functions that Wine 8 lacks.
    subprocess.run([*create, "--channel", "conda-forge", "python=3.11"], check=True)
    (python / "Lib/sitecustomize.py").write_text(_SITECUSTOMIZE)
    # pip there would take minutes over these. It is left to find them installed, and to install fishpond.
    install = [sys.executable, "-m", "uv", "pip", "install", "--quiet", "--python-version", "3.11"]
    install += ["--python-platform", "windows", "--target", ".venv/Lib/site-packages"]
    subprocess.run([*install, "-r", "pyproject.toml", *_TOOLS], cwd=wine.checkout, check=True)
    (folder / "prefix").mkdir()
    try:
        # It stays for a minute after the last program, so that each command does not boot Windows again.
        wine.quietly("wineserver", "--persistent=60")
        wine.quietly("wine", "wineboot", "--init")
        wine.quietly("wine", "winecfg", "-v", "win10")
        yield wine
    finally:
        # It ends the processes of this prefix, and no others.
        wine.quietly("wineserver", "--kill", check=False)
