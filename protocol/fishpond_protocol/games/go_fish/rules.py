"""The one engine of all four games, under any house rules."""

from collections.abc import Callable, Sequence
from random import Random

from ...errors import IllegalMove
from ...game.position import BasePosition
from ...game.record import MAX_PLAYERS, Move
from ...wording import quote
from .cards import BITS, CARD_BIT, CARDS, OF_ONE_RANK, RANK_BITS, cards_of, mask_of, ranks_in
from .events import Event
from .variants import read_game

# Asks in a row, with no card drawn and no set laid, that end a match.
STALL = 500
# Hits in a row that do the same. Only house rules allow so many, when one card goes to and fro.
STALL_OF_HITS = 50

_DECKS = {size: frozenset(CARDS[:size]) for size in range(4, 53, 4)}
_OF_ITS_RANK = {what: RANK_BITS[what[0]] for what in BITS}
_BIT_AND_RANK = {card: (CARD_BIT[card], _OF_ITS_RANK[card]) for card in CARDS}
_BITS_FOR = [count.bit_length() for count in range(52 * MAX_PLAYERS)]
# One shared tuple for each possible move, so that a history costs a pointer a move.
_MOVES = [{what: (target, what) for what in (*RANK_BITS, *CARDS)} for target in range(MAX_PLAYERS)]
# By the number of players and a seat: the other seats.
_OTHERS = [
    [[*range(seat), *range(seat + 1, size)] for seat in range(size)] for size in range(MAX_PLAYERS + 1)
]
# By target, and by `ranks_in` a hand: the asks for those ranks, once they have been wanted.
_RANK_ASKS: list[dict[int, tuple[Move, ...]]] = [{} for _ in range(MAX_PLAYERS)]


class Position(BasePosition):
    """A match of Go Fish or Jambo as the referee knows it, hidden cards and all."""

    __slots__ = ("game", "pond", "masks", "sets", "_idle", "_hits", "_events", "_before")

    def __init__(self, game: str, players: int, deck: Sequence[str]) -> None:
        """Deal `deck`, top card first. Raises ValueError for a game, count or deck that can't be played."""
        self.game = read_game(game)
        self.game.require_seats(players)
        if len(deck) != len(self.game.cards) or frozenset(deck) != _DECKS[len(deck)]:
            odd = "".join(f", and has no {quote(card)}" for card in deck[:52] if card not in CARD_BIT)[:60]
            raise ValueError(f"a `deck` is each of the {len(self.game.cards)} cards once, such as 'QH'{odd}")
        super().__init__(players, tuple(deck))
        size = self.game.hand_size(players)
        self.pond = len(deck) - size * players
        self.masks = [mask_of(deck[seat : size * players : players]) for seat in range(players)]
        self.sets: tuple[tuple[str, ...], ...] = ((),) * players
        self.events = [
            {"type": "deal", "seat": seat, "count": size, "cards": cards_of(mask)}
            for seat, mask in enumerate(self.masks)
        ]
        # Asks since the last draw or set, and hits since the last miss.
        self._idle = self._hits = 0
        for seat in range(players):
            self._lay_dealt(seat)
        self._mark_out()
        self._give_turn(0)

    @property
    def events(self) -> list[Event]:
        if before := self._before:
            for move in self.moves[len(before.moves) :]:
                before.play_legal(move)
            self.events = before._events
        return self._events

    @events.setter
    def events(self, events: list[Event]) -> None:
        self._events = events
        # The position that a playout began from, until its events are read.
        self._before: Position | None = None

    def copy(self) -> "Position":
        """A position to play on without changing this one."""
        twin = Position.__new__(Position)
        twin.game, twin.players, twin.deck = self.game, self.players, self.deck
        twin.masks, twin.moves, twin._events = self.masks.copy(), self.moves.copy(), self.events.copy()
        twin._hits, twin._before = self._hits, None
        twin.seat, twin.pond, twin.sets, twin.scores = self.seat, self.pond, self.sets, self.scores
        twin.forfeits, twin.reason, twin._out, twin._idle = self.forfeits, self.reason, self._out, self._idle
        return twin

    def hand(self, seat: int) -> tuple[str, ...]:
        return cards_of(self.masks[seat])

    def legal(self) -> tuple[Move, ...]:
        moves: tuple[Move, ...] = ()
        if self.reason:
            return moves
        game, masks, seat = self.game, self.masks, self.seat
        ranks = ranks_in(masks[seat])
        for target in _OTHERS[self.players][seat]:
            theirs = masks[target]
            if not theirs and game.is_out(0, self.pond):
                continue
            if game.by_card:
                moves += tuple(map(_MOVES[target].__getitem__, cards_of(ranks * 15 & ~masks[seat])))
                continue
            if game.blind:
                ranks = ranks_in(theirs)
            if (asks := _RANK_ASKS[target].get(ranks)) is None:
                asks = _RANK_ASKS[target][ranks] = tuple(
                    [_MOVES[target][card[0]] for card in cards_of(ranks)]
                )
            moves += asks
        return moves

    def play(self, move: Move) -> None:
        try:
            target, what = move
            self._check(target, what)
        except IllegalMove:
            raise
        except (TypeError, ValueError):
            raise IllegalMove(f"a move is a seat and an ask, such as (1, 'Q'), not {move!r:.60}") from None
        # The history must hold a plain int and str, whatever came, such as numpy's.
        self.play_legal(_MOVES[target][what])

    def play_at_random(self, dice: Sequence[Random]) -> None:
        """To the end, as if each seat chose with `choice` of its dice. Events wait until they are read."""
        if not self.reason:
            self._before, self._events = self.copy(), []
            self.play_legal((0, ""), [each.getrandbits for each in dice])

    def play_legal(self, move: Move, rolls: Sequence[Callable[[int], int]] = ()) -> None:
        """A move that is known to be legal; or with each seat's `rolls`, random ones to the end.

        Both are one loop, with little in it that is a call, because a search spends all its time here.
        """
        game, masks, moves, players = self.game, self.masks, self.moves, self.players
        blind, size, quick = game.blind, game.set_size, players == 2 and game.by_own_rank
        while True:
            seat = self.seat
            mask = masks[seat]
            if rolls:
                ranks = mask | mask >> 2
                legal = (
                    quick and _RANK_ASKS[1 - seat].get((ranks | ranks >> 1) & 0x1111111111111)
                ) or self.legal()
                count = len(legal)
                while (at := rolls[seat](_BITS_FOR[count])) >= count:
                    pass
                move = legal[at]
            moves.append(move)
            target, what = move
            wanted = BITS[what]
            taken = masks[target] & wanted if not blind or mask & wanted else 0
            if game.gives_one:
                taken &= -taken
            if not rolls:
                cards = OF_ONE_RANK[taken]
                self._events.append(
                    {"type": "ask", "seat": seat, "target": target, "what": what, "cards": cards}
                )
            if taken:
                self._idle += 1
                self._hits += 1
                masks[target] ^= taken
                masks[seat] = mask = mask | taken
                if (mask & _OF_ITS_RANK[what]).bit_count() >= size:
                    self._lay(seat, what[0], seat)
                if not game.again:
                    self.seat = (seat + 1) % players
            elif self.pond:
                card = self.deck[-self.pond]
                self.pond -= 1
                self._idle = self._hits = 0
                bit, of_rank = _BIT_AND_RANK[card]
                lucky = game.lucky and bit & wanted != 0
                masks[seat] = mask = mask | bit
                if not rolls:
                    self._events.append({"type": "draw", "seat": seat, "card": card, "lucky": lucky})
                if (mask & of_rank).bit_count() >= size:
                    self._lay(seat, card[0], target if blind else seat)
                if not lucky:
                    self.seat = target if game.target_is_next else (seat + 1) % players
            else:
                self._idle += 1
                self._hits = 0
                self.seat = target if game.target_is_next else (seat + 1) % players
            if blind or 0 in masks or self._idle >= STALL_OF_HITS:
                self._settle()
            if self.reason or not rolls:
                return

    def _settle(self) -> None:
        """What follows a move that empties a hand, may end the match, or leaves a seat no choice."""
        if self.game.ends_with_hand and 0 in self.masks:
            self.reason = "finished"
        else:
            self._mark_out()
        if self._idle >= STALL or (self.game.can_repeat and min(self._idle, self._hits) >= STALL_OF_HITS):
            self.reason = self.reason or "stalled"
        self._give_turn(self.seat)

    def _check(self, target: int, what: str) -> None:
        """A refusal must tell only what the asker can see."""
        game, masks, seat = self.game, self.masks, self.seat
        if self.reason:
            raise IllegalMove("the match is over")
        if not 0 <= target < self.players:
            raise IllegalMove(f"there is no seat {target}")
        if target == seat:
            raise IllegalMove(f"seat {seat} is your own")
        if not masks[target] and game.is_out(0, self.pond):
            raise IllegalMove(f"seat {target} is out")
        wanted = (CARD_BIT if game.by_card else RANK_BITS).get(what)
        if wanted is None:
            kind = "a card, such as 'TH'" if game.by_card else "a rank, one of A23456789TJQK"
            raise IllegalMove(f"{quote(what)} is not {kind}")
        if game.blind:
            if not masks[target] & wanted:
                raise IllegalMove(f"seat {target} holds no {what}")
        elif not masks[seat] & RANK_BITS[what[0]]:
            raise IllegalMove(f"you hold no {what[0]}")
        elif game.by_card and masks[seat] & wanted:
            raise IllegalMove(f"you hold {what} yourself")

    def _draw_unasked(self, seat: int, winner: int) -> None:
        """In Jambo, for a seat that has nobody to ask."""
        card = self.deck[-self.pond]
        self.pond -= 1
        self._idle = 0
        self.masks[seat] |= CARD_BIT[card]
        self._events.append({"type": "draw", "seat": seat, "card": card, "lucky": False})
        if (self.masks[seat] & _OF_ITS_RANK[card]).bit_count() >= self.game.set_size:
            self._lay(seat, card[0], winner)

    def _refill(self, seat: int) -> None:
        top = len(self.deck) - self.pond
        size = 1 if self.game.refill == "one" else self.game.hand_size(self.players)
        cards = self.deck[top : top + size]
        self.pond -= len(cards)
        self._idle = 0
        self.masks[seat] = mask_of(cards)
        self._events.append({"type": "deal", "seat": seat, "count": len(cards), "cards": self.hand(seat)})
        self._lay_dealt(seat)

    def _lay_dealt(self, seat: int) -> None:
        size = self.game.set_size
        # A set needs this many more cards than ranks, which few hands have.
        if self.masks[seat].bit_count() - ranks_in(self.masks[seat]).bit_count() < size - 1:
            return
        winner = (seat + 1) % self.players if self.game.blind else seat
        for rank, bits in RANK_BITS.items():
            while (self.masks[seat] & bits).bit_count() >= size:
                self._lay(seat, rank, winner)

    def _lay(self, source: int, rank: str, winner: int) -> None:
        cards = OF_ONE_RANK[laid := self.masks[source] & RANK_BITS[rank]]
        if len(cards) > self.game.set_size:
            laid = mask_of(cards := cards[: self.game.set_size])
        self.masks[source] ^= laid
        self._idle = 0
        sets, scores = [*self.sets], [*self.scores]
        scores[winner] += 1 + (self.game.bonus if rank in sets[winner] else 0)
        sets[winner] += (rank,)
        self.sets, self.scores = tuple(sets), tuple(scores)
        self._events.append({"type": "set", "seat": winner, "source": source, "cards": cards})

    def _mark_out(self) -> None:
        """Finish the match if nobody has a seat to ask, or else announce the seats that are newly out."""
        if 0 not in self.masks or not self.game.is_out(0, self.pond):
            return
        if self.masks.count(0) >= self.players - 1:
            self.reason = "finished"
            return
        for seat, mask in enumerate(self.masks):
            if not mask and not self._out >> seat & 1:
                self._out |= 1 << seat
                self._events.append({"type": "out", "seat": seat})

    def _give_turn(self, seat: int) -> None:
        """Starting from `seat`, do what needs no choice until some seat has a move."""
        masks, blind = self.masks, self.game.blind
        while not self.reason:
            if not masks[seat] and self.game.is_out(0, self.pond):
                seat = (seat + 1) % self.players
                continue
            if blind and sum(masks) == masks[seat]:
                left = (seat + 1) % self.players
                self._draw_unasked(seat, left)
                seat = left
            elif not blind and not masks[seat]:
                self._refill(seat)
            else:
                break
            if not self.pond:
                self._mark_out()
        self.seat = seat
