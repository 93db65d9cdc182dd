"""Asking the service, and waiting while it is busy or down. Nothing that leaves here has the key in it."""

import os
import sys
from contextlib import suppress
from email.utils import parsedate_to_datetime
from math import inf
from random import random
from time import monotonic, sleep, time
from typing import Any, NamedTuple, NoReturn

import openai

from fishpond_protocol.wording import plain

from .settings import Settings

# Seconds: the longest pause of our own choosing, and the longest that the service may ask for.
_LONGEST_PAUSE, _LONGEST_WAIT = 10, 900
# So much of an answer is kept. Its end has the move.
_LONGEST_ANSWER = 50_000


class Answer(NamedTuple):
    text: str
    reasoning: str
    tokens_in: int
    tokens_out: int


class Service:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._key = os.environ.get("OPENAI_API_KEY", "").strip()
        # A local server wants no key, but the client does.
        self._client = openai.OpenAI(api_key=self._key or "none", max_retries=0)
        self._deadline = inf

    def begin_move(self, time_ms: int | None) -> None:
        self._deadline = inf if time_ms is None else monotonic() + 0.9 * time_ms / 1000

    def ask(self, chat: list[Any]) -> Answer:
        """If there is no answer to be had, this process ends, and whoever started it stops the run."""
        settings, failures, until = self._settings, 0, inf
        while True:
            # Once it has failed, waiting for it must not lose the match on time.
            seconds = min(settings.timeout, self._deadline - monotonic() if failures else inf)
            pause = min(_LONGEST_PAUSE, 0.25 * 2 ** min(failures, 10)) * (0.5 + random() / 2)
            try:
                return self._call(chat, seconds)
            except openai.APIStatusError as error:
                status = error.status_code
                if status in (401, 403):
                    self._stop(f"the service refuses the key in OPENAI_API_KEY (HTTP {status}).")
                why = f"HTTP {status}: {self._safe(str(error.body or error.message))[:300]}"
                if status < 500 and status not in (408, 409, 429):
                    self._stop(f"the service refuses the request, with {why}")
                pause = _retry_after(error.response.headers) or pause
            except openai.APIConnectionError as error:
                why = f"{error.message} {error.__cause__ or ''}"
            except (openai.OpenAIError, ValueError, LookupError, TypeError, AttributeError):
                why = "its answer is not a chat completion. Does OPENAI_BASE_URL end in /v1?"
            failures, until = failures + 1, min(until, monotonic() + settings.patience)
            if pause > _LONGEST_WAIT:
                self._stop(f"the service asks for a wait of over {_LONGEST_WAIT // 60} minutes: {why}")
            if monotonic() >= min(until, self._deadline - pause):
                self._stop(f"the service is down, after {failures} tries: {why}")
            print(plain(self._safe(f"Trying again in {pause:.1f} s: {why}")), file=sys.stderr)
            sleep(pause)

    def _call(self, chat: list[Any], seconds: float) -> Answer:
        reply = self._client.chat.completions.create(
            model=self._settings.model, messages=chat, extra_body=self._settings.request, timeout=seconds
        )
        message = reply.choices[0].message
        reasoning = getattr(message, "reasoning_content", None) or getattr(message, "reasoning", None)
        counts = (getattr(reply.usage, f"{kind}_tokens", 0) for kind in ("prompt", "completion"))
        texts = (
            self._safe(str(text or ""))[-_LONGEST_ANSWER:].strip() for text in (message.content, reasoning)
        )
        tokens = (count if type(count) is int and 0 <= count < 2**24 else 0 for count in counts)
        return Answer(next(texts), next(texts), next(tokens), next(tokens))

    def _safe(self, text: str) -> str:
        # A short key, such as "x" for a local server, is no secret, and may be part of a move.
        text = text.replace(self._key, "[the key]") if len(self._key) >= 8 else text
        return text.encode(errors="replace").decode()

    def _stop(self, why: str) -> NoReturn:
        """With no exception, since the kit would give the match up for that."""
        print(plain(self._safe(why)).strip(), file=sys.stderr, flush=True)
        os._exit(1)


def _retry_after(headers: Any) -> float:
    """Seconds, or 0 if the service does not say."""
    given = headers.get("retry-after", "")
    with suppress(ValueError):
        return max(0.0, float(given))
    with suppress(ValueError):
        return max(0.0, parsedate_to_datetime(given).timestamp() - time())
    return 0.0
