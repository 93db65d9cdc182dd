"""From results to ratings, rankings and verdicts."""

from .fit import DENSE_BOTS
from .json_output import json_parts
from .luck import BATCH, catch_up, next_batch, seat_luck
from .marks import Share, Surprise, played_since, shares, surprises
from .results import SHARE_KEYS, Benched, Enrolled, Entry, Outcome, Results
from .rows import Standing, only
from .season import SeasonResults, Tie, counts_of, describe, winner_of
from .sequential import Luck, PairScorer
from .standings import Ladder, Point, history, ladder_message, ladders, luck_reminder
