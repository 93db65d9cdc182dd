"""The made-up class as each course site hands it over, up to the point where its bots would start."""

from pathlib import Path

import pytest

from fishpond_server.contests.config import LadderConfig
from fishpond_server.contests.entries import enter
from tests.rig.course import CLASS, HANDED_IN, SITES

# These show only when the bot runs.
ERRORS = ("SyntaxError", "ZeroDivisionError")


async def take_in(tmp_path, site, students):
    """By student's number, the entry if there is one, and why it does not play."""
    download, roster = site(tmp_path / f"{len(students)} students", students)
    db = str(tmp_path / "fishpond.db")
    _, results = await enter(LadderConfig(bots_folder=download, roster=roster, db=db, sandbox=False), print)
    faults = {each.name: each.reason for each in results.benched}
    found = {each.name: (each, faults.get(each.name)) for each in results.entries}
    assert len(found) == len(students) and len(results.roster) == len(CLASS)
    return {int(row.cells[-1][1:]): found.get(row.name, (None, row.reason)) for row in results.roster}


@pytest.mark.parametrize("site", SITES)
async def test_each_student_is_one_entrant_and_keeps_its_name_and_version(tmp_path, site):
    # The second of two namesakes is the first to hand in.
    early = await take_in(tmp_path, site, HANDED_IN[11:14])
    found = await take_in(tmp_path, site, HANDED_IN)
    for student in CLASS:
        entry, fault = found[student.number]
        if not student.files:
            assert (entry, fault) == (None, "handed in nothing.")
        elif student.benched and student.benched not in ERRORS:
            assert student.benched in fault
        else:
            assert entry.version and not fault, student
    for student in HANDED_IN[11:14]:
        assert early[student.number][0][:2] == found[student.number][0][:2]
    assert "the first attempt" not in Path(found[1006][0].path, "helper.py").read_text()
