"""The bot: put the turn into words, ask the model, and read its answer as a move."""

import re

from fishpond_bots import Move, Turn

from .service import Service
from .settings import Settings


class LanguageModel:
    def __init__(self, settings: Settings, service: Service) -> None:
        self.settings, self.service = settings, service

    def choose(self, turn: Turn) -> Move:
        if len(turn.legal) == 1:
            return turn.legal[0]
        chat = [
            {"role": "system", "content": self.settings.prompt},
            {"role": "user", "content": question(turn)},
        ]
        said, move = [], None
        self.service.begin_move(turn.time_ms)
        while move is None and turn.usage["calls"] < self.settings.tries:
            answer = self.service.ask(chat)
            turn.usage.update(calls=1, tokens=answer.tokens_in + answer.tokens_out)
            tokens = f"[{answer.tokens_in:,} tokens in, {answer.tokens_out:,} out]"
            said.append("\n".join(filter(None, [answer.reasoning, answer.text, tokens])))
            try:
                move = turn.parse(move_in(answer.text))
            except ValueError as unclear:
                again = f"{unclear} Answer with one line: Move: <one of your legal moves>"
                chat += [{"role": "assistant", "content": answer.text}, {"role": "user", "content": again}]
                said.append(f"[{unclear}]")
        if move is None:
            move = turn.random.choice(turn.legal)
            turn.usage.update(random_moves=1)
            said.append("[It gave no legal move, so this one is at random.]")
        turn.note = "\n".join(said)
        return move


def question(turn: Turn) -> str:
    parts = {
        "The rules": turn.rules_text,
        "The match so far": "\n".join(turn.story),
        f"What you see, from seat {turn.seat}": turn.text,
        "Your legal moves": "\n".join(turn.legal_text),
    }
    return "\n\n".join(f"{title}:\n{text}" for title, text in parts.items() if text)


def move_in(answer: str) -> str:
    """What follows the last "Move:", or else the last line, without Markdown."""
    answer = answer.rpartition("</think>")[2]
    named = re.findall(r"(?i)\bmove[*_]*:[*_\s]*(.+)", answer)
    return str((named or answer.strip().splitlines() or [""])[-1]).strip(" *`<>")
