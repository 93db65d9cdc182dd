"""What tells one ladder from another in the column `game`: a game, and for a season more than that."""

from fishpond_protocol.game.record import Record

#: True of the open ladders alone.
IS_OPEN = "ladders.game = REPLACE(ladders.game, '/', '')"


def season_key(game: str, season: str, stage: str) -> str:
    """Each stage of a season has ratings of its own. Pass this where a query takes a game."""
    return f"{game}/{season}/{stage}"


def key_of(record: Record) -> str:
    return season_key(record.game, record.season, record.stage or "") if record.season else record.game


def is_open(key: str) -> bool:
    return "/" not in key
