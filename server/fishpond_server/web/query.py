"""Reading a page's parameters. Unknown ones are ignored, since other sites add their own to links."""

import re
from collections.abc import Collection

from starlette.exceptions import HTTPException
from starlette.requests import Request

from fishpond_protocol.errors import BadRules
from fishpond_protocol.game.record import MAX_PLAYERS, MIN_PLAYERS
from fishpond_protocol.games.built_in import built_in
from fishpond_protocol.wording import quote

_HOST = re.compile(r"(\w[\w.-]{0,252}|\[[\da-fA-F:.]{2,45}\])(:\d{1,5})?")


def text(request: Request, name: str, pattern: str, rule: str) -> str | None:
    values = request.query_params.getlist(name)
    if len(values) > 1:
        raise HTTPException(400, f"The parameter {name} is given {len(values)} times. Give it once.")
    if values and not re.fullmatch(pattern, values[0]):
        raise bad(name, rule, values[0])
    return values[0] if values else None


def choice(request: Request, name: str, choices: Collection[str]) -> str | None:
    return text(request, name, "|".join(map(re.escape, choices)), f"one of {', '.join(choices)}")


def ladder(request: Request, others: Collection[str]) -> tuple[str | None, int | None]:
    """`others` are the games here that are not built in."""
    players = choice(request, "players", [str(count) for count in range(MIN_PLAYERS, MAX_PLAYERS + 1)])
    game = text(request, "game", ".+", "a game's name")
    try:
        return game if not game or game in others else built_in(game).name, int(players) if players else None
    except BadRules as error:
        raise HTTPException(400, f"The parameter game is wrong: {error}") from None


def host(request: Request) -> str:
    """The name by which the reader reached us, for commands that they may paste into a shell."""
    found = _HOST.fullmatch(request.headers.get("host", ""))
    return found[1] if found else "HOST"


def site(request: Request) -> str:
    """The address of the pages, likewise. A proxy may have ended TLS."""
    found = _HOST.fullmatch(request.headers.get("host", ""))
    secure = "https" in (request.scope["scheme"], request.headers.get("x-forwarded-proto"))
    return f"http{'s' * secure}://{found[0] if found else 'HOST'}"


def bad(name: str, rule: str, value: object) -> HTTPException:
    return HTTPException(400, f"The parameter {name} must be {rule}, not {quote(value)}.")
