"""What counts toward a bot's version, and what goes with it to another machine."""

import os

import pytest
import trio

from fishpond_protocol.errors import UserError
from fishpond_server.projects import build, changes_since_last_run, pack, resolve, text_without_secrets
from tests.rig.folders import CHOOSE, play, write


@pytest.fixture
def changes(tmp_path):
    """Whether writing these files gives a BOT a new version."""

    def changes(text, files):
        before = resolve(text, tmp_path).version
        return resolve(text, write(tmp_path, files)).version != before

    return changes


def test_in_a_folder_every_file_counts_but_hidden_ones_environments_and_caches(tmp_path, changes):
    write(tmp_path, {"bot.toml": 'run = "node bot.js"', "bot.js": "one\ntwo\n"})
    litter = (".env", ".git/x", "node_modules/x/a.js", "v/pyvenv.cfg", "target/CACHEDIR.TAG", "fishpond.db")
    assert not changes(".", dict.fromkeys(litter, ""))
    assert not changes(".", {"bot.js": "\ufeffone\r\ntwo\r\n", "bot.toml": '# Hi\nrun = ["node", "bot.js"]'})
    for name in ("lib/strategy.js", "weights.bin", "prompt.txt"):
        assert changes(".", {name: "1"}) and changes(".", {name: "2"})


def test_sources_narrow_it_to_those_files_and_the_builds_own(tmp_path, changes):
    write(tmp_path, {"bot.toml": 'run = "node bot.js"\nsources = ["data/**/*.json"]', "data/a/w.json": "1"})
    assert not changes(".", {"checkpoints/7.pt": ""})
    assert changes(".", {"data/a/w.json": "2"}) and changes(".", {"package.json": "{}"})
    write(tmp_path, {"bot.toml": 'run = "node bot.js"\nversion = "2.1"\nname = "Pike"'})
    assert (resolve(".", tmp_path).name, resolve(".", tmp_path).version) == ("Pike", "2.1")


@pytest.mark.parametrize("text", ["bot.py", "python3 bot.py", "python3 -m bot"])
def test_a_lone_file_takes_in_its_modules_and_the_files_that_it_names(tmp_path, changes, text):
    files = {"bot.py": "from tactics import plan\nopen('prompt.txt')", "prompt.txt": ""}
    write(tmp_path, files | {"tactics/__init__.py": "", "tactics/plan.py": "from . import deep"})
    assert not changes(text, {"other_bot.py": "", "diary.txt": ""})
    assert changes(text, {"tactics/deep.py": "DEPTH = 2"}) and changes(text, {"prompt.txt": "Be bold."})


def test_a_variable_that_it_names_counts_unless_that_is_a_key(tmp_path, monkeypatch):
    write(tmp_path, {"bot.py": "import os\nos.environ['MODEL'], os.environ['MY_API_KEY']"})
    versions = []
    for name, value in (("MODEL", "a"), ("MY_API_KEY", "1"), ("MY_API_KEY", "2"), ("MODEL", "b")):
        monkeypatch.setenv(name, value)
        versions.append(resolve("bot.py", tmp_path).version)
    assert len(set(versions[:3])) == 1 and versions[3] != versions[0]
    assert text_without_secrets("a=env MY_API_KEY='x y' W=1 bot.py") == "a=env W=1 bot.py"
    assert text_without_secrets("env MY_TOKEN=x bot.py") == "bot.py"


def test_a_strangers_file_fetches_nothing_by_naming_it(tmp_path, monkeypatch):
    monkeypatch.setenv("MARKS", "secret")
    folder = write(tmp_path / "fishpond-entries", {"ann.py": "open('bob.txt'), 'MARKS'", "bob.txt": ""})
    program = resolve("ann.py", folder)
    assert program.stranger and program.env == ()
    assert pack(program, to_store=False)[1] == ["ann.py", "bot.toml"]


def test_a_command_line_counts_with_the_files_that_it_names(tmp_path, changes):
    write(tmp_path, {"bot.sh": "", "weights.txt": "1"})
    line = "sh bot.sh --weights=weights.txt"
    others = (line, f"{line} --deep", "sh bot.sh --rate=1/2", "sh bot.sh --rate=3/2")
    assert len({resolve(text, tmp_path).version for text in others}) == 4
    assert (
        resolve(line.replace("bot", f"{tmp_path}/bot"), tmp_path).version == resolve(line, tmp_path).version
    )
    assert changes(line, {"weights.txt": "2"})


def test_variables_count_however_they_are_given(tmp_path, changes):
    files = {"pike/bot.toml": 'run = "bot.py"', "fixed/bot.toml": 'run = "sh go.sh"\nversion = "3"'}
    write(tmp_path, files | {"b.py": CHOOSE, "pike/bot.py": CHOOSE})
    for bot in ("b.py", "b.py --deep", "pike", "fixed", "sh b.py"):
        found = [resolve(start + bot, tmp_path) for start in ("", "env W=1 ", "env W=2 ")]
        assert len({each.version for each in found}) == 3 and found[0].name == found[1].name, bot
    assert len({resolve(f"env {each} b.py", tmp_path).version for each in ("A=1 B=2", "B=2 A=0 A=1")}) == 1
    for text in ('run = "bot.py"\n[env]\nW = 1', 'run = "bot.py"\n[Env]\nW = "2"', 'run = "env W=3 bot.py"'):
        assert changes("pike", {"pike/bot.toml": text})
    with pytest.raises(UserError, match=r"write: env W=1 b\.py"):
        resolve("W=1 b.py", tmp_path)


@pytest.mark.parametrize("text", [".", "bot.py"])
def test_a_log_that_the_bot_keeps_gives_it_no_new_version(tmp_path, changes, text):
    write(tmp_path, {"bot.toml": 'run = "bot.py"', "bot.py": "open('log.txt', 'a').write('more')\n" + CHOOSE})
    first = resolve(text, tmp_path).version
    for _ in range(2):
        play(text, tmp_path)
        assert resolve(text, tmp_path).version == first
    assert changes(text, {"log.txt": "the author's"})


def test_a_run_says_which_files_made_the_version_new(tmp_path):
    def said(files):
        return changes_since_last_run(trio.run(build, resolve("pike", write(tmp_path, files))))

    assert said({"pike/bot.toml": 'run = "bot.py"', "pike/bot.py": CHOOSE}) is None
    assert said({"pike/w.json": "1"}) == "pike has a new version, because of a change to w.json."
    assert said({}) is None


def test_what_is_stored_is_the_snapshot_and_no_secret(tmp_path):
    files = {"bot.toml": 'run = "bot.py"\nsources = ["w.bin"]\n[env]\nMY_KEY = "hush"', "bot.py": CHOOSE}
    write(tmp_path, files | dict.fromkeys(("w.bin", ".env", "checkpoints/1.pt"), ""))
    data, names = pack(resolve(".", tmp_path), to_store=True)
    assert names == ["bot.py", "bot.toml", "w.bin"]
    os.utime(tmp_path / "bot.py", (1, 1))
    write(tmp_path, {"bot.toml": files["bot.toml"].replace("hush", "other")})
    assert pack(resolve(".", tmp_path), to_store=True)[0] == data
