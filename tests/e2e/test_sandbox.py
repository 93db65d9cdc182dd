"""`--sandbox` and `--memory-mb`, as an operator uses them."""

import json
import os
import shutil
import subprocess

import pytest

from fishpond_bots.starters import STRATEGY_FILES, starter_files
from tests.rig.command import FISHPOND, fishpond, need
from tests.rig.folders import CHOOSE, write
from tests.rig.packages import offer, wheel
from tests.rig.sandbox import bubblewrap, unprivileged  # noqa: F401

pytestmark = pytest.mark.usefixtures("bubblewrap")

# It plays only if it finds nothing, and if the referee soon hangs up on its spare connections.
NOSY = """
import os, socket
for path in {paths!r}:
    assert not os.path.exists(path), path
spare = [socket.create_connection(("127.0.0.1", int(os.environ["FISHPOND_PORT"])), 60) for _ in range(17)]
assert spare[-1].recv(1) == b""
for connection in spare:
    connection.shutdown(socket.SHUT_WR)
    while connection.recv(4096):
        pass
    connection.close()
"""
RUN = "from fishpond_bots import run\nrun(choose)\n"
HOG = "import time\ndef choose(turn):\n    held = b'x' * (100 << 20)\n    time.sleep(30)\n"
MEMORY = "used more than its 64 MB of memory"


def forfeits(done):
    (ladder,) = json.loads(done.stdout)["ladders"]
    return {row["name"]: row["forfeits"] for row in ladder["standings"] if row["matches"]}


def benched(done):
    return {bot["name"]: bot["reason"] for bot in json.loads(done.stdout)["benched"]}


@pytest.mark.slow
@pytest.mark.parametrize("user", ["this user", "an unprivileged user"])
def test_a_class_plays_confined_and_a_hog_costs_the_others_nothing(tmp_path, monkeypatch, user):
    paths = [str(tmp_path / name) for name in ("fishpond.db", "entries", "league.toml")] + [
        "plain.py",
        "../plain.py",
    ]
    entries = {"plain.py": CHOOSE, "nosy.py": NOSY.format(paths=paths) + CHOOSE + RUN, "hog.py": HOG}
    entries |= {"built/bot.toml": 'build = "cp draft.py bot.py"\nrun = "bot.py"'}
    entries |= {"built/draft.py": f"import minnow\n{CHOOSE}", "built/requirements.txt": "minnow"}
    wheel(offer(tmp_path / "wheels", monkeypatch), "minnow", "1.0")
    write(tmp_path / "entries", entries)
    settings = "memory_mb = 64\nmatches_each = 30\nmove_ms = 60000\nstart_seconds = 120"
    write(tmp_path, {"league.toml": f'bots_folder = "entries"\nhouse = false\n{settings}'})
    words = [*(unprivileged(tmp_path) if user != "this user" else []), *FISHPOND]
    done = subprocess.run(
        [*words, "ladder", "league.toml", "--json"], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    assert list(benched(done)) == ["hog"] and MEMORY in benched(done)["hog"].splitlines()[0]
    assert MEMORY in (tmp_path / "fishpond-logs/hog.log").read_text()
    assert {name: lost for name, lost in forfeits(done).items() if name != "hog"} == {
        "plain": 0,
        "nosy": 0,
        "built": 0,
    }
    assert not (tmp_path / "entries/built/bot.py").exists()


def test_with_no_bubblewrap_nothing_runs(tmp_path):
    write(tmp_path, {"entries/a.py": f"open({str(tmp_path / 'ran')!r}, 'w')\n{CHOOSE}"})
    for words in (["ladder", "--bots", "entries"], ["duel", "entries/a.py", "random", "--sandbox"]):
        done = fishpond(*words, cwd=tmp_path, env=os.environ | {"PATH": str(tmp_path)}, status=2)
        assert "apt install bubblewrap" in done.stderr and "--no-sandbox" in done.stderr
    assert os.listdir(tmp_path) == ["entries"]


@pytest.mark.slow
@pytest.mark.parametrize(
    "command", [["duel", "pike.py", "opponent.py"], ["ladder", "--bot=pike.py", "--against=opponent.py"]]
)
def test_a_duel_and_a_gauntlet_confine_both_sides(tmp_path, command):
    source = f"import os\nassert not os.path.exists({str(tmp_path / 'pike.py')!r})\n{CHOOSE}"
    write(tmp_path, {"pike.py": source, "opponent.py": source})
    done = fishpond(*command, "--sandbox", "--matches", 10, cwd=tmp_path)
    assert "benched" not in done.stderr and " 10 " in done.stdout


@pytest.mark.slow
@pytest.mark.timeout(1200)
def test_six_starters_are_fetched_built_and_ranked_in_the_sandbox(tmp_path):
    need("node", "npm", "cc", "make", "go", "cargo", "java", "mvn", "pkg-config")
    for language in STRATEGY_FILES:
        write(tmp_path / language, starter_files(language))
    bots = [f"--bot={language}" for language in STRATEGY_FILES]
    flags = ["--sandbox", "--memory-mb=128", "--no-house", "--matches=600", "--json"]
    done = fishpond("ladder", *bots, *flags, cwd=tmp_path, timeout=1100)
    assert forfeits(done) == dict.fromkeys(STRATEGY_FILES, 0) and not benched(done)


JAVA_HOG = """class Hog { public static void main(String[] words) throws Exception {
    var held = new java.util.ArrayList<byte[]>();
    for (int i = 0; i < 3000; i++) { held.add(new byte[100_000]); Thread.sleep(1); }
} }"""
GO_HOG = """package main
import ("bytes"; "time")
var held [][]byte
func main() {
    for i := 0; i < 3000; i++ {
        held = append(held, bytes.Repeat([]byte{1}, 100000))
        time.Sleep(time.Millisecond)
    }
}"""
HOGS = {
    "javac": {"bot.toml": 'build = "javac Hog.java"\nrun = "java Hog"', "Hog.java": JAVA_HOG},
    "go": {"bot.toml": 'build = "go build -o hog hog.go"\nrun = "./hog"', "hog.go": GO_HOG},
}


@pytest.mark.slow
@pytest.mark.timeout(600)
@pytest.mark.parametrize(("tool", "flags"), [("javac", ["--sandbox"]), ("javac", []), ("go", [])])
def test_java_and_go_are_held_to_their_memory(tmp_path, tool, flags):
    need(tool)
    write(tmp_path / "hog", HOGS[tool])
    done = fishpond("duel", "hog", "random", *flags, "--memory-mb=64", cwd=tmp_path, status=2, timeout=500)
    assert ("OutOfMemoryError" if tool == "javac" else f"last time it {MEMORY}") in done.stderr


@pytest.mark.slow
def test_an_archive_of_entries_is_confined_too(tmp_path):
    source = f"import os\nassert not os.path.exists({str(tmp_path / 'class.zip')!r})\n{CHOOSE}"
    files = {"ann.py": source, "bob/bot.py": source, "copycat.py": "from ann import choose\n"}
    shutil.make_archive(tmp_path / "class", "zip", write(tmp_path / "class", files))
    done = fishpond(
        "ladder", "--bots=class.zip", "--sandbox", "--no-house", "--matches=10", "--json", cwd=tmp_path
    )
    assert forfeits(done) == {"ann": 0, "bob": 0} and list(benched(done)) == ["copycat"]
