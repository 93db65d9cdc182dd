"""What a bot is put through: every game, and all that real networks and later servers will do."""

from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

from fishpond_protocol.game.ruleset import Ruleset
from fishpond_protocol.wire.codecs import Message

from .dialogue import Dialogue
from .match_runner import Deliver, MatchRunner, concurrency, one_by_one

Script = Callable[[MatchRunner, Dialogue], Awaitable[None]]


class Trial(NamedTuple):
    title: str
    script: Script
    # What is suspected when the bot crashes or falls silent, and where SPEC.md deals with it.
    cause: str = ""
    section: str = ""
    # The title of a trial without which this one would only fail for the same reason.
    needs: str = ""


def trials(games: Sequence[Ruleset[Any]]) -> list[Trial]:
    """In order. Nothing else is worth trying unless the first passes."""
    game = games[0]
    early, keys = "matches that end early", "unknown keys"

    def delivered(deliver: Deliver) -> Script:
        return partial(_delivered, game, deliver)

    return [
        *(
            Trial(
                f"{each.name}, {players} players",
                partial(_table, each, players),
                needs=f"{each.name}, {min(each.table_sizes)} players" * (players != min(each.table_sizes)),
            )
            for each in games
            for players in sorted({min(each.table_sizes), max(each.table_sizes)})
        ),
        Trial(
            early,
            partial(_early_ends, game),
            "It expects every match to be played out. One can end at any time, even before a `turn`.",
            "Clocks and forfeits",
        ),
        Trial(
            "a match with no clock",
            partial(_no_clock, game),
            "It expects a number in `move_ms` or `time_ms`. With no clock, both are nil.",
            "Clocks and forfeits",
        ),
        Trial(
            "frames split into single bytes",
            delivered(_byte_by_byte),
            "It takes one read for a whole length or a whole frame. Read again until all the bytes are in.",
            "Frames",
        ),
        Trial(
            "many frames in one read",
            partial(_burst, game),
            "It drops what one read brings beyond a frame. Keep the rest: the next frames are in it.",
            "Frames",
            needs=early,
        ),
        Trial(
            "unknown messages",
            delivered(_among_unknown_messages),
            "It stumbles on a type of message that it doesn't know. Skip those, whatever keys they lack.",
            "Messages",
        ),
        Trial(
            "unknown events",
            delivered(_with_unknown_events),
            "It stumbles on a type of event that it doesn't know. Skip those; they may have no `seat`.",
            "Events",
        ),
        Trial(
            keys,
            delivered(_with_unknown_keys),
            "It stumbles on a key that it doesn't know, or counts on their order. Look keys up by name.",
            "Values",
        ),
        Trial(
            "a frame over 64 KiB",
            delivered(_padded),
            "Its buffer is too small, or it reads once for a whole frame. A frame may be up to 16 MiB.",
            "Frames",
            needs=keys,
        ),
        Trial(
            "as many matches at once as it asked for",
            partial(_interleaved, game),
            "It mixes up its matches, or asked for more than it can answer in time. Keep what it knows "
            "by `match`, or ask for a lower `concurrency`.",
            "Messages",
        ),
    ]


async def _table(game: Ruleset[Any], players: int, runner: MatchRunner, dialogue: Dialogue) -> None:
    match = runner.new_match(game, players, seat=players - 1)
    await runner.play(dialogue, [match], seconds=0.5)
    runner.unfinished += match.position.reason in ("forfeit", "aborted")
    await _one_more(game, runner, dialogue, players)


async def _one_more(game: Ruleset[Any], runner: MatchRunner, dialogue: Dialogue, players: int = 0) -> None:
    """An `end` has no answer, so only another match shows that the bot has lived through it."""
    if not runner.slow:
        await runner.play(dialogue, [runner.new_match(game, players)])


async def _delivered(game: Ruleset[Any], deliver: Deliver, runner: MatchRunner, dialogue: Dialogue) -> None:
    await runner.play(dialogue, [runner.new_match(game, seat=1)], deliver, seconds=0.15)
    await _one_more(game, runner, dialogue)


def _unplayed(game: Ruleset[Any], runner: MatchRunner, abort: bool) -> list[Message]:
    match = runner.new_match(game, seat=1)
    match.cut_short(abort)
    return [match.start(), *match.advance()]


async def _early_ends(game: Ruleset[Any], runner: MatchRunner, dialogue: Dialogue) -> None:
    await one_by_one(dialogue, _unplayed(game, runner, abort=False) + _unplayed(game, runner, abort=True))
    await runner.play(dialogue, [runner.new_match(game)], seconds=0)
    await _one_more(game, runner, dialogue)


async def _no_clock(game: Ruleset[Any], runner: MatchRunner, dialogue: Dialogue) -> None:
    await runner.play(dialogue, [runner.new_match(game, clock=False)])


async def _burst(game: Ruleset[Any], runner: MatchRunner, dialogue: Dialogue) -> None:
    before = [message for _ in range(10) for message in _unplayed(game, runner, abort=False)]

    async def deliver(dialogue: Dialogue, messages: list[Message]) -> None:
        await dialogue.send(*before, *messages)
        before.clear()

    await _delivered(game, deliver, runner, dialogue)


async def _interleaved(game: Ruleset[Any], runner: MatchRunner, dialogue: Dialogue) -> None:
    matches = [runner.new_match(game, seat=number % 2) for number in range(concurrency(dialogue))]
    await runner.play(dialogue, matches, _at_once if matches[8:] else one_by_one, seconds=0.5)
    await _one_more(game, runner, dialogue)


async def _at_once(dialogue: Dialogue, messages: list[Message]) -> None:
    await dialogue.send(*messages)


async def _byte_by_byte(dialogue: Dialogue, messages: list[Message]) -> None:
    for message in messages:
        await dialogue.send_bytewise(message)


async def _among_unknown_messages(dialogue: Dialogue, messages: list[Message]) -> None:
    for message in messages:
        weather = {"type": "weather", "sky": "grêle ☂", "depth": -25, "ripples": [1, None, {"wide": True}]}
        await one_by_one(dialogue, [weather, message, {"type": "chatter", "match": message["match"]}])


async def _with_unknown_events(dialogue: Dialogue, messages: list[Message]) -> None:
    splash, wave = {"type": "splash", "ripples": [1, None, {"wide": True}]}, {"type": "wave", "seat": 0}
    changed = [{**m, "events": [splash, *m["events"], wave]} if "events" in m else m for m in messages]
    await one_by_one(dialogue, changed)


async def _with_unknown_keys(dialogue: Dialogue, messages: list[Message]) -> None:
    def widened(fields: Message) -> Message:
        if "events" in fields:
            fields = {**fields, "events": [widened(event) for event in fields["events"]]}
        # The map inside would mislead a bot that hunts for keys among the bytes.
        decoy = {"type": "end", "match": "none", "turn": 2**31 - 1, "legal": [[-1, "ŝ"]]}
        return {"aside": decoy, **dict(reversed(fields.items())), "bait": None, "reeds": [True, [], {}]}

    await one_by_one(dialogue, [widened(message) for message in messages])


async def _padded(dialogue: Dialogue, messages: list[Message]) -> None:
    # Ahead of the keys that matter, so that none of the frame can be left unread.
    await one_by_one(dialogue, [{"silt": "~" * 100_000, **message} for message in messages])
