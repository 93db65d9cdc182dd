"""Which row of a roster is whose. Titles are translated and renamed, so columns are known by their cells."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import combinations, islice, permutations
from typing import NamedTuple

from anyascii import anyascii

from fishpond_protocol.errors import UserError
from fishpond_protocol.wording import listed, plain, quote

from .roster import TOP, Roster, Row, as_roster, cell_of, header_of
from .sites import Student

# Two columns among this many may be the halves of a name.
_NAME_COLUMNS = 8
_TEST_STUDENT = re.compile(r"student, test|test student|[0-9a-f]{40}", re.IGNORECASE)
_NO_STUDENT = re.compile(r"(points possible|(grand )?totals?|sum|average|mean|median)\W*", re.IGNORECASE)
_GROUP = re.compile(r"group|team|grupp?[aeo]|groep|[eé]quip|skupin|групп|小组|グループ", re.IGNORECASE)
_FULL_NAME = re.compile(r"(^|\|)[^\W\d]+,?[ |][^\W\d]+")
_SHARED_BY_A_GROUP = re.compile(r"team|group|repo|file|bot", re.IGNORECASE)


class Joined(NamedTuple):
    roster: Roster
    #: For each of its rows, the position of the entry that is that student's.
    owners: list[int | None]
    #: Rows that may be an entry's, where several students have one name.
    doubtful: set[int]
    #: The titles of the columns that told.
    by: list[str]
    #: Whether the entries seem to be groups', though the roster has no groups.
    of_groups: bool = False


def _id(text: str) -> str:
    """A spreadsheet drops a number's leading zeros, and may add separators and decimals."""
    if re.fullmatch(r"'?\d[\d,.' ]*", text):
        return re.sub(r"\D", "", re.sub(r"[.,]00?$", "", text)).lstrip("0")
    return text.casefold()


def _unaccented(text: str) -> str:
    """Latin letters only: two names in another alphabet may be spelt alike in ASCII."""
    return (
        text
        if text.isascii()
        else "".join(anyascii(c) if c < "\u0370" or "\u1e00" <= c < "\u1f00" else c for c in text)
    )


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, _unaccented(text))).casefold()


def _number_at_end(text: str) -> str:
    found = re.fullmatch(r"\D{4,}(\d+)", text)
    return _id(found[1]) if found else ""


def _other_way_round(name: str) -> str:
    before, _, after = name.partition(",") if "," in name else name.rpartition(" ")
    return _letters(after + before)


def _before_at(text: str) -> str:
    return text.partition("@")[0]


Reading = Callable[[str], str]
#: For each kind of id, surest first: how a student's is read, and the ways in which a cell may hold it.
KINDS: dict[str, tuple[Reading, Sequence[Reading]]] = {
    "user": (_id, [_id]),
    "participant": (_id, [_number_at_end]),
    "email": (_id, [_id]),
    "sid": (_id, [_id]),
    "submission": (_id, [_id]),
    "username": (_id, [_id, lambda cell: _id(_before_at(cell))]),
    "file": (
        _letters,
        [
            _letters,
            lambda cell: _letters(re.sub(r"\.\w{2,5}$", "", cell.rpartition("/")[2])),
            lambda cell: _letters(_before_at(cell)),
            _other_way_round,
        ],
    ),
    "name": (_letters, [_letters, _other_way_round]),
    "group": (_letters, [_letters]),
}
_NAMES = ("file", "name")


class _Join(NamedTuple):
    kind: str
    columns: tuple[int, ...]
    #: By student, the rows that are theirs; and the rows that fit several students, or share their name.
    rows: dict[int, list[int]]
    doubtful: set[int]


def join(rows: list[Row], entries: Sequence[Sequence[Student]], column: str | None = None) -> Joined:
    """`entries` has each entry's students, and `column` is the title of the only one to join by.

    Raises UserError, as the rest of a sentence, unless all the ways in which it joins agree.
    """
    groups = _groups_in(rows)
    # A group's number on a course site is no student's, though a student may have the same.
    students = [
        {"group": each["name"]} if _letters(each.get("name", "")) in groups else each
        for entry in entries
        for each in entry
    ]
    entry_of = [at for at, entry in enumerate(entries) for _ in entry]
    joins = [each for kind in KINDS for each in _joins(kind, rows, students, entry_of) if each.rows]
    titles = max(rows[:TOP], key=len)
    if column is not None:
        wanted = {
            at
            for row in rows[:TOP]
            for at, cell in enumerate(row)
            if cell.casefold() == column.strip().casefold()
        }
        if not wanted:
            raise UserError(
                f"has no column {quote(column)}. Its columns are {_titled(titles, range(len(titles)))}."
            )
        joins, tried = [each for each in joins if wanted & {*each.columns}], sorted(wanted)
    if not joins:
        sought = listed([plain(value) for value in students[0].values()], "or")
        raise UserError(
            f"has none of the students who handed something in, such as {sought}. "
            f"The columns tried are {_titled(titles, range(len(titles)) if column is None else tried)}."
        )
    joins.sort(key=_size, reverse=True)
    # A mark or a count may equal somebody's id by chance.
    likely = [each for each in joins if 2 * _size(each) > _size(joins[0])]
    for one, other in combinations(likely, 2):
        if _disagree(one, other, entry_of):
            ways = " and by ".join(_titled(titles, each.columns) for each in (one, other))
            raise UserError(f"joins by {ways}, and the two disagree. Choose one with --roster-column TITLE.")
    owners: dict[int, int] = {}
    placed: set[int] = set()
    used: list[_Join] = []
    for each in (each for each in joins if each in likely or each.kind in (*_NAMES, "group")):
        for student, theirs in each.rows.items():
            free = [
                at for at in theirs if at not in owners and not _ruled_out(students[student], rows[at], used)
            ]
            if free and student not in placed:
                owners |= dict.fromkeys(free, entry_of[student])
                placed.add(student)
                if not used or used[-1] is not each:
                    used.append(each)
    at = header_of(rows, min(owners))
    header, first = ([], 0) if at is None else (rows[at], at + 1)
    kept = [
        number
        for number, row in enumerate(rows[first:], first)
        if number in owners or not _is_placeholder(row, header, used[0], near_top=number < first + 2)
    ]
    doubtful = used[0].doubtful.difference(owners)
    of_groups = column is None and _has_other_names(used[0], joins, students, rows)
    if of_groups and used[0].kind == "participant":
        raise UserError(
            "has other names for these numbers, so the files seem to be groups'. "
            "Use the assignment's own grading worksheet, which has a column of groups."
        )
    return Joined(
        as_roster(header, [rows[number] for number in kept]),
        [owners.get(number) for number in kept],
        {position for position, number in enumerate(kept) if number in doubtful},
        list(dict.fromkeys(cell_of(header, n) or f"column {n + 1}" for each in used for n in each.columns)),
        of_groups,
    )


def _groups_in(rows: list[Row]) -> set[str]:
    """The cells of each column that is titled as groups', or in which most cells are shared."""
    groups: set[str] = set()
    for column in range(max(map(len, rows))):
        counts = Counter(filter(None, (_letters(cell_of(row, column)) for row in rows)))
        shared = [count for count in counts.values() if count > 1]
        titled = any(_GROUP.match(cell_of(row, column)) for row in rows[:TOP])
        if titled or (len(shared) > 1 and 2 * sum(shared) > counts.total()):
            groups.update(counts)
    return groups


def _has_other_names(
    main: _Join, joins: Sequence[_Join], students: Sequence[Student], rows: list[Row]
) -> bool:
    """Whether most of those that were found by an id have a row with a name, and not their own."""
    named = [at for at in main.rows if "name" in students[at] and main.kind in ("user", "participant")]
    confirmed = {at for each in joins if each.kind == "name" for at in each.rows}
    others = [
        at for at in named if at not in confirmed and _FULL_NAME.search("|".join(rows[main.rows[at][0]]))
    ]
    return 2 * len(others) > len(named)


def _disagree(one: _Join, other: _Join, entry_of: Sequence[int]) -> bool:
    """Whether they give a row to two entries, or a student to two rows."""
    owners = {row: entry_of[student] for student, rows in one.rows.items() for row in rows}
    return any(
        any(owners.get(row, entry_of[student]) != entry_of[student] for row in rows)
        or {*rows}.isdisjoint(one.rows.get(student, rows))
        for student, rows in other.rows.items()
    )


def _titled(titles: Row, columns: Iterable[int]) -> str:
    return listed([quote(cell_of(titles, at) or f"column {at + 1}") for at in islice(columns, 20)])


def _size(join: _Join) -> int:
    return len(join.rows)


def _joins(
    kind: str, rows: list[Row], students: Sequence[Student], entry_of: Sequence[int]
) -> Iterator[_Join]:
    read, ways = KINDS[kind]
    wanted = defaultdict(list)
    for at, student in enumerate(students):
        if key := read(student.get(kind, "")):
            wanted[key].append(at)
    if not wanted:
        return
    # By columns and way of reading, then by key.
    found: dict[tuple[tuple[int, ...], int], dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    for number, row in enumerate(rows):
        for column, cell in enumerate(row):
            for way, reading in enumerate(ways if cell else ()):
                if (key := reading(cell)) in wanted:
                    found[(column,), way][key].append(number)
        halves = [_letters(cell) for cell in row[:_NAME_COLUMNS]] if kind in _NAMES else []
        for a, b in permutations([at for at, half in enumerate(halves) if half], 2):
            if (key := halves[a] + halves[b]) in wanted:
                found[(a, b), 0][key].append(number)
    for (columns, _), by_key in sorted(found.items()):
        group = any(_SHARED_BY_A_GROUP.search(cell_of(row, columns[0])) for row in rows[:3])
        may_share = kind not in _NAMES or (kind == "file" and group)
        join = _Join(kind, columns, {}, set())
        for key, numbers in by_key.items():
            one_student = may_share or all(rows[number] == rows[numbers[0]] for number in numbers)
            if one_student and len({entry_of[student] for student in wanted[key]}) == 1:
                join.rows.update(dict.fromkeys(wanted[key], numbers))
            else:
                join.doubtful.update(numbers)
        yield join


def _ruled_out(student: Student, row: Row, used: Sequence[_Join]) -> bool:
    """A row with another id is a namesake's."""
    for each in used:
        if each.kind in student and each.kind not in _NAMES and (cell := cell_of(row, each.columns[0])):
            read, ways = KINDS[each.kind]
            if all(way(cell) != read(student[each.kind]) for way in ways):
                return True
    return False


def _is_placeholder(row: Row, header: Row, main: _Join, near_top: bool) -> bool:
    """Canvas has up to two rows of settings under its header, and a test student. People add totals."""
    is_total = _NO_STUDENT.fullmatch(row[0]) and not any(map(str.isalpha, "".join(row[1:])))
    if row == header or is_total or (len(row) == 1 and row[0].startswith("#")):
        return True
    if any(map(_TEST_STUDENT.fullmatch, row[:4])) or not _letters("".join(row)):
        return True
    unknown = not any(cell_of(row, column) for column in main.columns)
    return near_top and unknown and (main.kind == "user" or not row[0])
