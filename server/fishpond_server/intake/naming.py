"""Giving each entrant a name that stays its own, whoever else joins or leaves."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence

from fishpond_protocol.wording import plain

from ..projects import free_name, name_from
from ..store import HeldName
from .download import BY_FILE, stem_of
from .sites import Submission


def choose_names(
    applicants: Sequence[Submission], held: Sequence[HeldName], reserved: Collection[str]
) -> tuple[list[str], list[HeldName]]:
    """A name for each, and what the store must add. `reserved` are lower-case names for no newcomer."""
    keys = [plain(each.key.encode(errors="backslashreplace").decode()) for each in applicants]
    holdings = _holdings(keys, held)
    taken = {each.name.lower() for each in held} | set(reserved)
    wishes = Counter((each.asked or name_from(each.label)).lower() for each in applicants)
    names, changes = [], []
    for key, applicant in zip(keys, applicants, strict=True):
        theirs = holdings.get(key, [])
        asked = applicant.asked if applicant.asked is not None else theirs[-1].asked if theirs else ""
        asked *= asked != name_from(applicant.label)
        wish = asked or name_from(applicant.label)
        # Entrants who all kept a template's `name` are told apart by their folders.
        is_free = wishes[wish.lower()] == 1 and wish.lower() not in taken
        if not theirs:
            is_held = any(each.name.lower() == wish.lower() for each in held)
            name = free_name(
                wish if wishes[wish.lower()] == 1 and not is_held else name_from(applicant.label), taken
            )
        elif asked != theirs[-1].asked and (is_free or any(each.name == wish for each in theirs)):
            name = wish
            taken.add(name.lower())
        else:
            name = theirs[-1].name
        names.append(name)
        if theirs[-1:] != [HeldName(name, key, asked)]:
            changes += [each._replace(entrant=key) for each in theirs if each.name != name]
            changes.append(HeldName(name, key, asked))
    return names, changes


def _holdings(keys: Sequence[str], held: Sequence[HeldName]) -> dict[str, list[HeldName]]:
    """By key, oldest first. An ann.zip that comes as ann.py goes is the same entrant."""
    holdings = defaultdict(list)
    for each in held:
        holdings[each.entrant].append(each)
    present = set(keys)
    gone = {stem_of(key).lower(): key for key in holdings if key not in present and key.startswith(BY_FILE)}
    for key in keys:
        if key not in holdings and (before := gone.pop(stem_of(key).lower(), None)):
            holdings[key] = holdings.pop(before)
    return holdings
