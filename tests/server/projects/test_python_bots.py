"""A `choose` bot that loads under `python bot.py` plays, with only its `__main__` block left out."""

import os
import subprocess
import sys

import pytest

from tests.rig.faulty_bots import raw_bot
from tests.rig.folders import CHOOSE, play, write

TRAINS = "open('weights.txt', 'w').write('spoiled')"
BOT = CHOOSE + f"if __name__ == '__main__':\n    {TRAINS}\n"
POOL = """
import multiprocessing
from concurrent.futures import ProcessPoolExecutor

def worth(move):
    return move[0]

def choose(turn):
    with ProcessPoolExecutor(1, multiprocessing.get_context({!r})) as pool:
        assert list(pool.map(worth, turn.legal)) == [move[0] for move in turn.legal]
    return turn.legal[0]

if __name__ == "__main__":
    {}
"""


def plays_untrained(folder, files, text="bot.py"):
    play(text, write(folder, {"weights.txt": "good"} | files))
    assert {path.read_text() for path in folder.rglob("weights.txt")} == {"good"}


@pytest.fixture
def python_on_path(monkeypatch):
    monkeypatch.setenv("PATH", os.path.dirname(sys.executable), prepend=os.pathsep)


def test_the_block_is_left_out_however_its_guard_is_spelled(tmp_path):
    guards = [
        f"if __name__ == '__main__':\n    {TRAINS}",
        f"if '__main__' == __name__ and True: {TRAINS}",
        f"if __name__ in ('__main__', '__mp_main__'): {TRAINS}",
        f"if __name__ != '__main__': pass\nelse: {TRAINS}",
        f"IS_MAIN = __name__ == '__main__'\nif IS_MAIN: {TRAINS}",
        f"__name__ == '__main__' and {TRAINS}",
        f"if globals()['__name__'] == '__main__': {TRAINS}",
        f"try:\n    if __name__.endswith('main__'): {TRAINS}\nfinally: pass",
    ]
    plays_untrained(tmp_path, {"bot.py": CHOOSE + "\n".join(guards)})


SAYS = "import sys\n{}if __name__ == '__main__':\n    print('block', file=sys.stderr)\n    {}\n"


@pytest.mark.parametrize(
    ("files", "runs"),
    [
        ({"bot.py": SAYS.format("W = {}\n" + CHOOSE, "W = {1: 2}")}, False),
        ({"bot.py": SAYS.format(CHOOSE, "pass"), "bot.toml": "run = 'bot.py'\nscript = true"}, True),
        ({"bot.py": SAYS.format("", "choose = lambda turn: turn.legal[0]")}, True),
        ({"bot.py": SAYS.format("from fishpond_bots import run\n" + CHOOSE, "run(choose)")}, True),
        ({"bot.py": SAYS.format(CHOOSE, "import wire"), "wire.py": raw_bot()}, True),
    ],
    ids=["a bot", "bot.toml says so", "no bot", "the kit's run", "the port in a module"],
)
def test_the_block_runs_only_if_the_file_has_no_bot_or_connects_by_itself(tmp_path, files, runs):
    said = play(".", write(tmp_path, {"bot.toml": "run = 'bot.py'"} | files))
    assert said == "block" if runs else "block of bot.py is left out. To have it run" in said


@pytest.mark.parametrize("method", ["spawn", pytest.param("forkserver", marks=pytest.mark.slow)])
def test_a_pool_finds_the_files_functions(tmp_path, method):
    plays_untrained(tmp_path, {"bot.py": POOL.format(method, TRAINS)})


def test_a_model_that_the_block_pickled_loads(tmp_path):
    source = (
        "import os, pickle\nclass Model:\n    at = 0\n"
        "model = pickle.load(open('model.pkl', 'rb')) if os.path.exists('model.pkl') else None\n"
        "def choose(turn):\n    assert type(pickle.loads(pickle.dumps(model))) is Model\n"
        "    return turn.legal[model.at]\n"
        "if __name__ == '__main__':\n    pickle.dump(Model(), open('model.pkl', 'wb'))\n"
    )
    subprocess.run([sys.executable, "bot.py"], cwd=write(tmp_path, {"bot.py": source}), check=True)
    play("bot.py", tmp_path)


@pytest.mark.slow
def test_whatever_a_file_does_as_it_loads(tmp_path):
    doings = """
from __future__ import annotations
import argparse, asyncio, dataclasses, inspect, io, os, signal, socket, sys, threading, typing
argparse.ArgumentParser().parse_args()
asyncio.run(asyncio.sleep(0))
signal.signal(signal.SIGINT, signal.SIG_IGN)
threading.Thread(target=threading.Event().wait).start()
with socket.create_server(("127.0.0.1", 0)) as database:
    socket.create_connection(database.getsockname()).close()
@dataclasses.dataclass
class Plan:
    after: Plan | None = None
assert typing.get_type_hints(Plan) and "after" in inspect.getsource(Plan)
assert Plan.__module__ == __name__ and sys.modules[__name__].Plan is Plan
assert open(os.path.join(os.path.dirname(__file__), "weights.txt")).read() == "good"
os.chdir("..")
sys.stdout = io.StringIO()
from numpy import *
"""
    source = doings + "class Bot:\n    def choose(self, turn):\n        return turn.legal[0]\nsys.exit()\n"
    plays_untrained(tmp_path, {"bot.py": source})


def test_a_file_that_loads_its_own_variables_reaches_the_server_that_started_it(tmp_path):
    plays_untrained(
        tmp_path,
        {
            "bot.py": "import os\nos.environ.update(eval(open('.env').read()))\n" + BOT,
            ".env": "{'FISHPOND_PORT': 'mine'}",
        },
    )


LAYOUTS = {
    "modules named as the library's": {
        "bot.py": "import random, queue, select\nassert random.MINE and queue.MINE and select.MINE\n" + BOT,
        **dict.fromkeys(("random.py", "queue.py", "select.py"), "MINE = 1"),
    },
    "a helper that imports the bot": {"bot.py": "import helper\n" + BOT, "helper.py": "import bot"},
    "relative imports": {
        "bot.toml": "run = 'pike/bot.py'",
        "pike/bot.py": "from .plan import AT\n" + BOT,
        "pike/plan.py": "AT = 0",
    },
    "a package under src": {
        "bot.toml": "run = 'python -m pike'",
        "src/pike/__init__.py": "",
        "src/pike/__main__.py": "from pike.plan import AT\n" + BOT,
        "src/pike/plan.py": "AT = 0",
    },
    "Latin-1 and CRLF": {
        "bot.py": f"# coding: latin-1\n# \xe9\n{BOT}".replace("\n", "\r\n").encode("latin-1")
    },
}


@pytest.mark.parametrize("files", LAYOUTS.values(), ids=LAYOUTS)
def test_however_it_is_laid_out(tmp_path, python_on_path, files):
    plays_untrained(tmp_path, files, "." if "bot.toml" in files else "bot.py")


@pytest.mark.parametrize(
    "text", ["python bot.py", "env W=1 python3 -u -X utf8 bot.py", "py -3 .\\Bot.py", "env W=1 bot.py"]
)
def test_however_it_is_started(tmp_path, python_on_path, text):
    sees = "import os\nassert os.environ['W'] == '1'\n" * ("W=1" in text)
    plays_untrained(tmp_path, {"bot.py": sees + BOT}, text)


def test_an_edit_that_keeps_a_helpers_size_and_time_is_played(tmp_path, monkeypatch):
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
    write(tmp_path, {"bot.py": "import sys, plan\nprint(plan.DEPTH, file=sys.stderr)\n" + CHOOSE})
    for depth in "12":
        os.utime(write(tmp_path, {"plan.py": f"DEPTH = {depth}"}) / "plan.py", (1e9, 1e9))
        assert play("bot.py", tmp_path) == depth
