"""`python -m fishpond_bots BOT` plays a house bot, a .py file or `-m MODULE` where FISHPOND_* say."""

import gc
import sys
from importlib import import_module

from .house import HOUSE_VERSIONS
from .kit import run
from .loading.finding import bot_in


def main(words: list[str]) -> None:
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(line_buffering=True, errors="backslashreplace")
    # A history is thousands of small maps with no cycles, which the collector need not keep visiting.
    gc.set_threshold(50_000)
    if words[0] in HOUSE_VERSIONS:
        run(bot_in(import_module(f"{__package__}.house.{words[0]}")), version=HOUSE_VERSIONS[words[0]])
    else:
        from .file_bot import play_file

        play_file(words)


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    try:
        main(sys.argv[1:])
    except KeyboardInterrupt:
        sys.exit(130)
