"""A move's note: who gets it, and what it may cost."""

import json
import re

import pytest

from fishpond_protocol.game.notes import LONGEST_NOTE
from tests.rig.client import frame, move_for
from tests.rig.command import fishpond, serve
from tests.rig.folders import write
from tests.rig.pages import MARKUP, get
from tests.rig.sandbox import bubblewrap  # noqa: F401
from tests.rig.seasons import TOKEN, eventually, own_uploads, upload
from tests.rig.simulation import Simulation


def noting(name):
    return f"""
def choose(turn):
    if turn.number % 3:
        turn.note = f"{name}-thinks-{{turn.number}}\\n" + {MARKUP!r} + "\\x1b[2J"
    return turn.random.choice(turn.legal)
"""


@pytest.fixture(autouse=True)
def in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def thinkers(text):
    return set(re.findall(r"([a-z]{3})-thinks", text if isinstance(text, str) else text.decode()))


def play_with(sim, peer, note, **more):
    while not peer.all("end"):
        for other in sim.peers.values():
            turns, other.turns = other.turns, {}
            for turn in turns.values():
                sim.wait(0.25)
                other.write(frame(move_for(turn) | ({"note": note, **more} if other is peer else {})))
        sim.wait(0.1)
    return list(sim.store.records.values())[-1]


def test_a_note_is_stored_with_its_time_and_sent_to_nobody():
    sim = Simulation()
    ann, bob = sim.table("ann", "bob")
    (spy := sim.connect("spy")).send("watch", name="ann")
    ann.write(frame(move_for(ann.last("turn"), (1, "X")) | {"note": "an illegal move's"}))
    record = play_with(sim, ann, "my secret", usage={"calls": 2, "other": 0.5})
    assert all(bool(note) == target for note, (target, _) in zip(record.notes, record.moves, strict=True))
    made = sum(target for target, _ in record.moves)
    assert [note for note in record.notes if note] == ["my secret"] * made
    assert min(ms for ms in record.note_ms if ms) >= 250
    assert [each["calls"] for each in record.usage] == [2 * made, 0]
    back = bob.resume(open=[record.match])
    assert back.all("end") and "secret" not in json.dumps([peer.seen for peer in (ann, bob, spy, back)])


@pytest.mark.parametrize(
    ("limits", "most"), [({}, 256 * 1024), ({"note_kib": 0}, 0), ({"hourly_note_mib": 1}, 2**17)]
)
def test_past_a_limit_the_move_still_counts_and_the_bot_is_told_once(limits, most):
    sim = Simulation(**limits)
    ann, _ = sim.table("ann", "bob", game="go-fish-suits")
    record = play_with(sim, ann, "é" * 20_000)
    sizes = [len(note.encode()) for note in record.notes or () if note]
    assert (record.reason, sum(sizes)) == ("finished", most) and max(sizes, default=0) <= LONGEST_NOTE
    assert [error["code"] for error in ann.all("error")] == ["over_limit"]


def test_notes_are_in_replays_reviews_pages_and_exports(tmp_path):
    write(tmp_path, {"ann.py": noting("ann"), "bob.py": noting("bob")})
    fishpond("ladder", "--bot=ann.py", "--bot=bob.py", "--no-house", "--matches=6", "--move-ms=60000")
    lines = fishpond("export").stdout
    record = json.loads(lines.splitlines()[0])
    assert [bool(note) for note in record["notes"]] == [turn % 3 > 0 for turn in range(len(record["moves"]))]
    match = record["match"]
    for command in ("replay", "review"):
        assert thinkers(shown := fishpond(command, match).stdout) == {"ann", "bob"} and "\x1b" not in shown
        assert thinkers(fishpond(command, match, "--seat=ann").stdout) == {"ann"}
    assert re.search(
        r"(?m)^   2  .*\n +# Its note, after \d+ ms:\n +# ...-thinks-1$", fishpond("replay", match).stdout
    )
    review = json.loads(fishpond("review", "--name=ann", "--json").stdout)
    assert thinkers(json.dumps(review)) == {"ann"}
    assert 0.8 < sum(each["share"] for each in review["patterns"]) <= 1.001
    assert "missed a sure hit" in fishpond("review", "--name=ann").stdout
    page = fishpond("replay", match, "--html=-", "--seat=bob").stdout
    assert thinkers(page) == {"bob"} and MARKUP not in page
    fishpond("import", "--db=copy.db", input=lines)
    fishpond("backup", "--db=copy.db", "backup.db")
    assert fishpond("export", "--db=backup.db").stdout == lines
    short = json.dumps(record | {"match": "x", "notes": ["one"]})
    assert "`notes` must have" in fishpond("import", input=short, status=2).stderr
    with serve(tmp_path, "--http=0", "--no-house", "--no-worker") as server:
        assert thinkers(get(server.web, f"/matches/{match}").data) == {"ann", "bob"}


@pytest.mark.slow
def test_in_a_class_only_its_author_and_the_organiser_get_a_note(tmp_path):
    write(tmp_path / "entries", {"ann.py": noting("ann"), "bob.py": noting("bob")})
    options = ("--no-sandbox", "--no-house", "--matches=8", "--move-ms=60000", "--report=reports")
    fishpond("ladder", "--bots=entries", *options)
    for name in ("ann", "bob"):
        assert thinkers((tmp_path / f"reports/students/{name}.html").read_text()) == {name}
    lines = fishpond("export").stdout
    match = json.loads(lines.splitlines()[0])["match"]
    assert thinkers(lines) == thinkers(fishpond("replay", match).stdout) == {"ann", "bob"}
    fishpond("import", "--db=copy.db", input=lines)
    with serve(tmp_path, "--db=copy.db", "--http=0", "--no-house", "--no-worker") as server:
        pages = [
            get(server.web, path.format(match))
            for path in ("/matches/{}", "/matches/{}/story", "/api/matches/{}")
        ]
        assert [(page.status, thinkers(page.data)) for page in pages] == [(200, set())] * 3


@pytest.mark.slow
@pytest.mark.timeout(900)
@pytest.mark.usefixtures("bubblewrap")
def test_in_a_season_a_note_takes_its_authors_token(tmp_path):
    fishpond("season", "new", "spring", "--move-ms=60000")
    with serve(tmp_path, "--http=0", "--no-house") as server:
        for name in ("ann", "bob"):
            upload(server.web, name, noting(name))
        losses = eventually(lambda: json.loads(own_uploads(server.web, "ann").data)["losses"])
        eventually(lambda: b'"accepted"' in own_uploads(server.web, "bob").data)
        match = losses[0]["match"]
        assert thinkers(own_uploads(server.web, f"ann&match={match}").data) == {"ann"}
        assert own_uploads(server.web, f"ann&match={match}", token=TOKEN[::-1]).status == 403
        assert not thinkers(get(server.web, f"/matches/{match}").data)
    fishpond("season", "close", "spring")
    fishpond("season", "final", "spring", "--matches-each=10")
    fishpond("season", "publish", "spring", "site")
    pages = [path.read_text() for path in (tmp_path / "site").rglob("*.*")]
    assert len(pages) > 2 and not thinkers("".join(pages))
