import pytest

from fishpond_protocol.errors import UserError
from fishpond_server.intake.download import read_download
from tests.rig.course import DICE, PDF, tarred, zipped
from tests.rig.folders import take, write


@pytest.fixture
def said():
    return []


@pytest.fixture
def read(tmp_path, said):
    def read(files, path=""):
        folder = write(tmp_path / "download", files)
        download = read_download(folder / path, tmp_path / "work", [], said.append)
        return {submission.key: submission for submission in download}

    return read


def test_canvas_names_are_restored_and_a_students_files_come_together(read, tmp_path):
    files = {
        "doejane_11_700_bot.py": "old",
        "doejane_LATE_11_902_bot-10.py": DICE,
        "doejane_11_801_bot-2.py": "old",
        "doejane_11_903_helper-7f3a9c2e-1b2c-4d5e-8f90-123456789abc.py": "",
        "doejane_11_904_model-1.bin": "",
        "doejane_11_905_my_2_3_notes.txt": "",
        "doejane_12_link.html": "",
        "anon_a3Xk9_906_bot-1.tar.gz": tarred({"bot.py": DICE}),
        "_14_907_bot.py": DICE,
        "LATE_anon_qW4rT_908_bot.py": DICE,
        "LATE_anon_qW4rT_909_model-1.pkl.gz": "",
        "reference.py": DICE,
    }
    found = read(files)
    assert {key: each.label for key, each in found.items()} == {
        "canvas:11": "doejane",
        "canvas:12": "doejane",
        "canvas:a3Xk9": "anon-a3Xk9",
        "canvas:14": "student-14",
        "canvas:qW4rT": "anon-qW4rT",
        "file:reference.py": "reference",
    }
    program, notes = take(found["canvas:11"].uploads, tmp_path / "jane")
    names = {"bot.py", "helper.py", "model.bin", "model-1.bin", "my_2_3_notes.txt", "bot.toml"}
    assert {path.name for path in program.folder.iterdir()} == names
    assert (program.folder / "bot.py").read_text() == DICE and "An earlier bot.py is left out." in notes
    assert found["canvas:11"].notes == ["Canvas marks it as late."]
    assert [each.name for each in found["canvas:qW4rT"].uploads] == ["bot.py", "model.pkl.gz"]
    assert take(found["canvas:a3Xk9"].uploads, tmp_path / "anon")[0].run == ("bot.py",)


@pytest.mark.parametrize(
    "names",
    [
        ("mcts_100_5_fast.py", "mcts_100_10_fast.py", "mcts_200_5_fast.py"),
        ("mcts_100_5_a.py", "greedy_100_6_a.py"),
        ("team_2026_01_a.py", "team_2026_02_b.py"),
        ("ann.py", "run_20260101_120000_best.py"),
        ("submission_1.py", "submission_2.py"),
    ],
)
def test_plain_bots_with_numbers_in_their_names_stay_plain(read, names):
    found = read(dict.fromkeys(names, DICE))
    assert set(found) == {f"file:{name}" for name in names}


def test_a_plain_folder_has_one_entrant_for_each_bot(read, said):
    files = {
        "ann.py": "import shared\nimport bob\n" + DICE,
        "shared.py": "",
        "bob.py": DICE,
        "ann.pdf": PDF,
        "cy/bot.toml": "",
        "cy.zip": "",
        "dee.pdf": PDF,
        "eli.tar.gz": "",
        "fay/agent.py": "",
        "README.md": "",
        "requirements.txt": "",
        ".hidden": "",
        "__MACOSX/x": "",
    }
    found = {each.label: [upload.name for upload in each.uploads] for each in read(files).values()}
    assert found == {
        "ann": ["ann.py", "shared.py", "requirements.txt"],
        "bob": ["bob.py", "requirements.txt"],
        "cy": ["cy"],
        "dee": ["dee.pdf"],
        "eli": ["eli.tar.gz"],
        "fay": ["fay"],
    }
    assert said == ["Not taken for bots: README.md, requirements.txt, shared.py"]


def test_blind_moodle_and_a_gradescope_group(read, tmp_path):
    [blind] = read({"m/Participant_7_assignsubmission_file_/bot.py": DICE}, "m").values()
    assert (blind.label, blind.students) == ("Participant-7", [{"participant": "7"}])
    metadata = """---
submission_5:
  :submitters:
  - :name: !binary |-
      Wm/Dqw==
    :sid: '007'
    :email: Zoe@example.org
  - :name: 'Al O''Eel'
    :sid:
    :email: al@example.org
  :results:
    output: |
      :submitters:
      - :name: Nobody
"""
    [group] = read(
        {"g/x_export/submission_metadata.yml": metadata, "g/x_export/submission_5/a.py": ""}, "g"
    ).values()
    assert group.key == "gradescope:al@example.org zoe@example.org"
    assert [(each["name"], each.get("sid")) for each in group.students] == [
        ("Zoë", "007"),
        ("Al O'Eel", None),
    ]
    with pytest.raises(UserError, match=r"submission_metadata\.yml: it is not as Gradescope writes it"):
        read({"g/x_export/submission_metadata.yml": "["}, "g")


def test_blackboard_counts_the_latest_attempt_alone(read):
    files = dict.fromkeys(
        ("Lab_1_a_b_attempt_2026-01-01-10-00-00_old.py", "Lab_1_a_b_attempt_2026-01-02-09-00-00_my_bot.py"),
        "",
    )
    found = read(files | {"Lab_1_cy_attempt_2026-01-01-10-00-00.txt": ""})
    assert {each.label: [upload.name for upload in each.uploads] for each in found.values()} == {
        "a_b": ["my_bot.py"],
        "cy": [],
    }


@pytest.mark.parametrize(
    ("files", "path", "keys"),
    [
        ({"a.zip": zipped({"doe_1_2_bot.py": ""}), "grades.csv": ""}, "", {"canvas:1"}),
        ({"a.zip": zipped({"x/y/ann.py": "", "x/y/bob.zip": ""})}, "a.zip", {"file:ann.py", "file:bob.zip"}),
        ({"lab-submissions/lab-ann/bot.py": ""}, "", {"file:lab-ann"}),
        ({"ann/agent.py": "", "ann/helper.py": ""}, "", {"file:ann"}),
        ({"ann.zip": zipped({"agent.py": "", "helper.py": ""})}, "", {"file:ann.zip"}),
    ],
)
def test_a_wrapper_is_told_from_a_single_entry(read, files, path, keys):
    assert set(read(files, path)) == keys


def test_a_download_that_escapes_loses_only_that(read, tmp_path, said):
    outside = write(tmp_path / "outside", {"bot.py": DICE})
    links = {"bob": outside, "cy/lib": outside, "cy/lib/x": "y"}
    files = {"ann.py": DICE, "../../escaped.py": "", "cy/bot.py": DICE, "dee/bot.py": DICE}
    found = read({"all.tgz": tarred(files, links)}, "all.tgz")
    assert set(found) == {"file:ann.py", "file:bob", "file:cy", "file:dee"} and "escaped.py" in said[0]
    assert [path.name for path in outside.iterdir()] == ["bot.py"] and not list(tmp_path.rglob("escaped.py"))
    with pytest.raises(UserError, match="bob is a link"):
        take(found["file:bob"].uploads, tmp_path / "bob")


@pytest.mark.parametrize(
    ("name", "words"), [("ann.py", "is a link"), ("bob", "leads out"), ("cy", "leads out")]
)
def test_an_entry_of_an_archive_is_held_to_its_folder(read, tmp_path, name, words):
    files = {"bob/bot.toml": 'run = "a.py"', "cy/bot.toml": 'run = "../dee.py"', "dee.py": DICE}
    found = read({"all.tgz": tarred(files, {"ann.py": "dee.py", "bob/a.py": "../dee.py"})}, "all.tgz")
    with pytest.raises(UserError, match=words):
        take(found[f"file:{name}"].uploads, tmp_path / "entry")


@pytest.mark.parametrize(
    ("name", "data", "words"),
    [
        ("a.zip", "<html>Sign in</html>", "is damaged, or is not a zip"),
        ("a.zip", zipped({"x/bot.toml": "", "bot.toml": ""}), "use --bot"),
        ("a.zip", zipped({}), "not a folder of bots"),
        ("a.zip", zipped({"A/ann_1_2_a.py": "", "B.zip": zipped({"bo_3_4_a.py": ""})}), "several downloads"),
        ("a.py", DICE, "Enter it with --bot"),
    ],
)
def test_what_is_no_download_is_refused(read, name, data, words):
    with pytest.raises(UserError, match=words):
        read({name: data}, name)
