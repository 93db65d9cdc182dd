"""A season's closing time: reading it as an organiser types it, and bringing it forward to now."""

import re
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo, available_timezones

from dateutil.parser import parse

from fishpond_protocol.errors import UserError
from fishpond_protocol.wording import nearest, quote

from ...store import Season, Store, now_ms

# What differs between the two readings was not given.
_DEFAULTS = (datetime(2000, 1, 1), datetime(2004, 3, 3, 1))
_FORM = "Write it as '2027-06-01 18:00 Europe/Paris', or with an offset, as in 2027-06-01T18:00+02:00."


def read_deadline(text: str) -> tuple[int, str]:
    """Milliseconds since 1970, and the time in words. Raises UserError.

    With no zone it is this machine's, and a date alone lasts until its day's end.
    """
    # dateutil knows no zone's name, reads UTC+02:00 as two hours behind, and guesses where it can.
    found = re.fullmatch(
        r"(.*?)(?:[ \[]+([A-Za-z]+/[\w/+-]+|(?i:UTC))\]?(?: \(UTC[\d:+-]*\))?)?", text.strip(), re.DOTALL
    )
    assert found
    written = re.sub("(UTC|GMT)(?=[+-])", "", found[1].upper())
    try:
        if re.search(
            r"(?<![\d:])\d\d?[./-]\d\d?[./-]\d{2}(?<!\d{4}-\d\d-\d\d)|[ T]\d\d?[.,]\d|^[\d-]+[+-]\d\d:",
            written,
        ):
            raise ValueError(written)
        when, other = (parse(written, default=each, tzinfos=_offset) for each in _DEFAULTS)
        if when.date() != other.date():
            raise ValueError(written)
    except (ValueError, OverflowError):
        raise UserError(
            f"{quote(text)} is not a date and time that can be read in only one way. {_FORM}"
        ) from None
    if not 2000 <= when.year < 3000:
        raise UserError(f"{quote(text)} is not in this millennium. {_FORM}")
    if when.hour != other.hour:
        when = when.replace(hour=23, minute=59, second=59, microsecond=999_000)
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


def _offset(name: str | None, seconds: int | None) -> tzinfo | None:
    # An abbreviation such as EST means different things in different places, and ignores summer time.
    if name in (None, "UTC", "GMT", "Z"):
        return None if seconds is None else timezone(timedelta(seconds=seconds))
    return _zone(name)


def _zone(name: str) -> tzinfo:
    zones = {zone.lower(): zone for zone in available_timezones() if "/" in zone or zone == "UTC"}
    if name.lower() not in zones:
        raise UserError(f"there is no time zone {quote(name)}.{nearest(name, list(zones))} {_FORM}")
    return ZoneInfo(zones[name.lower()])
