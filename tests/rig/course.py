"""A made-up class of twenty and two who hand in nothing, as each course site hands it over."""

import csv
import io
import json
import struct
import tarfile
import zipfile
from typing import NamedTuple

from .faulty_bots import raw_bot
from .folders import write

DICE = "def choose(turn):\n    return turn.random.choice(turn.legal)\n"
PDF = b"%PDF-1.4\n"


def dice(mark):
    """A bot whose code and log are its own."""
    return f"print('log-of-{mark}')  # code-of-{mark}\n{DICE}"


def as_bytes(content):
    return content.encode() if isinstance(content, str) else content


def zipped(files):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return data.getvalue()


def tarred(files, links=(), mode="w:gz"):
    data = io.BytesIO()
    with tarfile.open(fileobj=data, mode=mode) as archive:
        for name, target in dict(links).items():
            link = tarfile.TarInfo(name)
            link.type, link.linkname = tarfile.SYMTYPE, str(target)
            archive.addfile(link)
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(as_bytes(content))
            archive.addfile(member, io.BytesIO(as_bytes(content)))
    return data.getvalue()


def claiming(size):
    """A zip whose index gives its one file this size."""
    data = bytearray(zipped({"bot.py": DICE}))
    struct.pack_into("<I", data, data.index(b"PK\x01\x02") + 24, size)
    return bytes(data)


def notebook(*cells):
    code = [{"cell_type": "code", "source": cell.splitlines(keepends=True), "outputs": []} for cell in cells]
    return json.dumps({"nbformat": 4, "cells": [{"cell_type": "markdown", "source": ["# My bot"]}, *code]})


class Student(NamedTuple):
    first: str
    last: str
    files: dict | None
    #: Words of the reason, for one who is benched.
    benched: str = ""
    #: What they had handed in before.
    earlier: dict | None = None

    @property
    def number(self):
        return 1001 + CLASS.index(self)

    @property
    def username(self):
        return f"pupil_{self.number * 7 % 9973}"

    @property
    def email(self):
        return f"{self.username}@example.org"


_HELPED = "from helper import pick  # code-of-{}\n\ndef choose(turn):\n    return pick(turn)\n"
_HELPER = "def pick(turn):\n    return turn.legal[turn.random.randrange(len(turn.legal))]\n"
_BROKEN = "raise SystemExit('the first attempt')\n" + DICE
_NESTED = {
    "My Project/README.md": "",
    "My Project/src/agent.py": "import json\nW = json.load(open('data/w.json'))\n" + dice("carp"),
    "My Project/src/data/w.json": "[1]",
    "My Project/venv/pyvenv.cfg": "",
    "My Project/venv/lib/bot.py": "def choose(): pass",
    "__MACOSX/My Project/._agent.py": b"\0",
}
CLASS = [
    Student("Ada", "Anchovy", {"bot.py": dice("anchovy")}),
    Student(
        "Ben", "Bream", {"homework.zip": zipped({"bot.py": _HELPED.format("bream"), "helper.py": _HELPER})}
    ),
    Student("Cleo", "Carp", {"Archive.zip": zipped(_NESTED)}),
    Student("Dev", "Dace", {"bot.py": _HELPED.format("dace"), "helper.py": _HELPER, "report.pdf": PDF}),
    Student(
        "Eve", "Eel", {"Untitled0.ipynb": notebook("%matplotlib inline\n!ls", dice("eel"), "display(1)")}
    ),
    Student(
        "Finn",
        "Flounder",
        {"bot.py": _HELPED.format("flounder"), "helper.py": _HELPER},
        earlier={"bot.py": _BROKEN, "helper.py": _BROKEN},
    ),
    Student(
        "Gia",
        "Goby",
        {
            "goby.tar.gz": tarred(
                {"goby/bot.toml": 'name = "shark"\nrun = "play.py"', "goby/play.py": dice("goby")}
            )
        },
    ),
    Student("Hal", "Hake", {"outer.zip": zipped({"inner/bot.zip": zipped({"x/mine.py": dice("hake")})})}),
    Student("小鱼", "李", {"机器人.py": dice("li")}),
    Student(
        "Zoë-Anastasia Wilhelmina", "O'Sticklebäck de la Très Grande Rivière", {"my bot.py": dice("long")}
    ),
    Student("Kim", "Koi", {"bot.py": dice("twins")}),
    Student("Kim", "Koi", {"final.zip": zipped({"strategy.py": dice("twins").replace("\n", "\r\n")})}),
    Student("Mo", "Minnow", {"bot.pdf": PDF}, "no program that fishpond can run"),
    Student("Nia", "Nase", {"link.html": '<a href="https://example.org/bot">my bot</a>'}, "a link"),
    Student("Oli", "Orfe", {"bot.py": "def choose(turn:  # code-of-orfe\n"}, "SyntaxError"),
    Student(
        "Pia",
        "Perch",
        {"bot.py": "print('<b>log-of-perch</b>')\ndef choose(turn):\n    return 1 / 0  # code-of-perch\n"},
        "ZeroDivisionError",
    ),
    Student(
        "Quin", "Quillback", {"bot.zip": zipped({"bot.py": DICE, "../../escaped.py": ""})}, "leads out of it"
    ),
    Student("Rae", "Roach", {"bot.zip": claiming(2**31)}, "too large"),
    Student(
        "=Sam",
        "<i>Sprat",
        {"bot.py.txt": "\ufeff" + dice("sprat").replace("\n", "\r\n"), "train.py": "import bot\n" + _BROKEN},
    ),
    Student("Tam", "Tench", {"client.py": raw_bot("import rules  # code-of-tench"), "rules.py": DICE}),
    Student("Uma", "Umber", None),
    Student("Vic", "Vendace", None),
]
HANDED_IN = [student for student in CLASS if student.files]


def _table(rows, encoding="utf-8", **form):
    text = io.StringIO()
    csv.writer(text, **form).writerows(rows)
    return text.getvalue().encode(encoding)


def canvas(folder, students=HANDED_IN):
    """Each site's function writes its download and its roster, which has a column `Check` with the number."""
    files = {}
    for each in students:
        label = "".join(filter(str.isalnum, each.last + each.first)).lower()
        start = f"{label}_{'LATE_' * (each.number % 9 == 0)}{each.number}"
        for attempt, handed in enumerate(filter(None, (each.earlier, each.files))):
            for at, (name, content) in enumerate(handed.items()):
                own = name.replace(".", "-1.") if attempt else name
                file = "" if name == "link.html" else f"{500_000 + 5000 * attempt + 10 * each.number + at}_"
                files[f"{start}_{file}{own}"] = content
    rows = [
        ["Student", "ID", "SIS User ID", "SIS Login ID", "Section", "Go Fish (77)", "Check"],
        ["", "", "", "", "", "Manual Posting", ""],
        ["    Points Possible", "", "", "", "", "1001", "(read only)"],
        *(
            [f"{s.last}, {s.first}", s.number, f"00{s.number}9", s.username, "A", "", f"#{s.number}"]
            for s in CLASS
        ),
        ["Student, Test", 9999, "", "0123456789" * 4, "A", "", ""],
    ]
    write(folder, {"submissions.zip": zipped(files), "roster.csv": _table(rows, "utf-8-sig")})
    return folder / "submissions.zip", folder / "roster.csv"


def moodle(folder, students=HANDED_IN):
    files = {}
    for each in students:
        for name, content in each.files.items():
            kind, name = ("onlinetext", "onlinetext.html") if name == "link.html" else ("file", name)
            # In folders, as old and new versions name them, and flat.
            between = ("_/", "/", "_")[each.number % 3]
            files[f"{each.first} {each.last}_{each.number}_assignsubmission_{kind}{between}{name}"] = content
    rows = [
        ["ID", "Vollständiger Name", "E-Mail-Adresse", "Bewertung", "Bestwertung", "Check"],
        *(
            [f"Teilnehmer/in{s.number}", f"{s.first} {s.last}", s.email, "", "100,00", f"#{s.number}"]
            for s in CLASS
        ),
    ]
    write(
        folder, {"CS1-Go Fish-42.zip": zipped(files), "roster.csv": _table(rows, "utf-8-sig", delimiter=";")}
    )
    return folder / "CS1-Go Fish-42.zip", folder / "roster.csv"


def gradescope(folder, students=HANDED_IN):
    files, metadata = {}, "---\n"
    for each in students:
        for attempt, handed in enumerate(filter(None, (each.earlier, each.files))):
            name = f"submission_{100 * each.number + attempt}"
            files |= {f"{name}/{file}": content for file, content in handed.items()}
            metadata += (
                f"{name}:\n  :submitters:\n  - :name: {json.dumps(f'{each.first} {each.last}')}\n"
                f"    :sid: '0{each.number}'\n    :email: {each.email}\n"
                "  :created_at: 2026-01-01 10:00:00.0 Z\n"
            )
    files = {
        f"assignment_7_export/{name}": data
        for name, data in (files | {"submission_metadata.yml": metadata}).items()
    }
    rows = [
        ["First Name", "Last Name", "SID", "Email", "Status", "Submission ID", "Check"],
        *(
            [s.first, s.last, s.number, s.email, "", 100 * s.number if s.files else "", f"#{s.number}"]
            for s in CLASS
        ),
    ]
    write(folder, {"submissions.zip": zipped(files), "roster.csv": _table(rows)})
    return folder / "submissions.zip", folder / "roster.csv"


def blackboard(folder, students=HANDED_IN):
    files = {}
    for each in students:
        for attempt, handed in enumerate(filter(None, (each.earlier, each.files))):
            start = f"Lab_3 Go Fish_{each.username}_attempt_2026-01-0{attempt + 1}-10-00-00"
            files[f"{start}.txt"] = (
                f"Name: {each.first} {each.last} ({each.username})\r\nAssignment: Lab_3\r\n"
            )
            files |= {f"{start}_{name}": content for name, content in handed.items()}
    rows = [
        ["Last Name", "First Name", "Username", "Lab_3 [Total Pts: 100 Score] |12", "Check"],
        *([s.last, s.first, s.username, "", f"#{s.number}"] for s in CLASS),
    ]
    roster = _table(rows, "utf-16", delimiter="\t", quoting=csv.QUOTE_ALL)
    write(folder, {"gradebook_CS1.zip": zipped(files), "gc_CS1.xls": roster})
    return folder / "gradebook_CS1.zip", folder / "gc_CS1.xls"


def classroom(folder, students=HANDED_IN):
    for each in students:
        files = {
            ".git/config": "[core]\n\tfsmonitor = false\n",
            ".gitignore": "",
            "README.md": "",
            **each.files,
        }
        write(folder / f"go-fish-submissions/go-fish-{each.username}", files)
    rows = [
        ["assignment_name", "github_username", "roster_identifier", "student_repository_name", "Check"],
        *(
            ["go-fish", s.username, f"{s.first} {s.last}", f"go-fish-{s.username}", f"#{s.number}"]
            for s in CLASS
        ),
    ]
    write(folder, {"go-fish-submissions/grades.csv": _table(rows, quoting=csv.QUOTE_ALL)})
    return folder / "go-fish-submissions", folder / "go-fish-submissions/grades.csv"


SITES = [canvas, moodle, gradescope, blackboard, classroom]
