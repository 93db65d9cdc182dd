"""Real, replayable records, made with no server."""

import random
from datetime import UTC, datetime, timedelta

from fishpond_protocol.game.deck import seeded_deal
from fishpond_protocol.game.record import Record
from fishpond_protocol.game.rules import Position


def played(number, names=("ann", "bob"), game="go-fish", forfeit=None, **fields):
    """Match `number`, played at random. `forfeit` is (seat, why, turn); `fields` replace the record's own."""
    dice = random.Random(number)
    deal = seeded_deal(0, game, len(names), number)
    position = Position(game, len(names), deal.deck)
    while not position.reason:
        if not (forfeit and forfeit[2] == len(position.moves) and position.forfeit(*forfeit[:2])):
            position.play(dice.choice(position.legal()))
    ended = datetime(2026, 1, 1, tzinfo=UTC) + timedelta(seconds=number)
    return Record(
        match=dice.randbytes(10).hex(),
        game=game,
        ended=ended.isoformat(timespec="milliseconds").replace("+00:00", "Z"),
        move_ms=5000,
        names=tuple(names),
        versions=(None,) * len(names),
        seeds=deal.seeds,
        deck=deal.deck,
        salt=deal.salt,
        moves=tuple(position.moves),
        think_ms=(1.5,) * len(names),
        scores=position.scores,
        places=position.places(),
        reason=position.reason,
        forfeits=position.forfeits,
        rated=True,
    )._replace(**fields)
