"""Where matches, their counts and the names' tokens are kept: an SQLite file or a PostgreSQL database."""

from .database import StoreError
from .matches import Listed, Page
from .moments import Moment
from .names import Registration
from .outcomes import OUTCOMES
from .store import Store, open_store
from .tallies import Bot, LadderCounts, Pair, Pairs, Results

__all__ = [
    "OUTCOMES",
    "Bot",
    "LadderCounts",
    "Listed",
    "Moment",
    "Page",
    "Pair",
    "Pairs",
    "Registration",
    "Results",
    "Store",
    "StoreError",
    "open_store",
]
