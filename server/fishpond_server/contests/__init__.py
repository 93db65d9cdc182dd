"""Ladders, gauntlets, duels and seasons. Each makes fixtures for the runner, and reads its records."""

from .config import LadderConfig, read_ladder_file
from .duel import Duel
from .ladder import run_ladder
from .plan import Plan
from .season.deadline import close_season, read_deadline
from .season.worker import WorkerOptions, play_final, work
