"""The addresses of pages."""

from urllib.parse import urlencode

from ..store import Bot

# A browser takes "." and ".." in a path for directions, however they are escaped. No name or id has a "~".
_MARK = "~"


def ladder_link(game: str | None = None, players: int | None = None) -> str:
    return _link("/standings", game=game, players=players)


def name_link(name: str, game: str | None = None, players: int | None = None, **query: str | None) -> str:
    return _link(f"/bots/{_segment(name)}", game=game, players=players, **query)


def bot_link(bot: Bot, **query: str | None) -> str:
    return name_link(bot.name, bot.game, bot.players, version=bot.version, **query)


def match_link(match: str, **query: int | None) -> str:
    return _link(f"/matches/{_segment(match)}", **query)


def read_segment(segment: str) -> str:
    return segment.removeprefix(_MARK)


def _segment(text: str) -> str:
    return _MARK + text if text in (".", "..") else text


def _link(path: str, **query: object) -> str:
    given = urlencode({key: value for key, value in query.items() if value is not None})
    return f"{path}?{given}" if given else path
