"""Adding all that one store holds to another. Doing it twice is the same as doing it once."""

from collections.abc import Sequence

from .database import Database
from .open_counts import find_bot
from .packing import unpack_record
from .runs import merge_runs
from .seasons import merge_seasons
from .writing import Writer

_MORE_DECKS = """ON CONFLICT (seed, game, players) DO UPDATE SET used = excluded.used
    WHERE excluded.used > decks.used"""


def merge(source: Database, target: Database) -> None:
    """Call it inside a transaction of the source. Both stores have today's format."""
    writer = Writer(target)
    with target.transaction(write=True):
        _merge_names(source, target)
        merge_runs(source, target)
        merge_seasons(source, target)
        target.insert("decks", source.run("SELECT * FROM decks"), _MORE_DECKS)
    for rows in source.scan("matches"):
        with target.transaction():
            known = target.among("SELECT id FROM matches WHERE id IN", [row[1] for row in rows])
        seen = {match for (match,) in known}
        add_packed(writer, source, [row[-1] for row in rows if row[1] not in seen])
    with target.transaction(write=True):
        _merge_open_counts(source, target)


def add_packed(writer: Writer, source: Database, records: Sequence[bytes]) -> None:
    if records:
        writer.add([unpack_record(source, record) for record in records], None, {})


def _merge_names(source: Database, target: Database) -> None:
    """Of two tokens for a name the later counts, and a ban or a closed registration in either store."""
    for rows in source.scan("names"):
        target.insert("names", rows, "ON CONFLICT DO NOTHING")
        for name, _, salt, digest, claimed, banned, removed in rows:
            later = max(claimed, removed)
            target.run(
                """UPDATE names SET salt = ?, digest = ?, claimed = ?
                WHERE name = ? AND claimed < ? AND removed < ?""",
                [salt, digest, claimed, name, later, later],
            )
            for column, value in (("banned", banned), ("removed", removed)):
                target.run(
                    f"UPDATE names SET {column} = ? WHERE name = ? AND {column} < ?", [value, name, value]
                )
    target.insert("revocations", source.run("SELECT * FROM revocations"), "ON CONFLICT DO NOTHING")
    [(closed,)] = source.run("SELECT closed FROM fishpond")
    target.run("UPDATE fishpond SET closed = ? WHERE closed < ?", [closed, closed])


def _merge_open_counts(source: Database, target: Database) -> None:
    for writer, count, game, players, name, version in source.run(
        """SELECT writer, open_counts.matches, game, players, name, version FROM open_counts
        JOIN bots ON bots.id = bot JOIN ladders ON ladders.id = ladder"""
    ):
        if bot := find_bot(target, (game, players, name, version)):
            target.insert("open_counts", [(writer, bot, count)], "ON CONFLICT DO NOTHING")
    target.run("UPDATE fishpond SET changes = changes + 1")
