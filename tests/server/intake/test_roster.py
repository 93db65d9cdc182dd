import pytest

from fishpond_protocol.errors import UserError
from fishpond_server.intake.joining import join
from fishpond_server.intake.roster import read_rows

CLEAN = 'Student,ID,Mark\n"Eel, Zoë",1101,7\n"Koi, Kim",1102,\n"Koi, Kim",1103,1101\n'
BY_ID = [[{"user": "1103", "name": "koikim"}], [{"user": "1101", "name": "eelzoë"}]]


@pytest.fixture
def joined(tmp_path):
    def joined(data, entries, column=None):
        (tmp_path / "roster").write_bytes(data.encode() if isinstance(data, str) else data)
        return join(read_rows(tmp_path / "roster"), entries, column)

    return joined


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",1", "\t1")
        .replace(",7", "\t7")
        .replace(",\n", "\t\n")
        .replace(",ID,", "\tID\t")
        .encode("utf-16"),
        "Student;ID;Mark\nEel, Zoë;1101;7\nKoi, Kim;1102;\nKoi, Kim;1103;1101\n",
        f"```csv\n{CLEAN}---,---,---\n```\n",
        f"sep=,\n{CLEAN}\n\n,,\n",
        f"Go Fish; autumn,,\nExported,today,\n,,\n{CLEAN}Total,,1108\n",
        CLEAN.replace(",1", ", 1").replace("\n", ",\n"),
        "".join(f",{line}\n" for line in CLEAN.splitlines()),
        CLEAN.replace("Mark\n", "Mark\n,,Muted\n    Points Possible,,10\n") + '"Student, Test",9,\n',
        CLEAN.replace("Mark\n", "Mark\n    Mögliche Punkte,,10\n"),
    ],
)
def test_a_roster_as_it_is_saved_is_the_clean_one(joined, saved):
    clean = joined(CLEAN, BY_ID)
    assert (
        clean.owners == [1, None, 0]
        and clean.by == ["ID"]
        and clean.roster.rows[0] == ["Eel, Zoë", "1101", "7"]
    )
    assert joined(saved, BY_ID) == clean


@pytest.mark.parametrize("cell", ["001101", "1101.0", '"1,101"', '"=""1101"""', "'1101"])
def test_an_id_as_a_spreadsheet_leaves_it(joined, cell):
    assert joined(CLEAN.replace(",1101,", f",{cell},"), BY_ID).owners == [1, None, 0]


@pytest.mark.parametrize(
    ("roster", "entries", "owners"),
    [
        # A namesake who is not enrolled does not take the other's row.
        ("Student,ID\nAl Eel,1\nKim Koi,2\n", [{"user": "1"}, {"user": "3", "name": "koikim"}], [0, None]),
        ('Student\n"Eel, Zoe"\nKim Koi\n', [{"user": "1", "name": "koikim"}, {"name": "Zoë Eel"}], [1, 0]),
        # Moodle's gradebook, where a number at the end of a cell is no participant's.
        (
            "Nom,Prénom,Code\nEel,Al,s1\nKoi,Kim,s2\n",
            [{"participant": "2", "name": "Al Eel"}, {"participant": "1", "name": "Kim Koi"}],
            [0, 1],
        ),
        ("Identifier\nParticipant 12\nParticipant 2\n", [{"participant": "2"}], [None, 0]),
        (
            "SID,Email\n7,AL@example.org\n8,\n9,cy@example.org\n",
            [{"sid": "70", "email": "al@example.org"}, {"sid": "008", "email": "bo@example.org"}],
            [0, 1, None],
        ),
        ("Submission ID\n5\n5\n6\n", [{"submission": "5"}], [0, 0, None]),
        ("Who,Team\nAl,pike\nBo,pike\nCy,eel\n", [{"file": "Pike"}], [0, 0, None]),
        (
            "Who,Mail\nAl Eel,a@example.org\nKim Koi,k@example.org\n",
            [{"file": "k"}, {"file": "eel_al"}],
            [1, 0],
        ),
        ("Who,Link\nAl,https://example.org/o/lab-al.git\n", [{"file": "lab-al"}], [0]),
        ("ann\nbob\n", [{"file": "ann"}], [0, None]),
        ("cy@example.org\nann@example.org\n", [{"file": "ann"}], [None, 0]),
    ],
)
def test_rows_are_joined_by_whatever_tells(joined, roster, entries, owners):
    assert joined(roster, [[student] for student in entries]).owners == owners


def test_namesakes_are_not_guessed_between(joined):
    found = joined("First,Last\nKim,Koi\nAl,Eel\nKim,koi\n", [[{"name": "Kim Koi"}], [{"name": "Al Eel"}]])
    assert found.owners == [None, 1, None] and found.doubtful == {0, 2}


def test_a_roster_that_joins_in_no_way_or_in_two_is_refused_until_a_column_is_named(joined):
    with pytest.raises(UserError, match="columns tried are 'Student', 'ID' and 'Mark'"):
        joined(CLEAN, [[{"name": "Nobody"}]])
    roster, entries = "Who,Own,Partner\nAl,al,bo\nBo,bo,al\n", [[{"file": "bo"}], [{"file": "al"}]]
    with pytest.raises(UserError, match=r"'Partner'.*disagree.*--roster-column"):
        joined(roster, entries)
    assert joined(roster, entries, "own").owners == [1, 0]
    assert joined(roster, entries, "Partner").owners == [0, 1]
    with pytest.raises(UserError, match="has no column 'Login'"):
        joined(roster, entries, "Login")


@pytest.mark.parametrize(
    ("names", "encoding"),
    [
        (["Иванов Иван", "Петрова Мария"], "cp1251"),
        (["Søren Sæther", "José Núñez"], "cp1252"),
        (["Łukasz Żółć", "Jiří Dvořák"], "cp1250"),
    ],
)
def test_names_in_any_encoding_and_a_student_called_sum(joined, names, encoding):
    roster = "Student,Login\n{},ivan\n{},maria\nSum,sum\n".format(*names).encode(encoding)
    found = joined(roster, [[{"file": "ivan"}], [{"file": "maria"}]])
    assert [row[0] for row in found.roster.rows] == [*names, "Sum"]


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (b"PK\x03\x04", "Save it as CSV"),
        ("<html><table>", "is not CSV"),
        (" \n,,\n", "is empty"),
        ('Student,ID\n"Al,1\nBo,2\nCy,3\n', "a quote is not closed"),
        ("a\n" * 20_001, "over 20,000 rows"),
    ],
    ids=lambda value: str(value)[:12],
)
def test_what_is_no_roster_is_refused(joined, data, words):
    with pytest.raises(UserError, match=words):
        joined(data, BY_ID)


def test_a_groups_entry_goes_to_its_members_and_not_to_the_student_with_its_number(joined):
    worksheet = "Identifier,Full name,Gruppe\nParticipant 3,Al Eel,Blue\nParticipant 8,Kim Koi,Red\n"
    worksheet += "Participant 9,Cy Cod,Red\nParticipant 4,Di Dab,\n"
    red, di = {"participant": "3", "name": "Red"}, {"participant": "4", "name": "Di Dab"}
    assert joined(worksheet, [[red], [di]]).owners == [None, 0, 0, 1]
    with pytest.raises(UserError, match="seem to be groups'"):
        joined("Identifier,Full name\nParticipant 3,Al Eel\nParticipant 8,Kim Koi\n", [[red]])


def test_canvas_groups_with_and_without_their_column(joined):
    entries = [[{"user": "101", "name": "redteam"}], [{"user": "103", "name": "blueteam"}]]
    rows = [
        '"Eel, Al",101,Red Team',
        '"Koi, Kim",102,Red Team',
        '"Cod, Cy",103,Blue Team',
        '"Dab, Di",104,Blue Team',
    ]
    found = joined("\n".join(["Student,ID,Crew", *rows]), entries)
    assert (found.owners, found.of_groups) == ([0, 0, 1, 1], False)
    found = joined("\n".join(["Student,ID", *(row.rpartition(",")[0] for row in rows)]), entries)
    assert (found.owners, found.of_groups) == ([0, None, 1, None], True)
    assert not joined(CLEAN, BY_ID).of_groups
