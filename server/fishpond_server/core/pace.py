"""How quickly a session answers its turns, and whether it has stopped answering."""

from math import inf

# Seconds before a silent session gets a trial match. Each trial that it sits out doubles that.
_FIRST_WAIT = 30.0
_LONGEST_WAIT = 3600.0


class Pace:
    __slots__ = ("moved_at", "latency", "matches", "trial_at", "_late_at", "_silent_since", "_wait")

    def __init__(self) -> None:
        self.moved_at = -inf
        #: The seconds for which it keeps a turn waiting, of late, and how many matches it has finished.
        self.latency = 0.0
        self.matches = 0
        #: While it is silent, when it may have one match; never, while that match is running.
        self.trial_at = inf
        self._late_at = self._silent_since = -inf
        self._wait = _FIRST_WAIT

    @property
    def answered_at(self) -> float:
        return max(self.moved_at, self._late_at)

    @property
    def silent(self) -> bool:
        """It has let a clock run out, with no answer to anything in its second half or since."""
        return self._silent_since > self.answered_at

    def answer_late(self, now: float) -> None:
        self._late_at = now

    def time_out(self, asked_at: float, now: float) -> None:
        if self.answered_at > (asked_at + now) / 2:
            return
        if not self.silent:
            self._wait = _FIRST_WAIT
        elif self.trial_at == inf:
            self._wait = min(2 * self._wait, _LONGEST_WAIT)
        self._silent_since, self.trial_at = now, now + self._wait

    def offer_trial(self, now: float) -> None:
        """It has shown some other sign of life, and has no turn left to answer."""
        if self.trial_at != inf:
            self.trial_at = now

    def finish_match(self, waited: float, moves: int, now: float) -> None:
        if self.trial_at == inf:
            # Its trial, if this was one, ended before its clock could run out.
            self.trial_at = now
        if moves or waited:
            latency = waited / max(moves, 1)
            self.latency += (latency - self.latency) * (0.25 if self.matches else 1)
            self.matches += 1
