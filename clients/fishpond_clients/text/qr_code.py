"""A link as a QR code in the terminal, for a phone's camera."""

import sys
from io import StringIO

import segno

# A camera needs dark on light, whatever colours the terminal has. The blocks are the light squares.
_WHITE_ON_BLACK, _USUAL = "\x1b[97;40m", "\x1b[0m"


def print_qr_code(link: str) -> None:
    code, drawn = segno.make_qr(link), StringIO()
    blocks = "utf" in sys.stdout.encoding.lower()
    # Without blocks it is drawn with escape codes alone.
    if blocks or sys.stdout.isatty():
        code.terminal(drawn, border=2, compact=blocks)
    for row in drawn.getvalue().splitlines():
        print(f"{_WHITE_ON_BLACK}{row}{_USUAL}" if sys.stdout.isatty() else row, flush=True)
