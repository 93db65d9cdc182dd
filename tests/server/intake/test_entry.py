import os
import stat
import subprocess
import tarfile
import zipfile
import zlib

import pytest
import trio

from fishpond_bots.starters import create
from fishpond_protocol.errors import UserError
from fishpond_server.intake.entry import Upload
from fishpond_server.projects.building import build
from fishpond_server.projects.resolving import resolve
from tests.rig.command import need
from tests.rig.course import DICE, PDF, claiming, notebook, tarred, zipped
from tests.rig.faulty_bots import raw_bot
from tests.rig.folders import play, take, write

OTHER = DICE + "# Another.\n"


@pytest.fixture
def entry(tmp_path):
    return tmp_path / "work/ann"


@pytest.fixture
def hand_in(tmp_path, entry):
    """As files of their own, each later than the one before, or with `together` as one folder."""
    folders = (tmp_path / f"in{number}" for number in range(100))

    def hand_in(files, together=False, **limits):
        folder = write(next(folders), files)
        uploads = [Upload(folder / name, name, order) for order, name in enumerate(files)]
        return take([Upload(folder, "ann")] if together else uploads, entry, **limits)

    return hand_in


def held(folder):
    return sorted(str(path.relative_to(folder)) for path in folder.rglob("*") if not path.is_dir())


@pytest.mark.parametrize("pack", [zipped, tarred, lambda files: tarred(files, mode="w:xz")])
def test_one_upload_has_the_version_of_the_same_folder(tmp_path, hand_in, entry, pack):
    files = {"bot.toml": 'run = "bot.py"', "bot.py": DICE, "lib/helper.py": ""}
    wrapped = {f"a/b/{name}": text for name, text in files.items()}
    litter = {"a/b/.git/config": "", "a/b/.fishpond/notes.json": "{}", "a/b/._bot.py": "", "a/notes.pdf": PDF}
    program, notes = hand_in({"bot.zip": pack(wrapped | litter)})
    assert program.version == resolve(str(write(tmp_path / "plain", files))).version
    assert (program.name, program.project, notes, held(entry)) == ("ann", True, [], sorted(files))


def test_an_entry_does_not_choose_its_name_or_its_version(hand_in):
    settings = 'name = "Not a name!"\r\nversion = "1"\r\nrun = "bot.py"\r\n[env]\r\nname = "x"\r\n'
    first, second = (hand_in({"bot.toml": settings, "bot.py": code})[0] for code in (DICE, OTHER))
    assert first.name == "ann" and first.version != second.version and first.env == ("name=x",)


@pytest.mark.parametrize(
    ("files", "run"),
    [
        ({"agent.py": "import helper\n" + DICE, "helper.py": ""}, "agent.py"),
        ({"agent.py": "import base\n" + DICE, "base.py": DICE}, "agent.py"),
        ({"agent.py": DICE, "main.py": "import agent", "test_agent.py": DICE}, "agent.py"),
        ({"agent.py": DICE, "random_bot.py": DICE, "old/bot.py": DICE}, "agent.py"),
        ({"bot.py": DICE, "arena.py": "import bot\n" + DICE}, "bot.py"),
        ({"bot.py": "from smart import *", "smart.py": DICE}, "bot.py"),
        ({"bot.py": DICE, "wire.py": raw_bot("import bot")}, "wire.py"),
        ({"main.py": "import wire", "wire.py": raw_bot()}, "main.py"),
        ({"mine.py": "def chose(turn): pass"}, "mine.py"),
        ({"-v.py": DICE}, "./-v.py"),
        ({"src/bot.py": DICE, "data/book.json": ""}, "src/bot.py"),
        ({"src/bot.py": "open('book.json')\n" + DICE, "src/book.json": "", "setup.cfg": ""}, "bot.py"),
        ({"pike/bot.py": "from pike.odds import x\n" + DICE, "pike/odds.py": ""}, "pike/bot.py"),
        ({"bot.toml.txt": 'run = "b.py"', "a.py": DICE, "b.py": DICE}, "b.py"),
        ({"bot.py": DICE, "drafts.ipynb": notebook(DICE), "broken.ipynb": "{"}, "bot.py"),
        ({"main.js": "process.env.FISHPOND_PORT", "plot.py": "", "odds.js": ""}, "node main.js"),
        ({"pike.jar": zipped({})}, "java -jar ./pike.jar"),
        ({"pike": "#!/bin/sh\n", "notes.txt": ""}, "./pike"),
    ],
)
def test_what_to_run_is_worked_out_and_told(hand_in, files, run):
    program, notes = hand_in(files, together=True)
    assert " ".join(program.run) == run
    is_plain = "bot.toml.txt" in files or len(files) == 1 or "src/book.json" in files
    assert is_plain or f"`{run}`" in notes[0]


@pytest.mark.parametrize(
    ("files", "names"),
    [
        ({"bot (1).py": "import odds\n" + DICE, "odds (1).py": ""}, "bot (1).py,odds.py"),
        ({"bot.py": "import odds\n" + DICE, "odds-1.py": "", "odds-1-1.py": ""}, "bot.py,odds-1.py,odds.py"),
        ({"bot.py": "import odds\n" + DICE, "odds.py": "", "odds (1).py": ""}, "bot.py,odds (1).py,odds.py"),
        ({"bot.txt": DICE}, "bot.py"),
        ({"pike": DICE}, "pike.py"),
        ({"pike": f"#!/usr/bin/env python3\n{raw_bot()}"}, "pike"),
        ({"bot.py": zipped({"mine.py": DICE})}, "mine.py"),
        ({"bot.ipynb.json": notebook(DICE)}, "bot.ipynb"),
    ],
)
def test_a_file_gets_back_the_name_that_it_plainly_had(hand_in, entry, files, names):
    hand_in(files)
    assert set(held(entry)) == {"bot.toml", *names.split(",")}


@pytest.mark.parametrize(
    "files",
    [
        {"bot.py": DICE, "bot_v2.py": OTHER},
        {"alpha.py": DICE, "beta.py": OTHER},
        {"bot.py": OTHER, "sparring.py": DICE},
        {"bot.py": DICE, "final.zip": zipped({"x/bot.py": OTHER})},
        {"first.zip": zipped({"bot.py": DICE}), "bot.py": OTHER},
        {"v1.zip": zipped({"bot.toml": 'run = "bot.py"', "bot.py": DICE}), "v2.zip": zipped({"a.py": OTHER})},
        {"bot.py": DICE, "bot.ipynb": notebook(OTHER)},
    ],
)
def test_the_latest_bot_plays(hand_in, files):
    program, _ = hand_in(files)
    assert "# Another." in (program.folder / program.run[0]).read_text()


def test_what_comes_beside_a_bot_is_there_for_it(hand_in, entry):
    bot = zipped({"x/bot.py": DICE, "x/policy.zip": "not read"})
    hand_in({"bot.zip": bot, "lib.zip": zipped({"lib/odds.py": ""}), "requirements.txt": ""})
    assert held(entry) == ["bot.py", "bot.toml", "lib.zip", "lib/odds.py", "policy.zip", "requirements.txt"]


def test_names_from_windows_and_macos_are_restored(hand_in, entry):
    data = zipped({"x\\bot.py": DICE, "x\\data\\cafe\u0301.txt": "", "x\\12.txt": ""})
    # UTF-8 that is not marked as such.
    hand_in({"bot.zip": data.replace(b"12.txt", "ü.txt".encode())})
    assert held(entry) == ["bot.py", "bot.toml", "data/café.txt", "ü.txt"]


def test_a_name_in_the_unicode_field_of_a_zip_from_windows(hand_in, entry):
    old, member = "данные.txt".encode("cp866"), zipfile.ZipInfo("123456.txt")
    field = b"\1" + zlib.crc32(old).to_bytes(4, "little") + "данные.txt".encode()
    member.extra = b"up" + len(field).to_bytes(2, "little") + field
    hand_in({"bot.zip": zipped({"bot.py": DICE, member: ""}).replace(b"123456.txt", old)})
    assert held(entry) == ["bot.py", "bot.toml", "данные.txt"]


def test_a_notebook_is_run_by_ipython_and_a_cell_that_fails_is_noted(hand_in, tmp_path):
    cells = (
        "%pip install -q numpy 'scipy>=1' git+https://example.org/x",
        "from google.colab import drive, files\ndrive.mount('/content/drive')",
        "import sys\nW = []\n%time W.append('trained')\nlisted = !echo hi",
        "%%writefile odds.py\nHALF = 0.5",
        "this cell is no Python",
        f"import odds\nopen({str(tmp_path / 'ran')!r}, 'w')\n{DICE}files.download('model.pkl')",
        "print(W, list(listed), odds.HALF, file=sys.stderr)",
    )
    program, _ = hand_in({"My Bot.ipynb": notebook(*cells)})
    assert program.requirements.names == ["numpy", "scipy>=1"] and not (tmp_path / "ran").exists()
    said = play(program)
    assert "['trained'] ['hi'] 0.5" in said and said.count("fishpond: note: ") == 1
    assert "Cell 5 failed: SyntaxError" in said


def test_a_notebook_that_writes_its_bot_plays_that_file(hand_in):
    written = f"%%writefile agent/bot.py\nimport sys\nprint('written', file=sys.stderr)\n{DICE}"
    assert "written" in play(hand_in({"a.ipynb": notebook(written)})[0])


@pytest.mark.parametrize("connects", [True, False])
def test_a_run_sh_starts_the_bot_only_if_it_connects(hand_in, connects):
    script = "python3 bot.py --depth 3\n" if connects else "python3 -c 'print(\"training\")'\n"
    bot = raw_bot("print(sys.argv[1:], file=sys.stderr)")
    program, notes = hand_in({"bot.py": bot, "run.sh": script}, together=True)
    # The shell may add "Terminated" as the bot is ended.
    assert play(program).partition("\n")[0] == ("['--depth', '3']" if connects else "[]")
    assert ("started by its run.sh" if connects else "run.sh is passed over") in notes[0]


def nested(depth):
    return zipped({"more.zip": nested(depth - 1)} if depth > 1 else {"bot.py": DICE})


def link_in_zip(target):
    link = zipfile.ZipInfo("bot.py")
    link.external_attr = (stat.S_IFLNK | 0o777) << 16
    return zipped({link: target})


def by_bzip2():
    member = zipfile.ZipInfo("bot.py")
    member.compress_type = zipfile.ZIP_BZIP2
    return zipped({member: DICE})


def tar_header(**fields):
    member = tarfile.TarInfo("bot.py")
    for key, value in fields.items():
        setattr(member, key, value)
    return member.tobuf(tarfile.GNU_FORMAT) + bytes(1024)


REFUSED = {
    "up": (zipped({"bot.py": DICE, "../../../x": ""}), "leads out of it: '../../../x'"),
    "up, from Windows": (zipped({"..\\x": ""}), "leads out"),
    "a drive": (zipped({"C:\\x": ""}), "leads out"),
    "absolute": (tarred({"/x": ""}), "leads out"),
    "a link": (link_in_zip("../../secret"), "a link that leads out of it: 'bot.py'"),
    "through a link": (tarred({"up/x": ""}, {"up": ".."}), "a link that leads out"),
    "a hard link": (tar_header(type=tarfile.LNKTYPE, linkname="../secret"), "a link that leads out"),
    "large": (claiming(2**30), "too large: the limit is 1 MiB"),
    "a large tar": (tar_header(size=2**40), "too large"),
    "a large tar, unread": (tar_header(size=2**21), "too large"),
    "a long name": (tar_header(type=tarfile.GNUTYPE_LONGNAME, size=2**33), "too long"),
    "large together": (zipped({f"{n}.zip": zipped({f"{n}": bytes(2**19)}) for n in range(3)}), "too large"),
    "links to links": (
        tarred({"0/x": ""}, {f"{n + 1}/{k}": f"../{n}" for n in range(7) for k in "abc"}),
        "too many",
    ),
    "many": (zipped({f"{n}.txt": "" for n in range(101)}), "too many files: the limit is 100"),
    "nested": (nested(5), "inside 4 other archives"),
    "deep": (zipped({"a/" * 50 + "bot.py": DICE}), "40 deep"),
    "a lie": (claiming(10), "damaged"),
    "cut off": (zipped({"bot.py": DICE})[:-30], "damaged"),
    "a cut tar": (tarred({"bot.py": os.urandom(5000)})[:-300], "damaged"),
    "empty": (b"", "damaged"),
    "bzip2": (by_bzip2(), "unusual method"),
    "a password": (zipped({"b.py": DICE}).replace(b"\x14\0\0\0\x08", b"\x14\0\1\0\x08"), "password"),
    "a clash": (zipped({"a": "", "a/bot.py": DICE}), "a file and a folder"),
    "a long path": (zipped({"a" * 300: ""}), "too long"),
    "sources": (
        zipped({"bot.toml": 'run = "a.py"\nsources = "**/../*"', "a.py": ""}),
        "leads out of the bot's folder",
    ),
    "requirements": (
        zipped({"bot.py": DICE, "requirements.txt": "-r ../../secret"}),
        "leads out of the bot's folder",
    ),
    "another's": (zipped({"bot.toml": 'run = "../bob/bot.py"'}), "leads out of the bot's folder"),
    "nothing": (zipped({}), "only bot.zip"),
    "two bots": (zipped({"a.py": DICE, "b.py": DICE}), "nothing tells which is the bot: a.py and b.py"),
    "two archives": (zipped({"a.zip": nested(1), "b.zip": nested(1)}), "a.zip and b.zip each hold a bot"),
    "rar": (zipped({"bot.rar": ""}), "bot.rar is an archive of a kind that is not read"),
    "a bad notebook": (zipped({"bot.ipynb": "[" * 100_000}), "bot.ipynb is not a notebook"),
}


@pytest.mark.parametrize("case", REFUSED)
def test_a_refusal_names_its_cause_and_writes_nothing_outside(tmp_path, hand_in, entry, case):
    data, words = REFUSED[case]
    write(tmp_path, {"secret": DICE})
    with pytest.raises(UserError) as refusal:
        hand_in({"bot.zip": data}, most_bytes=2**20, most_files=100)
    assert words in str(refusal.value)
    assert [name for name in held(tmp_path) if not name.startswith(("work/ann/", "work/.ann"))] == [
        "in0/bot.zip",
        "secret",
    ]


def test_the_limits_themselves_are_allowed(hand_in):
    assert hand_in({"bot.zip": nested(4)})[0].run == ("bot.py",)
    assert hand_in({"bot.py": DICE, "data": bytes(100 - len(DICE))}, most_bytes=100, most_files=2)


def test_a_link_inside_becomes_a_copy_and_one_that_leaves_a_folder_is_refused(tmp_path, hand_in, entry):
    links = {"bot.py": "now/a.py", "now": "v2", "loop": ".", "v2/up": "..", "gone": "nothing"}
    hand_in({"bot.tgz": tarred({"v2/a.py": DICE}, links)})
    assert held(entry) == ["bot.py", "bot.toml", "now/a.py", "v2/a.py"]
    assert not any(path.is_symlink() for path in entry.rglob("*"))

    folder = write(tmp_path / "ann", {"bot.py": DICE})
    os.mkfifo(folder / "pipe")
    assert take([Upload(folder, "ann")], entry)[0].run == ("bot.py",)
    (folder / "bot.toml").symlink_to(write(tmp_path, {"secret": "hush"}) / "secret")
    for upload in (Upload(folder, "ann"), Upload(folder / "bot.toml", "bot.toml")):
        with pytest.raises(UserError, match="link") as refusal:
            take([upload], entry)
        assert "hush" not in str(refusal.value) and not entry.exists()


def test_a_program_from_another_machine_is_built_again(hand_in, entry):
    need("make")
    makefile = "NAME = pike\nall: $(NAME)\n$(NAME): main.c\n\tcp main.c $@\n"
    program, _ = hand_in(
        {
            "a.zip": zipped(
                {
                    "main.c": "#!/bin/sh FISHPOND_PORT",
                    "Makefile": makefile,
                    "pike": b"\xcf\xfa\xed\xfe from a Mac",
                }
            )
        }
    )
    program = trio.run(build, program)
    assert program.run == ("./pike",) and (program.folder / "pike").read_text().endswith("FISHPOND_PORT")


@pytest.mark.parametrize("language", ["python", "javascript", "go", "rust", "c", "java"])
def test_a_starter_that_has_lost_its_bot_toml_is_still_recognised(tmp_path, entry, language):
    create(language, tmp_path / "bot")
    starter = resolve(str(tmp_path / "bot"))
    (tmp_path / "bot/bot.toml").unlink()
    program, _ = take([Upload(tmp_path / "bot", "bot")], entry)
    assert program.install == starter.install and bool(program.build) == bool(starter.build)
    if language in ("python", "javascript"):
        assert program.run == starter.run


@pytest.mark.slow
@pytest.mark.parametrize(
    ("tool", "files"),
    [
        (
            "cc",
            {
                "pike.c": "int two(void);\nint main() { return two(); }",
                "two.c": "int two(void) { return 2; }",
            },
        ),
        (
            "cmake",
            {
                "CMakeLists.txt": "cmake_minimum_required(VERSION 3.13)\nproject(p C)\n"
                "add_executable(pike src/a.c)\ntarget_compile_definitions(pike PRIVATE TWO=2)",
                "src/a.c": "int main() { return TWO; }",
            },
        ),
        ("c++", {"pike.cpp": "#include <string>\nint main() { return std::string(2, 'x').size(); }"}),
        ("go", {"pike.go": 'package main\nimport "os"\nfunc main() { os.Exit(2) }'}),
        (
            "javac",
            {
                "src/a/Pike.java": "package a;\nclass Pike {"
                " public static void main(String[] a) { b.B.go(); } }",
                "src/b/B.java": "package b;\npublic class B { public static void go() { System.exit(2); } }",
            },
        ),
    ],
)
def test_loose_sources_are_compiled(hand_in, tool, files):
    need(tool)
    program, _ = hand_in(files, together=True)
    program = trio.run(build, program)
    assert subprocess.run(program.command, cwd=program.folder).returncode == 2
