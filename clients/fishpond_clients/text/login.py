"""Logging in under the player's name, and exiting cleanly on a signal."""

import getpass
import signal
from collections.abc import Callable
from typing import NoReturn

from fishpond_bots.kit.address import Address
from fishpond_bots.kit.client import Client
from fishpond_bots.kit.house import HOUSE_NAMES
from fishpond_bots.kit.tokens import token_for
from fishpond_protocol.wire.client import Refused
from fishpond_protocol.wire.names import name_like
from fishpond_server.system.signals import HANG_UP, STOP

from ..output import name_refused


def usual_name() -> str:
    """The login name, or as much of it as is a valid name that no house bot has."""
    try:
        login = getpass.getuser()
    except (KeyError, OSError):
        login = ""
    name = name_like(login)[:28]
    return name if name and name.lower() not in HOUSE_NAMES else "player"


def connect(address: Address, name: str | None, patience: float, notify: Callable[[str], None]) -> Client:
    """With the remembered token. With no `name`, the usual one gets a number if somebody else has it."""
    usual = usual_name()
    refusals = []
    for attempt in [name] if name else [usual, *(f"{usual}-{number}" for number in range(2, 8))]:
        token = token_for(address, attempt)
        try:
            return Client(address, attempt, token=token, live=True, patience=patience, notify=notify).start()
        except Refused as refusal:
            if refusal.code != "bad_token":
                raise
            refusals.append(refusal)
            # No other new name would get in. If the wording changes, they are merely tried.
            if "Registration is closed" in str(refusal):
                break
    raise name_refused(refusals[0], name or usual)


def exit_on_signals() -> None:
    """Unwind, so that the terminal is restored, the match stored and the bots ended."""

    def leave(number: int, frame: object) -> NoReturn:
        signal.signal(number, signal.SIG_IGN)
        raise SystemExit(128 + number)

    for number in (*STOP, *HANG_UP):
        # Not Ctrl-C, for which Python has a handler.
        if signal.getsignal(number) == signal.SIG_DFL:
            signal.signal(number, leave)
