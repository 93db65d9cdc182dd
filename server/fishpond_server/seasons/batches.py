"""From a season's task to a portable batch, and from what was played to what is stored."""

from collections.abc import Mapping
from hashlib import sha256

from fishpond_bots.house import HOUSE_NAMES, HOUSE_VERSIONS
from fishpond_protocol.game.record import Record
from fishpond_protocol.game.variants import MAX_PLAYERS

from ..ladder.portable.plan import PackedBot, Plan, PlannedMatch, Played
from ..ladder.schedule import against
from ..launch import Confinement, HostError
from ..launch.output import Tail
from ..store.seasons import Season, Upload
from ..store.tasks import Finished, Task
from .checking import printable
from .final import STAND_IN
from .hosted import house_names

_TRIAL_MATCHES = 12
_LOG_LINES = 200


def packed(upload: Upload) -> PackedBot:
    return PackedBot(upload.name, upload.version, upload.digest, upload.file_name)


def plan_for(task: Task, season: Season, uploads: Mapping[str, Upload], confinement: Confinement) -> Plan:
    """In the round robin the house sits in for a benched or banned entry, so the rest play as many."""
    ids, matches = list(task.bots), task.matches
    if task.kind == "trial":
        ids += house_names(season.players - 1)
        matches = list(enumerate(against(season.players - 1, season.players, _TRIAL_MATCHES)))
    able = {id for id in ids if id in HOUSE_NAMES or (id in uploads and not uploads[id].benched)}
    stand_ins = house_names(MAX_PLAYERS, [STAND_IN])
    seated: dict[str, int] = {}
    planned = []
    for number, seats in matches:
        table = [ids[seat] for seat in seats]
        if task.kind == "final" and any(id in able and id in uploads for id in table):
            spare = iter([name for name in stand_ins if name not in table])
            table = [id if id in able else next(spare) for id in table]
        elif not able.issuperset(table):
            continue
        planned.append(PlannedMatch(number, [seated.setdefault(id, len(seated)) for id in table]))
    bots = [packed(uploads[id]) if id in uploads else _house_bot(id) for id in seated]
    return Plan(season.game, season.players, season.move_ms, bots, planned, confinement)


def finished_of(
    task: Task, season: Season, uploads: Mapping[str, Upload], plan: Plan, played: Played
) -> Finished:
    """Raises HostError if a house bot failed, which no entry can cause."""
    for name in played.benched.keys() & HOUSE_NAMES:
        raise HostError(f"the house bot {name} could not play: {played.benched[name]}")
    names = {id: uploads[id].name for id in task.bots if id in uploads}
    failed = {id: printable(played.benched[name]) for id, name in names.items() if name in played.benched}
    logs = {id: _text(played.logs[name]) for id, name in names.items() if name in played.logs}
    left = {match.number for match in plan.matches} - played.records.keys()
    counted = {} if task.kind == "trial" else played.records
    records = [_as_stored(record, number, season, task.kind) for number, record in counted.items()]
    return Finished(records, [match for match in task.matches if match[0] in left], failed, logs)


def _house_bot(name: str) -> PackedBot:
    return PackedBot(name, HOUSE_VERSIONS[HOUSE_NAMES[name]], house=HOUSE_NAMES[name])


def _as_stored(record: Record, number: int, season: Season, stage: str) -> Record:
    if stage != "hosted" and (final := season.final):
        # The store skips an id that it has, so not even a store that was merged counts a match twice.
        match = sha256(f"{final.key}/{stage}/{number}".encode()).hexdigest()[: len(record.match)]
        record = record._replace(match=match)
    return record._replace(season=season.name, stage=stage)


def _text(printed: bytes) -> str:
    tail = Tail()
    tail.write(printed)
    return tail.text(_LOG_LINES)
