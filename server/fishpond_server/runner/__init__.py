"""Playing fixtures among bots and yielding their records: here, in child processes, or on Dask."""

from .arena import Job
from .fixtures import Fixture, News, Rules, in_blocks, match_id
from .remote import BOTS_AT_ONCE, SECONDS_AT_ONCE, Packed, Pool, play_once, watch_machine
from .runner import Display, Machines, Runner, open_pool, open_runner, spent
