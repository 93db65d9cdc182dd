"""Real, replayable records, made with no server, and their standings."""

import json
import random
from datetime import UTC, datetime, timedelta

from fishpond_protocol.game.deal import Deal
from fishpond_protocol.game.record import Record
from fishpond_protocol.game.referee import Referee
from fishpond_protocol.games.go_fish.deck import seeded_deal
from fishpond_protocol.games.go_fish.rules import Position
from fishpond_protocol.games.go_fish.ruleset import go_fish
from fishpond_server.ratings import json_parts, ladders


def played(number, names=("ann", "bob"), game="go-fish", forfeit=None, **fields):
    """Match `number`, played at random. `forfeit` is (seat, why, turn); `fields` replace the record's own."""
    dice = random.Random(number)
    deal = seeded_deal(0, game, len(names), number)
    position = Position(game, len(names), deal.deck)
    while not position.reason:
        if not (forfeit and forfeit[2] == len(position.moves) and position.forfeit(*forfeit[:2])):
            position.play(dice.choice(position.legal()))
    own = {"match": dice.randbytes(10).hex(), "names": tuple(names), "seeds": deal.seeds, "salt": deal.salt}
    return record_of(position, number, **own | fields)


def record_of(position, number=0, **fields):
    players = position.players
    ended = datetime(2026, 1, 1, tzinfo=UTC) + timedelta(seconds=number)
    return Record(
        match=f"{number:020x}",
        game=position.game.name,
        ended=ended.isoformat(timespec="milliseconds").replace("+00:00", "Z"),
        move_ms=5000,
        names=tuple("abcdef"[:players]),
        versions=(None,) * players,
        seeds=(0,) * players,
        deck=position.deck,
        salt="00" * 16,
        moves=tuple(position.moves),
        think_ms=(1.5,) * players,
        scores=position.scores,
        places=position.places(),
        reason=position.reason,
        forfeits=position.forfeits,
        rated=True,
    )._replace(**fields)


def referee_of(position, match="m", salt=""):
    deal = Deal(position.deck, salt, (0,) * position.players)
    return Referee(go_fish(position.game.name), match, position, deal, "abcdef"[: position.players])


def scene_for(position, viewer, match, told=0):
    return referee_of(position, match).scene(viewer, told)


def end_for(position, viewer, match, salt, told=0):
    return referee_of(position, match, salt).end(viewer, told)


def standings_of(store, raw=False):
    return json.loads("".join(json_parts(ladders(store, raw=raw))))["ladders"]
