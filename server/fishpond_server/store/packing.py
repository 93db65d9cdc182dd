"""Records and pair counts as the bytes that are stored: msgpack, then its CRC-32. Part of the format."""

from operator import itemgetter
from typing import Any
from zlib import crc32

import msgpack

from fishpond_protocol.game.record import Record
from fishpond_protocol.games.go_fish.cards import CARDS, RANKS

from .database import Database

_CARD_CODES = {card: code for code, card in enumerate(CARDS)}
# A move is one character: one byte of UTF-8 for a rank, and mostly two for a card.
_MOVE_CODES = {
    move: chr(code)
    for code, move in enumerate((target, what) for what in (*RANKS, *CARDS) for target in range(6))
}
_MOVES = {code: move for move, code in _MOVE_CODES.items()}


def seal(packed: bytes) -> bytes:
    return packed + crc32(packed).to_bytes(4)


def unseal(db: Database, sealed: object) -> Any:
    if not isinstance(sealed, bytes) or seal(sealed[:-4]) != sealed:
        raise db.damaged("a stored record does not match its checksum")
    return msgpack.unpackb(sealed[:-4], use_list=False)


def pack_record(record: Record, packer: msgpack.Packer) -> bytes:
    """The fields in their order, with the deck and the moves in short form."""
    fields: list[object] = list(record if record.season else record[:-2])
    fields[7] = bytes(itemgetter(*record.deck)(_CARD_CODES))
    fields[9] = "".join(itemgetter(*record.moves)(_MOVE_CODES)) if record.moves else ""
    return seal(packer.pack(fields))


def unpack_record(db: Database, sealed: object) -> Record:
    fields = list(unseal(db, sealed))
    fields[7] = itemgetter(*fields[7])(CARDS)
    fields[9] = tuple(map(_MOVES.__getitem__, fields[9]))
    return Record(*fields)
