import re
import subprocess
import sys
import unicodedata

import pytest

from fishpond_bots.kit.house import HOUSE_VERSIONS
from fishpond_protocol.errors import UserError
from fishpond_protocol.wire.names import is_name
from fishpond_server.contests.config import read_ladder_file
from fishpond_server.projects.program import with_unique_names
from fishpond_server.projects.resolving import resolve
from tests.rig.command import need

BOT = "def choose(turn):\n    return turn.legal[0]\n"
SAVED_AS = {
    "bom": lambda text: text.encode("utf-8-sig"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "utf-16": lambda text: text.encode("utf-16"),
    "windows-1252": lambda text: text.encode("cp1252"),
    "decomposed": lambda text: unicodedata.normalize("NFD", text).encode(),
}


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def write(tmp_path):
    def write(name, content=BOT):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


def test_each_form_of_bot(write):
    write("my bots/Zoë's bot.py")
    write("pike/bot.toml", 'run = "sh go.sh --fast"')
    write("perch.sh", "")
    house = resolve("memory")
    assert (house.name, house.version, house.house) == ("memory", HOUSE_VERSIONS["memory"], True)
    assert resolve("old=memory").name == "old"
    assert resolve("my bots/Zoë's bot.py").name == "Zoe-s-bot"
    assert (resolve("pike/").name, resolve("pike/bot.toml").run) == ("pike", ("sh", "go.sh", "--fast"))
    line = resolve("sh perch.sh --depth=3")
    assert (line.name, line.run) == ("perch", ("sh", "perch.sh", "--depth=3"))
    assert resolve("deep=sh perch.sh --depth=3").run == line.run
    assert resolve(f"{sys.executable} perch.sh").name == "perch"


def test_derived_names_are_valid_unique_and_not_the_houses(write):
    files = ["a/bot.py", "b/Bot.py", "Memory.py", "李.py", "王.py", f"{'x' * 40}.py", f"c/{'x' * 40}.py"]
    programs = with_unique_names(resolve(str(write(name))) for name in files)
    names = [program.name for program in programs]
    assert names[:3] == ["bot", "Bot-2", "my-Memory"]
    assert all(map(is_name, names)) and len(set(names)) == len(files)
    assert resolve("王.py").name == names[4]
    assert [p.name for p in with_unique_names(map(resolve, ["a/bot.py", "bot=b/Bot.py"]))] == ["bot-2", "bot"]
    with pytest.raises(UserError, match="two bots are named 'X'"):
        with_unique_names(map(resolve, ["x=memory", "X=random"]))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("memroy", "Did you mean 'memory'"),
        ("bots/minow.py", "Did you mean 'bots/minnow.py'"),
        ("bots", "bots has no bot.toml"),
        ("bots/perch.js", "'PROGRAM bots/perch.js'"),
        ("no-such-tool bot.js", "no program 'no-such-tool'"),
        ("Memory-2=bots/minnow.py", "belongs to a house bot"),
        ("sh 'unclosed", "no closing quotation"),
        ("sh a && sh b", "needs a shell"),
        ("x=", "is not a bot"),
        ("memory@HEAD", "has no revisions"),
        ("x" * 5000, "there is no bot"),
    ],
    ids=lambda value: value[:20],
)
def test_a_wrong_bot_is_explained(write, text, message):
    write("bots/minnow.py")
    write("bots/perch.js")
    with pytest.raises(UserError, match=message):
        resolve(text)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('run = "sh x"\nbiuld = "make"', "no key 'biuld'. Did you mean 'build'"),
        ('name = "pike"', "needs `run`"),
        ("run = 3", "`run` must be text"),
        ("run = “sh x”", "straight quotes"),
        ("run = sh x", "needs quotes"),
        ('run = "main.py"', "'main.py', which is not there"),
        ('run = "sh x"\nversion = 1.10', "`version` must be a whole number or text in quotes"),
        ('run = "sh x"\nname = "a b"', "`name` must be 1 to 32"),
        ('run = "sh x"\nsources = ["*.rs"]', r"'\*.rs' matches no file"),
    ],
)
def test_a_wrong_bot_toml_is_explained(write, text, message):
    write("pike/bot.toml", text)
    with pytest.raises(UserError, match=f"^pike.*{message}"):
        resolve("pike")


@pytest.mark.parametrize("save", SAVED_AS.values(), ids=SAVED_AS)
def test_files_read_the_same_however_they_are_saved(write, save):
    write("league/café bot/é.py")
    bot, ladder = '# Zoë\nrun = "é.py"\n', 'bots = ["café bot"]\nGames = "Jambo"\nmove-ms = 7\n'
    write("league/café bot/bot.toml", bot)
    clean = resolve("league/café bot")
    write("league/café bot/bot.toml", save(bot))
    config = read_ladder_file(write("league/ladder.toml", save(ladder)))
    assert (config.games, config.move_ms) == (("jambo",), 7)
    found = resolve(config.bots[0], config.base)
    assert (found.name, found.version) == ("cafe-bot", clean.version)
    assert (found.folder / found.run[0]).exists()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("mathces = 5", "no key 'mathces'. Did you mean 'matches'"),
        ('games = ["jumbo"]', "`games`.*Did you mean 'jambo'"),
        ("players = [2, 7]", "`players.1.` must be a whole number of at most 6"),
        ('move_ms = "5s"', "`move_ms` must be a whole number"),
        ("matches = true", "`matches` must be a whole number"),
        ("house = False", "lower case"),
        ("matches = 5\nmatches_each = 5", "not both"),
        ("[[bots]]\nname = 'x'", "`bots.0.` must be text"),
        ("games = []", "`games` is empty"),
    ],
)
def test_a_wrong_ladder_file_is_explained(write, text, message):
    with pytest.raises(UserError, match=f"ladder.toml.*{message}"):
        read_ladder_file(write("ladder.toml", text))


def test_a_bot_at_a_git_revision(write, tmp_path):
    need("git")

    def git(*words):
        command = ["git", "-c", "user.name=t", "-c", "user.email=t@example.org", *words]
        return subprocess.run(command, check=True, capture_output=True).stdout

    git("init")
    write("bots/pike.py", "import plan")
    write("bots/plan.py", "DEPTH = 1")
    before = resolve("bots/pike.py")
    git("add", ".")
    git("commit", "-m", "First")
    write("bots/plan.py", "DEPTH = 2")
    status = git("status", "--porcelain")
    old = resolve("bots/pike.py@HEAD")
    assert (old.name, old.version) == ("pike-HEAD", before.version)
    assert (old.folder / "plan.py").read_text() == "DEPTH = 1"
    assert resolve("bots/pike.py").version != old.version and git("status", "--porcelain") == status
    assert resolve("old=bots/pike.py@HEAD@{0}").version == old.version
    with pytest.raises(UserError, match="no such commit"):
        resolve("bots/pike.py@--help")
    with pytest.raises(UserError, match=r"has no bots/new\.py"):
        resolve(f"{write('bots/new.py')}@HEAD")


@pytest.mark.parametrize(
    ("files", "text", "advice"),
    [
        (["hal.pl"], "hal.pl", "whole command, as in 'PROGRAM hal.pl',"),
        (["eve.tar.GZ"], "eve.tar.GZ", "Unpack an archive first"),
        (["cy/a.py", "cy/b.py"], "cy", "Add a bot.toml that says how to start it"),
        (["cy/pike/bot.toml", "cy/__MACOSX/x"], "cy", "but cy/pike has"),
        (["all/pike/bot.toml", "all/ann.py"], "all", "use --bots"),
    ],
)
def test_what_is_nearly_a_bot_gets_advice_that_fits_it(write, files, text, advice):
    for name in files:
        write(name)
    with pytest.raises(UserError) as error:
        resolve(text)
    assert advice in str(error.value)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('run = "sh x"\nenv = "W=1"', "must be a table"),
        ('run = "sh x"\n[env]\nW = 1.10', "`env.W` must be text in quotes"),
        ('run = "sh x"\n[env]\n"A=B" = "1"', "not a variable's name"),
        ('run = "sh x"\n[env]\nFISHPOND_PORT = 1', "set by fishpond"),
        ('[env]\nW = 1\nrun = "sh x"', "Put [env] last"),
        ("\n" + "a." * 12_000 + "a=1", "more than 8 parts, in line 2"),
        ("[" + "'=' . \"#\"." * 5000 + "a]", "more than 8 parts"),
        ('run = "sh x"\nversion=0x' + "f" * 4000, "more than 200 characters, in line 2"),
        ('run = "' + '\\"' * 200_000, "not valid TOML"),
    ],
    ids=lambda value: value[:30],
)
def test_bad_variables_and_costly_files_are_refused(write, text, words):
    write("pike/bot.toml", text)
    with pytest.raises(UserError, match=re.escape(words)):
        resolve("pike")


def test_dots_and_long_words_in_text_and_comments_are_not_refused(write):
    dotted, long = "a." * 20, "f" * 300
    write(
        "pike/bot.toml",
        f"# {dotted}'\nrun = ['sh', \"\\\"{dotted}\"]\ninstall = '''\n{long}\n\"{dotted}''' # {long}",
    )
    assert resolve("pike").run == ("sh", f'"{dotted}')
