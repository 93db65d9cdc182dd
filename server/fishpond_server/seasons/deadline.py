"""A season's closing time: reading it as an organiser types it, and bringing it forward to now."""

import re
from datetime import UTC, datetime, time, tzinfo
from zoneinfo import ZoneInfo, available_timezones

from fishpond_protocol.errors import UserError
from fishpond_protocol.wording import nearest, quote

from ..store import Store
from ..store.database import now_ms
from ..store.seasons import Season

_FORM = "Write it as '2027-06-01 18:00 Europe/Paris', or with an offset, as in 2027-06-01T18:00+02:00."


def read_deadline(text: str) -> tuple[int, str]:
    """Milliseconds since 1970, and the time in words. Raises UserError.

    With no zone it is this machine's, and a date alone lasts until its day's end.
    """
    found = re.fullmatch(r"(\d.*?)(?:[ \[]+([A-Za-z][\w/+-]+)\]?)?", text.strip())
    try:
        when = datetime.fromisoformat(found[1].upper() if found else "")
    except ValueError:
        raise UserError(f"{quote(text)} is not a date and time. {_FORM}") from None
    assert found
    if not 2000 <= when.year < 3000:
        raise UserError(f"{quote(text)} is not in this millennium. {_FORM}")
    if re.fullmatch(r"[\d-]{8,10}", found[1]):
        when = datetime.combine(when, time(23, 59, 59, 999_000))
    zone = _zone(found[2]) if found[2] else None
    if when.tzinfo is None:
        early, late = (when.replace(tzinfo=zone, fold=fold).timestamp() for fold in (0, 1))
        if early != late:
            raise UserError(f"the clocks change at {quote(text)}. Choose another hour, or give an offset.")
        when = datetime.fromtimestamp(early, UTC).astimezone(zone)
    elif zone:
        when = when.astimezone(zone)
    return round(when.timestamp() * 1000), _in_words(when)


def close_season(store: Store, season: Season) -> None:
    if season.is_open(now := now_ms()):
        store.change_season(season.name, closes=now, closes_text=_in_words(datetime.now().astimezone()))


def _in_words(when: datetime) -> str:
    """`when` has a zone."""
    offset = f"{when:%z}"
    named = f" {when.tzinfo.key}" if isinstance(when.tzinfo, ZoneInfo) and when.tzinfo.key != "UTC" else ""
    zone = "UTC" if offset == "+0000" else f"UTC{offset[:3]}:{offset[3:5]}"
    clock = f"{when:%H:%M:%S}".removesuffix(":00")
    return f"{when.day} {when:%b %Y}, {clock}{named} {f'({zone})' if named else zone}"


def _zone(name: str) -> tzinfo:
    if name.upper() in ("UTC", "GMT"):
        return UTC
    # An abbreviation such as EST means different things in different places, and ignores summer time.
    zones = {zone.lower(): zone for zone in available_timezones() if "/" in zone}
    if name.lower() not in zones:
        raise UserError(f"there is no time zone {quote(name)}.{nearest(name, list(zones))} {_FORM}")
    return ZoneInfo(zones[name.lower()])
