"""The options that `play` and `watch` share."""

import argparse

from fishpond_protocol.errors import quote

from .options import Parser, whole


def add_telling(parser: Parser) -> None:
    parser.add_argument(
        "--pace",
        type=_seconds,
        default=0.9,
        metavar="SECONDS",
        help="how long each move is left on the screen; 0 for no pauses (default: %(default)s)",
    )
    parser.add_argument(
        "--plain", action="store_true", help="plain lines, as through a pipe; suits a screen reader"
    )
    parser.add_argument(
        "--patience",
        type=whole(0),
        default=60,
        metavar="SECONDS",
        help="how long to try to get back to a lost server (default: %(default)s)",
    )


def _seconds(text: str) -> float:
    try:
        if 0 <= float(text) <= 60:
            return float(text)
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"must be a number from 0 to 60, not {quote(text)}")
