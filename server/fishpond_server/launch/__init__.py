"""From what a user types as a BOT to a running process: finding it, its version, its build, its output."""

from .builds import build
from .command import Process
from .confinement import Confinement, HostError
from .process import launch
from .program import Program, with_unique_names
from .resolving import resolve
from .sandbox.self_test import require_sandbox

__all__ = [
    "Confinement",
    "HostError",
    "Process",
    "Program",
    "build",
    "launch",
    "require_sandbox",
    "resolve",
    "with_unique_names",
]
