"""A bot as a program: its manifest, snapshot, Python, build, process and supervisor."""

from .building import build, changes_since_last_run, check_sandbox
from .copying import MAX_PACKED_MB, cached, pack, unzip, zipped
from .executables import built_for, first_line, is_program
from .house import open_house
from .launching import START_SECONDS, connects, launch, notes_of
from .manifest import Manifest, manifest_in
from .program import (
    ENTRY_FOLDER,
    LOG_FOLDER,
    Confinement,
    Program,
    free_name,
    house_names,
    house_program,
    name_from,
    with_unique_names,
)
from .requirements import MAX_NOTEBOOK_MB
from .resolving import named, resolve, resolve_entry, resolve_folder
from .snapshot import LITTER, MACHINE_MADE, files_in, is_code, take_snapshot
from .supervisor import Exit, Supervision, Supervisor
from .variables import text_without_secrets
