"""Whether a file's `__main__` block is run, which is decided by reading it."""

import pytest
from fishpond_bots.kit.scripts import Start, how_to_start

from tests.rig.folders import CHOOSE, write

MAIN = "if __name__ == '__main__':\n    "
USES = "def choose(turn):\n    return model.pick(turn)\n"
WIRE = "socket.create_connection(('localhost', int(os.environ['FISHPOND_PORT'])))\n"
BRAIN = "class Bot:\n    def choose(self, turn):\n        return turn.legal[0]\n"

CASES = {
    Start.WITHOUT_BLOCK: {
        "training": CHOOSE + MAIN + "weights = train()\n    save(weights)",
        "training that sets a name again": "model = load()\n" + USES + MAIN + "model = train()",
        "a local of the same name": "def choose(turn):\n    n = 0\n    return n\n" + MAIN + "n = 1",
        "a name that the bot does without": "model = None\ndef choose(turn):\n    return model or 1\n"
        + MAIN
        + "model = train()",
        "a name that the bot loads itself": "def choose(turn):\n    global model\n    model = load()\n"
        "    return model\n" + MAIN + "model = train()",
        "self-play with the kit": "from fishpond_bots import play_match\n" + CHOOSE + MAIN + "play_match()",
        "another library's run": "import fishpond_bots, subprocess\n" + CHOOSE + MAIN + "subprocess.run([])",
        "a run of its own": "from fishpond_bots import *\ndef run(): pass\n" + CHOOSE + MAIN + "run()",
        "the kit's run, never called": "from fishpond_bots import run\n" + CHOOSE + MAIN + "train()  # run()",
        "a port in a comment": CHOOSE + "# FISHPOND_PORT\n" + MAIN + "database.connect()",
        "an opponent in the block": CHOOSE + MAIN + "class Foe:\n        def choose(self, turn): pass",
        "a method for training": BRAIN
        + "    def fit(self):\n        return data\n"
        + MAIN
        + "data = 1\n    Bot().fit()",
        "an imported bot": {"bot.py": "from brain import Bot\n" + MAIN + "train()", "brain.py": BRAIN},
        "a bot on a path of its own": {
            "bot.py": "import sys, pathlib\nLIB = pathlib.Path(__file__).parent / 'lib'\n"
            "sys.path.insert(0, str(LIB / 'ai'))\nfrom brain import Bot\n" + MAIN + "train()",
            "lib/ai/brain.py": BRAIN,
        },
    },
    Start.WITH_BLOCK: {
        "a name": USES + MAIN + "model = load()",
        "a name that was None": "model = None\n" + USES + MAIN + "model = load()",
        "a name set by a function": USES + "def main():\n    global model\n    model = 1\n" + MAIN + "main()",
        "a name for a helper": "def pick(): return model\ndef choose(turn): return pick()\n"
        + MAIN
        + "model = 1",
        "an import": USES + MAIN + "import model",
        "an attribute": "class Bot:\n    def choose(self, turn):\n        return self.model\n"
        + MAIN
        + "Bot.model = load()",
        "the bot itself": MAIN + "choose = make()",
    },
    Start.BY_KIT: {
        "run": "from fishpond_bots import run\n" + CHOOSE + MAIN + "run(choose)",
        "run by another name": "from fishpond_bots import run as go\n" + CHOOSE + MAIN + "go(choose)",
        "run in a function": "import fishpond_bots as kit\ndef main(): kit.run(choose)\n"
        + CHOOSE
        + MAIN
        + "main()",
        "run in a helper": {
            "bot.py": "import start\n" + CHOOSE + MAIN + "start.go(choose)",
            "start.py": "from fishpond_bots import run\ndef go(bot): run(bot)",
        },
    },
    Start.BY_ITSELF: {
        "the wire": "import os, socket\n" + CHOOSE + MAIN + WIRE,
        "the wire in a helper": {
            "bot.py": "from wire import serve\n" + CHOOSE + MAIN + "serve(choose)",
            "wire.py": "import os, socket\ndef serve(bot):\n    " + WIRE,
        },
        "no bot to be seen": "import elsewhere\n" + MAIN + "elsewhere.main()",
    },
}


@pytest.mark.parametrize(
    ("files", "start"),
    [pytest.param(files, start, id=name) for start, cases in CASES.items() for name, files in cases.items()],
)
def test_how_a_file_is_started(tmp_path, files, start):
    write(tmp_path, files if isinstance(files, dict) else {"bot.py": files})
    assert how_to_start(str(tmp_path / "bot.py"), [str(tmp_path)]) is start
