"""Shuffling, and the commitment that lets a player check a deal afterwards."""

import os
import struct
from collections.abc import Sequence
from hashlib import sha256, shake_256
from typing import NamedTuple

from .variants import MAX_PLAYERS, read_game

_KEYS = struct.Struct(">52Q")
_SEEDS = struct.Struct(f">{MAX_PLAYERS}I")
_SALT_BYTES = 16
_ENTROPY = _KEYS.size + _SEEDS.size + _SALT_BYTES


class Deal(NamedTuple):
    """Everything that chance decides about a match."""

    deck: tuple[str, ...]
    salt: str
    seeds: tuple[int, ...]


def fresh_deal(game: str, players: int) -> Deal:
    """A deal from the system's entropy: no number of others helps to predict it."""
    return _deal_from(os.urandom(_ENTROPY), game, players)


def seeded_deal(seed: int, game: str, players: int, index: int) -> Deal:
    """Deal number `index` of a seed, the same on every machine and Python version."""
    text = f"{seed}/{read_game(game).name}/{players}/{index}"
    return _deal_from(shake_256(text.encode()).digest(_ENTROPY), game, players)


def resalted(deal: Deal) -> Deal:
    """For a deal that is played again: with a new salt, its commitment is unlike any earlier one."""
    return deal._replace(salt=os.urandom(_SALT_BYTES).hex())


def commitment(deck: Sequence[str], salt: str) -> str:
    """What `start` promises of a deck. Compare it with this, of the `deck` and `salt` in `end`."""
    return sha256(f"{salt}:{''.join(deck)}".encode()).hexdigest()


def _deal_from(entropy: bytes, game: str, players: int) -> Deal:
    # The deck, the seeds and the salt come from separate bytes, so none tells of another.
    keys = dict(zip(read_game(game).cards, _KEYS.unpack_from(entropy), strict=False))
    seeds = _SEEDS.unpack_from(entropy, _KEYS.size)
    return Deal(
        tuple(sorted(keys, key=keys.__getitem__)),
        entropy[-_SALT_BYTES:].hex(),
        tuple([seed >> 1 for seed in seeds[:players]]),
    )
