"""The signals that ask a command to stop."""

import signal
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import trio

if sys.platform == "win32":
    # The last is Ctrl-Break.
    STOP = (signal.SIGINT, signal.SIGTERM, signal.SIGBREAK)
    HANG_UP: tuple[signal.Signals, ...] = ()
else:
    STOP = (signal.SIGINT, signal.SIGTERM)
    HANG_UP: tuple[signal.Signals, ...] = (signal.SIGHUP,)


class Interruption:
    """The signal that cut a block short, if one did."""

    signal: int | None = None


@asynccontextmanager
async def until_signal() -> AsyncIterator[Interruption]:
    """Ctrl-C, SIGTERM or SIGHUP leaves the block as if it had ended."""
    interruption = Interruption()
    # Under nohup a run is meant to outlast its terminal.
    hang_up = [number for number in HANG_UP if signal.getsignal(number) != signal.SIG_IGN]
    with trio.open_signal_receiver(*STOP, *hang_up) as signals:
        async with trio.open_nursery() as nursery:

            async def listen() -> None:
                # Later signals are taken too, so that none cuts the clean-up short.
                async for number in signals:
                    interruption.signal = interruption.signal or number
                    block.cancel()

            with trio.CancelScope() as block:
                nursery.start_soon(listen)
                yield interruption
            nursery.cancel_scope.cancel()
