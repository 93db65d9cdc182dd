"""Where matches, their counts and the names' tokens are kept: an SQLite file or a PostgreSQL database."""

from .database import LOCK_SECONDS, StoreError, now_ms
from .export import line_of, open_export, record_of
from .luck import LUCK_UNIT, LuckBatch, luck_batch
from .matches import Listed, Only
from .outcomes import season_key
from .runs import HeldName
from .seasons import (
    BURST,
    BURST_MINUTES,
    REJECTED,
    SEASON_RULE,
    WAITING,
    Final,
    Refused,
    Season,
    Upload,
    entries_of,
    is_season_name,
)
from .store import Store, open_store
from .tallies import BENCHED, OPPONENT, Bot, LadderCounts, Pair, Pairs, time_text
from .tasks import CLAIM_SECONDS, SUSPECT_DEATHS, Finished, Task, new_task
from .thread import StoreThread
from .writing import SHARE_UNIT
