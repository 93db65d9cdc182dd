import trio

from .child import run_as_child

trio.run(run_as_child)
