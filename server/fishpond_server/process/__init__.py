"""Starting a command, holding it to its limits and its core, and ending all that it started."""

from .affinity import cores, own_core
from .command import Process, ResourceLimits, Sink, run_command
from .output import Log, Tail
