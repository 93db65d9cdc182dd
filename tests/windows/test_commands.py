"""The commands, as they are used on Windows."""

import csv
import io
import json
import re
import shlex
import subprocess
import sys
import zipfile
from urllib.request import urlopen

from fishpond_server.store import open_store
from tests.rig.command import FISHPOND, ROOT, fishpond
from tests.rig.processes import until
from tests.rig.windows import in_own_console, line_with, press_ctrl_c, watch

README = (ROOT / "README.md").read_text("utf-8")
NO_CLOCK = "--move-ms", "0"
BOT = "def choose(turn):\n    return turn.random.choice(turn.legal)\n"
# It leaves a grandchild behind, with no console and no parent, and both stay if asked to stop.
STUBBORN = """
import os, signal, subprocess, sys, threading, time
signal.signal(signal.SIGINT, signal.SIG_IGN)
threading.Thread(target=time.sleep, args=[600]).start()
note = "import os, time; open(f'{os.getpid()}.pid', 'w').close()"
start = f"import subprocess as s, sys; s.Popen([sys.executable, '-c', {note + '; time.sleep(600)'!r}], "
subprocess.run([sys.executable, "-c", start + "creationflags=s.DETACHED_PROCESS, stdout=s.DEVNULL, "
    "stderr=s.DEVNULL)"])
exec(note)
"""


def stored(folder):
    with open_store(str(folder / "fishpond.db")) as store:
        return list(store.records())


def test_the_readmes_commands_for_writing_a_bot(folder):
    block = re.search(r"## Write a bot\s+```sh\n(.*?)```", README, re.S)[1]
    new, check, duel, ladder, *others = (shlex.split(line, comments=True)[1:] for line in block.splitlines())
    assert "fishpond check mybot" in fishpond(*new).stdout
    assert "conforms" in fishpond(*check, "--wait", 120, "--move-ms", 60_000).stdout
    assert "mybot" in fishpond(*duel, "--matches", 10).stdout
    assert "mybot" in fishpond(*ladder, "--matches", 10).stdout
    assert len([record for record in stored(folder) if record.rated]) >= 10
    assert all(fishpond(*words).stdout for words in others)


def test_a_class_and_then_its_store(folder):
    with zipfile.ZipFile("all.zip", "w") as archive:
        for name in ("con/bot.py", "nul.py", "Zoë李.py"):
            archive.writestr(name, f"# {name}\nprint('♥')\n{BOT}")
    words = [
        "ladder",
        "--bots",
        "all.zip",
        "--no-sandbox",
        "--no-house",
        "--matches",
        "12",
        "--csv",
        "--report",
        "out",
    ]
    done = subprocess.run([*FISHPOND, *words, *NO_CLOCK], capture_output=True, check=True)
    assert done.stdout.startswith(b"\xef\xbb\xbf") and b"\r\r" not in done.stdout
    rows = {row["source"]: row for row in csv.DictReader(io.StringIO(done.stdout.decode("utf-8-sig")))}
    assert len(rows) == 3 and rows["Zoë李.py"] and all(row["matches"] == "8" for row in rows.values())
    assert len(list(folder.glob("out/students/*.html"))) == 3
    assert [path.read_text("utf-8")[0] for path in folder.glob("fishpond-logs/*")] == ["♥"] * 3

    match = stored(folder)[0].match
    assert "deal" in fishpond("replay", match).stdout.lower()
    assert len(json.loads(fishpond("review", match, "--json").stdout)["luck"]) == 2
    exported = fishpond("export").stdout
    fishpond("backup", "copy.db"), fishpond("restore", "copy.db", "--db", "restored.db")
    fishpond("import", "-", "--db", "imported.db", input=exported)
    for db in ("restored.db", "imported.db"):
        with open_store(db) as store:
            assert len(list(store.records())) == len(exported.splitlines()) == 12


def test_the_readmes_transcript_in_an_old_code_page(folder):
    command, transcript = re.search(r"```console\n(.*?)```", README, re.S)[1].split("\n", 1)
    played = fishpond(*command.split()[2:], input="\n".join(re.findall(r"^> (.*)", transcript, re.M)))
    assert played.stdout.lower().startswith(transcript.translate(str.maketrans("♠♥♦♣", "shdc")).lower())


def test_the_screens_ctrl_c_cuts_a_wait_for_the_network_short():
    code = """
import socket, threading
from fishpond_bots.kit.address import Address
from fishpond_bots.kit.client import Client
from fishpond_clients.terminal import interrupt_main_thread
silent = socket.create_server(("127.0.0.1", 0))
threading.Thread(target=lambda: (held := silent.accept()[0], held.recv(1), interrupt_main_thread())).start()
Client(Address(*silent.getsockname()), "ann").start()
"""
    assert b"KeyboardInterrupt" in subprocess.run([sys.executable, "-c", code], capture_output=True).stderr


def test_the_sandbox_points_to_wsl(folder):
    assert "WSL" in fishpond("ladder", "--sandbox", status=2).stderr


def started_ladder(folder):
    """For `in_own_console`."""
    (folder / "stubborn.py").write_text(STUBBORN + BOT)
    bots = "--no-house", "--bot", "stubborn.py", "--bot", "random"
    return "ladder", *bots, "--matches", 10**6, "--jobs", 1, *NO_CLOCK


def processes_once_playing(folder):
    until(lambda: len(list(folder.glob("*.pid"))) >= 2 and stored(folder), 120)
    return [watch(path.stem) for path in folder.glob("*.pid")]


def test_ctrl_c_keeps_the_finished_matches_and_ends_every_process(folder):
    with in_own_console(*started_ladder(folder)) as run:
        processes = processes_once_playing(folder)
        before = len(stored(folder))
        said = press_ctrl_c(run)
    rated = [record for record in stored(folder) if record.rated]
    assert run.returncode == 130 and not any(runs() for runs in processes)
    assert len(rated) >= before and f"{len(rated):,} rated match" in said
    assert not any(record.forfeits for record in rated)


def test_a_killed_run_leaves_no_process(folder):
    with in_own_console(*started_ladder(folder)) as run:
        processes = processes_once_playing(folder)
        assert all(runs() for runs in processes)
        run.kill()
    until(lambda: not any(runs() for runs in processes))
    assert stored(folder)


def test_a_server_with_pages_a_bot_and_a_spectator(folder):
    (folder / "pike.py").write_text(BOT)
    with in_own_console("serve", "--port", 0, "--http", 0, *NO_CLOCK) as server:
        web, address = (line_with(server, start).split()[-1] for start in ("web on", "listening on"))
        assert "in use" in fishpond("serve", "--port", address.split(":")[1], status=2).stderr
        fishpond("bot", "pike.py", "--server", address, "--matches", 2)
        assert "shark" in fishpond("watch", "--server", address).stdout
        until(lambda: b"pike" in urlopen(web, timeout=60).read())
        assert "stopped" in press_ctrl_c(server) and server.returncode == 0
    with in_own_console("web", "--port", 0) as pages:
        assert b"pike" in urlopen(line_with(pages, "web on").split()[-1], timeout=60).read()
        press_ctrl_c(pages)
