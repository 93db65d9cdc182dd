"""Fuzz with atheris: `python -m tests.fuzz.run decoder|sessions [-max_total_time=SECONDS]`."""

import logging
import sys
import tempfile
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["fishpond_protocol", "fishpond_server"]):
    from tests.fuzz import targets

TARGETS = {"decoder": targets.fuzz_decoder, "sessions": targets.fuzz_sessions}

if __name__ == "__main__":
    if sys.argv[1:2] not in (["decoder"], ["sessions"]):
        sys.exit(__doc__)
    logging.getLogger("fishpond").addHandler(logging.NullHandler())
    corpus = Path(tempfile.mkdtemp(prefix="fishpond-corpus-"))
    for number, inputs in enumerate(targets.seed_corpus(50)):
        (corpus / str(number)).write_bytes(inputs[list(TARGETS).index(sys.argv[1])])
    atheris.Setup([sys.argv[0], "-max_total_time=60", *sys.argv[2:], str(corpus)], TARGETS[sys.argv[1]])
    atheris.Fuzz()
