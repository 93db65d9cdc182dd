"""Records and pair counts as the bytes that are stored: msgpack, then its CRC-32. Part of the format."""

from typing import Any
from zlib import crc32

import msgpack

from fishpond_protocol.game.record import Record
from fishpond_protocol.games.built_in import pack_play, unpack_play

from .database import Database


def seal(packed: bytes) -> bytes:
    return packed + crc32(packed).to_bytes(4)


def unseal(db: Database, sealed: object) -> Any:
    if not isinstance(sealed, bytes) or seal(sealed[:-4]) != sealed:
        raise db.damaged("a stored record does not match its checksum")
    return msgpack.unpackb(sealed[:-4], use_list=False)


def pack_record(record: Record, packer: msgpack.Packer) -> bytes:
    """The fields in their order, less its notes and any last ones that are None."""
    fields: list[object] = list(record[:-2])
    while fields[-1] is None:
        fields.pop()
    if not record.digest:
        fields[7], fields[9] = pack_play(record.deck, record.moves)
    return seal(packer.pack(fields))


def unpack_record(db: Database, sealed: object) -> Record:
    fields = list(unseal(db, sealed))
    if isinstance(fields[7], bytes):
        fields[7], fields[9] = unpack_play(fields[7], fields[9])
    return Record(*fields)
