"""`python -m fishpond_bots BOT` plays a house bot, a Python file or `-m MODULE` where FISHPOND_* say."""

import gc
import sys

from .go_fish.house import house_bot
from .kit.house import HOUSE_VERSIONS
from .kit.player import run


def main(words: list[str]) -> None:
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(line_buffering=True, errors="backslashreplace")
    # A history is thousands of small maps with no cycles, which the collector need not keep visiting.
    gc.set_threshold(50_000)
    try:
        if words[0] in HOUSE_VERSIONS:
            run(house_bot(words[0]), version=HOUSE_VERSIONS[words[0]])
        else:
            from .kit.loading import play_file

            play_file(words)
    except KeyboardInterrupt:
        sys.exit(130)


if __name__ == "__main__":
    main(sys.argv[1:]) if sys.argv[1:] else sys.exit(__doc__)
