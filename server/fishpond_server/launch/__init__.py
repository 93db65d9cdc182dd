"""From what a user types as a BOT to a running process: finding it, its version, its build, its output."""

from .builds import build
from .process import Process, launch
from .program import Program, with_unique_names
from .resolving import resolve

__all__ = ["Process", "Program", "build", "launch", "resolve", "with_unique_names"]
