"""OpenSpiel's games. A seat is shown its own observation and information state, and is told nothing else."""

from collections.abc import Sequence
from hashlib import sha256
from typing import Any

import pyspiel

from ..errors import BadRules
from ..game.authored import MOST_MOVES, AuthoredGame
from ..game.interface import Chance, Game, State
from ..game.record import MAX_PLAYERS, MIN_PLAYERS
from ..game.ruleset import Source
from ..wording import nearest, plain, quote

PREFIX = "openspiel:"
# OpenSpiel does not say which games have fractions in their returns, so some matches are tried.
_TRIED = 12
_THOUSANDTHS = 1000
_Type = pyspiel.GameType


def short_names() -> list[str]:
    return sorted(pyspiel.registered_names())


def playable() -> list[str]:
    """Those that need no parameters, as far as can be told without loading each."""
    kinds = pyspiel.registered_games()
    return sorted(kind.short_name for kind in kinds if kind.default_loadable and not _refusal(kind))


def load(text: str) -> AuthoredGame:
    """Such as oh_hell(players=3). Raises BadRules, with the reason."""
    text = "".join(text.split())
    short, bracket, rest = text.partition("(")
    if (short := short.lower()) not in short_names():
        raise BadRules(f"OpenSpiel has no game {quote(short)}.{nearest(short, short_names())}")
    if "/" in rest or "file" in rest:
        raise BadRules(f"{PREFIX}{short} can't be played from a file, since its name must say all its rules.")
    [kind] = (each for each in pyspiel.registered_games() if each.short_name == short)
    try:
        if why := _refusal(kind) or ("it needs parameters" * (not (rest or kind.default_loadable))):
            raise ValueError(why)
        given = pyspiel.game_parameters_from_string(short + bracket + rest)
        spiel = pyspiel.load_game(short + bracket + rest)
        name = PREFIX + pyspiel.game_parameters_to_string(given).removesuffix("()")
        if why := _refusal(spiel.get_type(), spiel.num_players()):
            raise ValueError(why)
        game = _OpenSpielGame(spiel)
    except (RuntimeError, ValueError, IndexError) as error:
        cause = plain(" ".join(str(error).split())[:400]).rstrip(".")
        raise BadRules(f"{PREFIX}{plain(text[:200])} can't be played here: {cause}.") from None
    digest = sha256(f"{pyspiel.__version__} {name}".encode()).hexdigest()[:16]
    return AuthoredGame(game, name, Source(name, digest))


def _refusal(kind: Any, players: int = MIN_PLAYERS) -> str:
    faults = {
        "it models a crowd, and has no seats": kind.dynamics == _Type.Dynamics.MEAN_FIELD,
        "its players move at once, and not in turn": kind.dynamics == _Type.Dynamics.SIMULTANEOUS,
        "it is for one player": kind.max_num_players == 1,
        f"a table seats {MIN_PLAYERS} to {MAX_PLAYERS}, and it has {players}": not (
            MIN_PLAYERS <= players <= MAX_PLAYERS
        ),
        "its players all win or lose together": kind.utility == _Type.Utility.IDENTICAL,
        "it throws its own dice, so the referee could not commit to them or replay a match": (
            kind.chance_mode == _Type.ChanceMode.SAMPLED_STOCHASTIC
        ),
        "it has no text for what a seat can see": not (
            kind.provides_observation_string or kind.provides_information_state_string
        ),
    }
    return next((why for why, holds in faults.items() if holds), "")


class _OpenSpielGame(Game):
    def __init__(self, spiel: Any) -> None:
        kind = spiel.get_type()
        self.spiel, self.players = spiel, spiel.num_players()
        #: What a seat may be shown, with the one that is best to play from first.
        self.texts = ["information_state"] * kind.provides_information_state_string
        # With nothing hidden, the information state is only a list of the moves' numbers.
        is_open = kind.information == _Type.Information.PERFECT_INFORMATION
        if kind.provides_observation_string:
            self.texts.insert(0 if is_open else 1, "observation")
        bounds = spiel.min_utility(), spiel.max_utility()
        seen = {*bounds, *(each for trial in range(_TRIED) for each in self._random_returns(trial))}
        self.unit = _THOUSANDTHS if any(each % 1 for each in seen) else 1
        self.score_range = round(bounds[0] * self.unit), round(bounds[1] * self.unit)
        self.rated_by = "places" if self.unit == 1 and bounds in ((-1, 1), (0, 1)) else "scores"
        self.__doc__ = (
            f"{kind.long_name}, as OpenSpiel {pyspiel.__version__} plays {spiel}. Its documentation has the "
            "rules.\n\nA move's number is OpenSpiel's action, and a score is its return"
            f"{', in thousandths' * (self.unit > 1)}."
        )

    def start(self, players: int, chance: Chance) -> State:
        return _OpenSpielState(self, chance)

    def _random_returns(self, trial: int) -> Sequence[float]:
        chance = Chance(str(trial))
        state = _OpenSpielState(self, chance)
        for _ in range(MOST_MOVES):
            if state.seat is None:
                break
            state.play(chance.choice(state.spiel.legal_actions()))
        return list(state.spiel.returns())


class _OpenSpielState(State):
    def __init__(self, game: _OpenSpielGame, chance: Chance) -> None:
        self.game, self.chance, self.spiel = game, chance, game.spiel.new_initial_state()
        self._deal()

    def legal(self) -> dict[int, str]:
        spiel = self.spiel
        return {action: spiel.action_to_string(self.seat, action) for action in spiel.legal_actions()}

    def play(self, move: int) -> None:
        self.spiel.apply_action(move)
        self._deal()

    def scores(self) -> list[Any]:
        unit = self.game.unit
        return [each if unit == 1 else round(each * unit) for each in self.spiel.returns()]

    def text(self, viewer: int) -> str:
        return str(getattr(self.spiel, f"{self.game.texts[0]}_string")(viewer))

    def view(self, viewer: int) -> dict[str, str]:
        return {kind: getattr(self.spiel, f"{kind}_string")(viewer) for kind in self.game.texts}

    def _deal(self) -> None:
        spiel = self.spiel
        while spiel.is_chance_node():
            spiel.apply_action(self.chance.choice(*zip(*spiel.chance_outcomes(), strict=True)))
        self.seat = None if spiel.is_terminal() else spiel.current_player()
