import gzip
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fishpond_clients.cli import main
from fishpond_protocol.game.record import Record
from fishpond_server.store import open_store
from fishpond_server.store.export import line_of, record_of
from tests.rig.command import fishpond
from tests.rig.mixed_records import mixed_records
from tests.rig.records import played

RECORDS = [*mixed_records(12), played(50, versions=("naïve", None))]
TEXT = "".join(json.dumps(record._asdict(), ensure_ascii=False) + "\n" for record in RECORDS)
GOOD = played(1, ("ann", "bob", "cy"), forfeit=(1, "timeout", 4))


@pytest.fixture
def bring_in(tmp_path, monkeypatch, capsys):
    """Import these bytes. Returns the exit status, the errors and what is then stored (None: no store)."""
    monkeypatch.chdir(tmp_path)

    def bring_in(data):
        (tmp_path / "in.jsonl").write_bytes(data)
        status, stored = main(["import", "in.jsonl"]), None
        if (tmp_path / "fishpond.db").exists():
            with open_store("fishpond.db") as store:
                stored = list(store.records())
        return status, capsys.readouterr().err, stored

    return bring_in


def test_two_stores_merge_through_a_pipe(tmp_path):
    for name, records in [("a.db", mixed_records(20)), ("b.db", mixed_records(30)[15:])]:
        with open_store(tmp_path / name, create=True) as store:
            store.add(records)
    export = fishpond("export", "--db", "a.db", cwd=tmp_path).stdout
    done = fishpond("import", "-", "--db", "b.db", input=export, cwd=tmp_path)
    assert done.stdout == "Added 15 matches to b.db; it already had 5.\n"
    with open_store(tmp_path / "b.db") as store:
        assert list(store.records()) == mixed_records(30)


SAVED = {
    "with a mark, CRLF and blank lines": TEXT.replace("\n", "\r\n\r\n").encode("utf-8-sig"),
    "joined": b"".join(line.encode("utf-8-sig") for line in TEXT.splitlines(keepends=True)),
    "by PowerShell": TEXT.replace("\n", "\r\n").encode("utf-16"),
    "in UTF-16 with no mark": TEXT.encode("utf-16-be"),
    "gzipped, with no last newline": gzip.compress(TEXT.strip().encode()),
    "with whole numbers as floats": TEXT.replace('"move_ms": 5000', '"move_ms": 5000.0').encode(),
    "in another time zone": TEXT.replace("T00:00:", "T05:30:").replace('.000Z"', '+05:30"').encode(),
    "by a later version": TEXT.replace('{"match"', '{"table": 1, "match"').encode(),
}


@pytest.mark.parametrize("how", SAVED)
def test_an_export_reads_the_same_however_it_was_saved(bring_in, how):
    assert bring_in(SAVED[how]) == (0, "", RECORDS)


def test_bad_lines_are_named_and_the_rest_are_kept(bring_in):
    lines = TEXT.splitlines()
    lines[1] = lines[1][:200]
    lines[4] = line_of(RECORDS[4]._replace(scores=(9,) * 6))
    status, errors, stored = bring_in("\n".join(lines).encode("cp1252"))
    assert status == 2
    assert "line 2: it is not one whole match" in errors and "line 5: it has scores" in errors
    assert "line 13: it is not in UTF-8" in errors
    assert stored == [record for index, record in enumerate(RECORDS) if index not in (1, 4, 12)]
    assert bring_in(TEXT.encode()) == (0, "", RECORDS)


NOT_EXPORTS = {
    "is a store or a backup": b"SQLite format 3\0" + bytes(100),
    "nothing after the last was read": b"name,rating\n" * 100,
    "over 128 MiB": gzip.compress(b" " * (129 << 20), 1),
    "starts an array": json.dumps([GOOD._asdict()], indent=1).encode(),
    "too deep": b"[" * 100_000,
    "it has no `match`": b'{"ladders": []}',
    "cannot read": b"\x1f\x8b nonsense",
}


@pytest.mark.parametrize("cause", NOT_EXPORTS)
def test_what_is_no_export_makes_no_store(bring_in, cause):
    status, errors, stored = bring_in(NOT_EXPORTS[cause])
    assert (status, stored) == (2, None)
    assert cause in errors


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"match": "a b"}, "`match` must be"),
        ({"game": "poker"}, "no game is called 'poker'"),
        ({"game": "go-fish-suits"}, "move 1 is illegal"),
        ({"ended": "2026-01-01T00:00:00"}, "`ended` must be"),
        ({"names": ("ann", "ANN", "cy")}, "one name twice"),
        ({"names": ("ann",)}, "`names` must be an array with a length of at least 2"),
        ({"versions": (None, "\x1b", None)}, "`versions` must be"),
        ({"seeds": (1, 2)}, "each of 3 seats"),
        ({"deck": ("AC",) * 52}, "each of the 52 cards once"),
        ({"moves": GOOD.moves[:-1]}, "its moves lead to"),
        ({"moves": (*GOOD.moves, (0, "A"))}, "the match is over"),
        ({"moves": ((True, "A"),)}, "`moves.*` must be a whole number"),
        ({"think_ms": (1, 2, float("nan"))}, "`think_ms.2.` must be"),
        ({"places": (1, 1, 1)}, "it has places"),
        ({"forfeits": ()}, "it has places"),
        ({"forfeits": ({"seat": 1, "why": "bored", "turn": 4},)}, "`why` must be one of"),
        ({"forfeits": ({"seat": 7, "why": "resign", "turn": 4},)}, "could not forfeit"),
        ({"reason": "aborted"}, "aborted match never is"),
        ({"rated": 1}, "true or false"),
    ],
)
def test_a_false_match_is_refused_with_the_cause(change, cause):
    with pytest.raises(ValueError, match=cause):
        record_of(line_of(GOOD._replace(**change)))


leaves = st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=3)
values = st.recursive(
    leaves, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.just("why"), inner)
)


@settings(max_examples=30)
@given(values)
def test_no_value_in_any_field_does_worse_than_be_refused(value):
    for field in Record._fields:
        for changed in (value, [value] * 3):
            try:
                record = record_of(line_of(GOOD._replace(**{field: changed})))
            except ValueError:
                continue
            assert record_of(line_of(record)) == record
            assert (record.deck, record.moves, record.places) == (GOOD.deck, GOOD.moves, GOOD.places)
