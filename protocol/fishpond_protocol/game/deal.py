"""What chance decides about a match, and the commitment that lets a player check it afterwards."""

import os
import struct
from collections.abc import Sequence
from hashlib import sha256, shake_256
from typing import Any, NamedTuple

from .record import MAX_PLAYERS, Move
from .ruleset import Ruleset

_DECK_BYTES = 416
_SEEDS = struct.Struct(f">{MAX_PLAYERS}I")
_SALT_BYTES = 16
_ENTROPY = _DECK_BYTES + _SEEDS.size + _SALT_BYTES


class Deal(NamedTuple):
    deck: tuple[str, ...]
    salt: str
    seeds: tuple[int, ...]
    #: For a match of one turn: the moves that lead to it.
    opening: Sequence[Move] | None = None


def fresh_deal(game: Ruleset[Any], players: int) -> Deal:
    """A deal from the system's entropy: no number of others helps to predict it."""
    return _deal_from(os.urandom(_ENTROPY), game, players)


def seeded_deal(seed: int, game: Ruleset[Any], players: int, index: int) -> Deal:
    """Deal number `index` of a seed, the same on every machine and Python version."""
    text = f"{seed}/{game.name}/{players}/{index}"
    return _deal_from(shake_256(text.encode()).digest(_ENTROPY), game, players)


def resalted(deal: Deal) -> Deal:
    """For a deal that is played again: with a new salt, its commitment is unlike any earlier one."""
    return deal._replace(salt=os.urandom(_SALT_BYTES).hex())


def commitment(deck: Sequence[str], salt: str) -> str:
    """What `start` promises of a deck. Compare it with this, of the `deck` and `salt` in `end`."""
    return sha256(f"{salt}:{''.join(deck)}".encode()).hexdigest()


def _deal_from(entropy: bytes, game: Ruleset[Any], players: int) -> Deal:
    # The deck, the seeds and the salt come from separate bytes, so none tells of another.
    seeds = _SEEDS.unpack_from(entropy, _DECK_BYTES)
    return Deal(
        game.deck_from(entropy[:_DECK_BYTES]),
        entropy[-_SALT_BYTES:].hex(),
        tuple([seed >> 1 for seed in seeds[:players]]),
    )
