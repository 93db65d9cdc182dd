"""The signals that ask a command to stop."""

import signal
import sys

if sys.platform == "win32":
    # The last is Ctrl-Break.
    STOP = (signal.SIGINT, signal.SIGTERM, signal.SIGBREAK)
    HANG_UP: tuple[signal.Signals, ...] = ()
else:
    STOP = (signal.SIGINT, signal.SIGTERM)
    HANG_UP: tuple[signal.Signals, ...] = (signal.SIGHUP,)


def stop_or_hang_up() -> list[signal.Signals]:
    """Under nohup a run is meant to outlast its terminal, so then a hang-up is left out."""
    return [*STOP, *(number for number in HANG_UP if signal.getsignal(number) != signal.SIG_IGN)]
