"""The made-up class as each course site hands it over, up to the point where its bots would start."""

import pytest

from fishpond_server.contests.config import LadderConfig
from fishpond_server.contests.entries import find_entries
from tests.rig.course import CLASS, HANDED_IN, SITES

# These show only when the bot runs.
ERRORS = ("SyntaxError", "ZeroDivisionError")


async def take_in(tmp_path, site, students):
    """By student's number, what was found, or the reason why nothing was."""
    download, roster = site(tmp_path / f"{len(students)} students", students)
    config = LadderConfig(bots_folder=download, roster=roster, db=str(tmp_path / "fishpond.db"))
    found, results = await find_entries(config, download, [], print)
    by_name = {each.name: each for each in found}
    assert len(by_name) == len(students) and len(results.roster) == len(CLASS)
    return {int(row.cells[-1][1:]): by_name[row.name] if row.name else row.reason for row in results.roster}


@pytest.mark.parametrize("site", SITES)
async def test_each_student_is_one_entrant_and_keeps_its_name_and_version(tmp_path, site):
    # The second of two namesakes is the first to hand in.
    early = await take_in(tmp_path, site, HANDED_IN[11:14])
    found = await take_in(tmp_path, site, HANDED_IN)
    for student in CLASS:
        entry = found[student.number]
        if not student.files:
            assert entry == "handed in nothing."
        elif student.benched and student.benched not in ERRORS:
            assert student.benched in entry.fault
        else:
            assert entry.program and not entry.fault, student
    for student in HANDED_IN[11:14]:
        before, now = early[student.number], found[student.number]
        assert (before.name, before.version) == (now.name, now.version)
    assert "the first attempt" not in (found[1006].program.folder / "helper.py").read_text()
