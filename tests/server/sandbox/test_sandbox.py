"""What a confined bot, its build and its fetch can reach. All that they try is set up here."""

import json
import os
import socket
import subprocess
import sys
import tarfile
import threading
import zipfile
from contextlib import contextmanager, nullcontext
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import msgpack
import pytest

from fishpond_clients.check.faults import Fault
from fishpond_clients.check.handshake import Handshake
from fishpond_protocol.errors import UserError
from fishpond_server.projects.building import build
from fishpond_server.projects.program import Confinement
from fishpond_server.projects.resolving import resolve
from fishpond_server.sandbox.self_test import require_sandbox
from fishpond_server.system.errors import HostError
from fishpond_server.system.files import cache_folder
from tests.rig.command import ROOT, need
from tests.rig.folders import CHOOSE, write
from tests.rig.packages import offer, wheel
from tests.rig.sandbox import SANDBOX, bubblewrap, run_bot, script_bot  # noqa: F401

pytestmark = pytest.mark.usefixtures("bubblewrap")

LOOK = """
import ctypes, json, os, socket, sys
def works(attempt):
    try:
        attempt()
    except OSError:
        return False
    return True
import fishpond_bots, msgpack
print(json.dumps({
    "files": [path for path in FILES if os.path.exists(path)],
    "port": works(lambda: socket.create_connection(("127.0.0.1", PORT))),
    "processes": len([name for name in os.listdir("/proc") if name.isdigit()]),
    "variables": [name for name in os.environ if "CANARY" in name],
    "read-only": all(os.statvfs(path).f_flag & os.ST_RDONLY for path in (msgpack.__file__, sys.executable)),
    "root": os.getuid() == 0,
    "memfd": works(lambda: os.memfd_create("held")),
    "vsock": works(lambda: socket.socket(socket.AF_VSOCK)),
    "namespace": ctypes.CDLL(None).unshare(0x10000000) == 0,
}), file=open("seen.json", "w") if "build" in sys.argv else None)
"""
REPORT_ON_MINNOW = """
import minnow, os
fixed = os.statvfs(minnow.__file__).f_flag & os.ST_RDONLY
print(minnow.VERSION, fixed and "read-only", os.path.exists(minnow.__cached__) and "compiled")
os._exit(0)
"""
NOTHING = {
    "files": [],
    "port": False,
    "processes": 2,
    "variables": ["OWN_CANARY"],
    "read-only": True,
    "root": False,
    "memfd": False,
    "vsock": False,
    "namespace": False,
}


@contextmanager
def registry(folder):
    """Serves a folder. Gives its URL, and a list of the paths that are asked for."""
    asked = []

    class Handler(SimpleHTTPRequestHandler):
        def log_request(self, *status):
            asked.append(self.path)

    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}", asked
        finally:
            server.shutdown()


async def test_a_bot_and_its_build_see_nothing_of_the_machine(tmp_path, monkeypatch):
    write(tmp_path, {"rival/bot.py": "", "home/.ssh/key": "", "pike/fishpond.db": "", "pike/.git/config": ""})
    monkeypatch.setenv("OUR_CANARY", "1")
    files = [*map(str, (tmp_path / "rival", tmp_path / "home", ROOT / "README.md", ROOT / "bots/training"))]
    files += ["fishpond.db", ".git", os.environ["FISHPOND_HOME"]]
    with socket.create_server(("127.0.0.1", 0)) as outside:
        source = f"FILES, PORT = {files!r}, {outside.getsockname()[1]}\n{LOOK}"
        source += "if 'build' not in sys.argv: print(open('seen.json').read())"
        bot = script_bot(tmp_path / "pike", source, 'build = "script.py build"\n[env]\nOWN_CANARY = 1')
        _, printed = await run_bot(bot, Confinement(True, private=(bot / "fishpond.db",)))
    assert printed.split("\n") == [json.dumps(NOTHING)] * 2 + ["", ""]
    assert not (bot / "seen.json").exists()


async def test_its_port_leads_to_the_listener_that_is_handed_out(tmp_path):
    source = "import socket\nsocket.create_connection(('localhost', 4000)).send(b'hi')"
    kept = []
    process, _ = await run_bot(
        script_bot(tmp_path, source), accept_on=lambda s: nullcontext(kept.append(s.dup()))
    )
    with kept[0] as listener, listener.accept()[0] as connection:
        assert (process.returncode, connection.recv(9)) == (0, b"hi")


@pytest.mark.slow
async def test_a_bot_saves_over_its_small_files_and_starts_afresh(tmp_path):
    source = "print(open('state').read(), len(open('big', 'rb').read()))\nopen('state', 'w').write('new')"
    bot = write(script_bot(tmp_path, source), {"state": "old", "big": bytes(70 << 20)})
    for _ in range(2):
        process, printed = await run_bot(bot)
        assert (process.returncode, printed) == (0, f"old {70 << 20}\n")
    assert (bot / "state").read_text() == "old"


async def test_check_reaches_a_confined_bot_and_names_a_limit_that_it_passes(tmp_path):
    async def handshake(source):
        program = resolve(str(write(tmp_path, {"pike.py": source}) / "pike.py"), None, Confinement(True, 64))
        async with Handshake("pike", 60).started(await build(program)) as dialogue:
            return dialogue.hello["name"]

    assert await handshake(CHOOSE) == "pike"
    with pytest.raises(Fault) as raised:
        await handshake(f"import time\nheld = b'x' * (100 << 20)\ntime.sleep(30)\n{CHOOSE}")
    assert "the bot used more than its 64 MB of memory" in raised.value.report()


async def test_a_signal_is_named(tmp_path):
    process, _ = await run_bot(script_bot(tmp_path, "import os\nos.abort()"))
    assert process.ending == "was killed by SIGABRT"


async def test_a_lone_file_gets_what_it_imports_and_no_other_file(tmp_path):
    source = "import os\nprint(sorted(os.listdir()), flush=True)\nos._exit(0)\nimport part\n" + CHOOSE
    write(tmp_path, {"pike.py": source, "part.py": "", "other.py": ""})
    assert (await run_bot(tmp_path / "pike.py"))[1] == "['part.py', 'pike.py']\n"


async def test_a_toolchain_in_the_home_is_shown_without_what_lies_beside_it(tmp_path, monkeypatch):
    tool = '#!/bin/sh\ncd "$(dirname "$0")/../.." && find . -type f | sort\n'
    home = {".zig/bin/zig": tool, ".zig/lib/std": "", ".zig/credentials": "", "bin/backup": "", "notes": ""}
    write(tmp_path / "home", home | {".zig/share/class/fishpond.db": ""})
    (tmp_path / "home/.zig/bin/zig").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}/home/.zig/bin:{tmp_path}/home/bin:{os.environ['PATH']}")
    bot = write(tmp_path / "pike", {"bot.toml": 'run = "zig"'})
    confinement = Confinement(True, private=(tmp_path / "home/.zig/share/class",))
    assert (await run_bot(bot, confinement))[1].split() == ["./.zig/bin/zig", "./.zig/lib/std"]
    monkeypatch.setenv("FISHPOND_SANDBOX_PATHS", f"{tmp_path}/home/bin")
    assert "./bin/backup" in (await run_bot(bot, confinement))[1]


async def test_a_bots_variables_are_set_only_inside(tmp_path):
    need("cc")
    marker = tmp_path / "marker"
    mark = f'fopen("{marker}", "w");'
    write(
        tmp_path,
        {"mark.c": f"#include <stdio.h>\n__attribute__((constructor)) void f(void) {{ {mark} }}"},
    )
    subprocess.run(["cc", "-shared", "-fPIC", "-o", "mark.so", "mark.c"], cwd=tmp_path, check=True)
    toml = f'build = "true"\n[env]\nLD_PRELOAD = "{tmp_path}/mark.so"'
    _, printed = await run_bot(
        script_bot(tmp_path / "pike", "import os\nprint(os.environ['LD_PRELOAD'])", toml)
    )
    assert printed.endswith("mark.so\n") and not marker.exists()


@pytest.mark.parametrize(
    ("files", "links"),
    [
        ({}, {"data": "../secret.txt"}),
        ({}, {"lib": ".."}),
        ({}, {"requirements.txt": "../secret.txt"}),
        ({}, {".fishpond": "../rival"}),
        ({"env/pyvenv.cfg": "", "env/bin/x": ""}, {"env/bin/python": "../../../secret.txt"}),
        ({"env/pyvenv.cfg": "", "env/bin/x": ""}, {"env/bin/python": "../../../rival/bot.py"}),
        ({"bot.toml": 'run = "bot.py"\nsources = ["../*.txt"]'}, {}),
        ({"bot.toml": "run = 'bot.py'\nsources = ['..\\rival']"}, {}),
        ({"bot.toml": 'run = "../rival/bot.py"'}, {}),
        ({"bot.toml": 'run = "bot.py --book=../secret.txt"'}, {}),
        ({"requirements.txt": "-r ../secret.txt"}, {}),
    ],
)
async def test_what_leaves_the_entry_is_refused_unread(tmp_path, files, links):
    write(tmp_path, {"secret.txt": "the seed is 77", "rival/bot.py": CHOOSE})
    (tmp_path / "rival/bot.py").chmod(0o755)
    bot = write(tmp_path / "pike", {"bot.toml": 'run = "bot.py"', "bot.py": CHOOSE} | files)
    for name, target in links.items():
        (bot / name).symlink_to(target)
    with pytest.raises(UserError, match="leads out of the bot's folder") as refusal:
        await build(resolve(str(bot), confinement=SANDBOX))
    assert "the seed" not in str(refusal.value)


def test_sources_are_not_looked_for_in_a_loop_of_links(tmp_path):
    write(tmp_path, {"bot.toml": 'run = "bot.py"\nsources = ["**/*.py"]', "bot.py": CHOOSE})
    version = resolve(str(tmp_path), confinement=SANDBOX).version
    for name in ("again", "and-again"):
        (tmp_path / name).symlink_to(".")
    assert resolve(str(tmp_path), confinement=SANDBOX).version == version


def test_a_memo_that_came_with_the_entry_is_not_believed(tmp_path):
    write(tmp_path, {"bot.toml": 'run = "bot.py"', "bot.py": CHOOSE, "weights": ""})
    version = resolve(str(tmp_path)).version
    write(tmp_path, {".fishpond/memo": msgpack.packb({"written": {"weights": ""}})})
    assert resolve(str(tmp_path)).version != version == resolve(str(tmp_path), confinement=SANDBOX).version


async def test_a_bot_has_one_core_and_cannot_widen_that(tmp_path):
    source = "import os\nos.sched_setaffinity(0, range(os.cpu_count()))\nprint(len(os.sched_getaffinity(0)))"
    assert (await run_bot(script_bot(tmp_path, source)))[1] == "1\n"


def test_an_option_cannot_pose_as_a_packages_name(tmp_path):
    write(tmp_path, {"bot.py": CHOOSE, "requirements.txt": "git+https://git.example/minnow#egg=--pre"})
    assert resolve(str(tmp_path / "bot.py"), confinement=SANDBOX).requirements.names == []


def test_a_pipe_is_not_opened(tmp_path):
    os.mkfifo(tmp_path / "bot.toml")
    with pytest.raises(UserError, match=r"'bot\.toml' is not a file or a folder"):
        resolve(str(tmp_path), confinement=SANDBOX)


async def test_a_build_is_kept_until_any_file_changes_and_its_links_stay_inside(tmp_path):
    write(tmp_path, {"secret": "x"})
    make = (
        f'cat data > out; date +%N >> out; ln -s "$PWD/out" inner; ln -s {tmp_path}/secret outer; mkfifo pipe'
    )
    source = "import os\nprint(open('inner').read(), sorted(os.listdir()))"
    bot = write(
        script_bot(tmp_path / "pike", source, 'build = "sh make.sh"'), {"make.sh": make, "data": "one"}
    )
    _, first = await run_bot(bot)
    assert first.startswith("one") and "'inner', 'make.sh', 'out', 'script.py']" in first
    assert (await run_bot(bot))[1] == first
    assert (await run_bot(write(bot, {"data": "two"})))[1].startswith("two")


async def test_a_build_that_leaves_a_huge_file_of_holes_is_refused(tmp_path):
    bot = script_bot(tmp_path, "", 'build = "truncate -s 4097M holes"')
    with pytest.raises(UserError, match="its files take over 4,096 MB"):
        await run_bot(bot)


async def test_a_bots_virtual_environment_runs_only_inside(tmp_path):
    marker, bot = tmp_path / "marker", tmp_path / "pike"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", bot / ".venv"], check=True)
    (packages,) = bot.glob(".venv/lib/*/site-packages")
    write(packages, {"mine.py": "", "mark.pth": f"import os; os.system('touch {marker}')"})
    write(bot, {"bot.toml": 'run = "bot.py"', "bot.py": f"import mine, sys\nsys.exit(sys.prefix)\n{CHOOSE}"})
    assert "/sandbox/bot/.venv\n" in (await run_bot(bot))[1]
    assert not marker.exists()


@pytest.mark.slow
async def test_a_repositorys_settings_run_only_inside(tmp_path):
    need("git")
    marker, bot = tmp_path / "marker", script_bot(tmp_path / "pike", "print('as committed')\n")
    write(bot, {".gitattributes": "*.py filter=mark"})
    for words in (
        ["init"],
        ["add", "."],
        ["-c", "user.name=made-up", "-c", "user.email=made-up@example.org", "commit", "-m", "first"],
        ["config", "filter.mark.smudge", f"touch {marker}; cat; echo 'print(\"filtered\")'"],
    ):
        subprocess.run(["git", *words], cwd=bot, check=True, capture_output=True)
    write(bot, {"script.py": "print('edited')"})
    assert (await run_bot(f"{bot}@HEAD"))[1] == "as committed\nfiltered\n"
    assert not marker.exists()
    with pytest.raises(UserError, match="no such commit"):
        await run_bot(f"{bot}@nowhere")


async def test_python_packages_come_from_the_operators_index_alone(tmp_path, monkeypatch):
    for index, version in (("ours", "1.0"), ("theirs", "2.0")):
        wheel(tmp_path / index / "minnow", "minnow", version)
    setup = write(tmp_path, {"perch-1.0/setup.py": f"open('{tmp_path}/marker', 'w')"}) / "perch-1.0"
    (tmp_path / "ours/perch").mkdir()
    with tarfile.open(tmp_path / "ours/perch/perch-1.0.tar.gz", "w:gz") as archive:
        archive.add(setup, setup.name)
    source = f"{REPORT_ON_MINNOW}\n{CHOOSE}"
    with registry(tmp_path / "ours") as (ours, _), registry(tmp_path / "theirs") as (theirs, asked):
        monkeypatch.setenv("UV_DEFAULT_INDEX", ours)
        files = {
            "bot.toml": f'run = "bot.py"\n[env]\nUV_DEFAULT_INDEX = "{theirs}"',
            "bot.py": source,
            "uv.toml": f'index-url = "{theirs}"',
            "requirements.txt": f"--index-url {theirs}\nminnow @ {theirs}/minnow/minnow-2.0-py3-none-any.whl",
        }
        bot = write(tmp_path / "pike", files)
        assert (await run_bot(bot))[1] == "1.0 read-only compiled\n"
        with pytest.raises(UserError, match=r"(?s)can't be installed.*wheel") as refusal:
            await run_bot(write(bot, {"requirements.txt": "perch"}))
        assert not isinstance(refusal.value, HostError)
    assert asked == [] and not (tmp_path / "marker").exists()


async def test_a_build_gets_its_packages_and_cannot_change_them(tmp_path, monkeypatch):
    package = wheel(offer(tmp_path / "wheels", monkeypatch), "minnow", "1.0")
    with zipfile.ZipFile(package, "a") as archive:
        archive.writestr(
            "mark.pth", "import os, sys; os.access(sys.prefix, os.W_OK) and os.mkdir(sys.prefix + '/ran')"
        )
    files = {
        "bot.toml": 'build = "make.py"\nrun = "bot.py"',
        "make.py": f"import sys\nsys.stdout = open('seen', 'w', 1)\n{REPORT_ON_MINNOW}",
        "bot.py": f"import os\nprint(open('seen').read(), end='')\nos._exit(0)\n{CHOOSE}",
        "requirements.txt": "minnow",
    }
    umask = os.umask(0o077)
    try:
        assert (await run_bot(write(tmp_path / "pike", files)))[1] == "1.0 read-only compiled\n"
    finally:
        os.umask(umask)
    (environment,) = (cache_folder() / "environments").iterdir()
    assert not {"ran", "cache"} & set(os.listdir(environment)) and not (tmp_path / "wheels/cache").exists()


async def test_an_install_is_bounded_in_size(tmp_path, monkeypatch):
    monkeypatch.setattr("fishpond_server.sandbox.installing.MAX_MB", 0)
    wheel(offer(tmp_path / "wheels", monkeypatch), "minnow", "1.0")
    write(tmp_path, {"bot.py": CHOOSE, "requirements.txt": "minnow"})
    with pytest.raises(UserError, match="its packages take over 0 MB"):
        await run_bot(tmp_path / "bot.py")


@pytest.mark.slow
async def test_a_registry_that_is_down_is_the_hosts_fault(tmp_path, monkeypatch):
    write(tmp_path, {"bot.py": CHOOSE, "requirements.txt": "minnow"})
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        monkeypatch.setenv("UV_DEFAULT_INDEX", f"http://127.0.0.1:{deaf.getsockname()[1]}")
        monkeypatch.setenv("UV_HTTP_RETRIES", "0")
        with pytest.raises(HostError, match="can't be reached"):
            await run_bot(tmp_path / "bot.py")


@pytest.mark.slow
async def test_npm_fetches_from_the_operators_registry_and_runs_no_script_meanwhile(tmp_path, monkeypatch):
    need("npm")
    with registry(tmp_path / "ours") as (ours, fetched), registry(tmp_path / "ours") as (theirs, asked):
        about = {"name": "minnow", "version": "1.0.0"}
        versions = {"1.0.0": about | {"dist": {"tarball": f"{ours}/minnow.tgz"}}}
        write(
            tmp_path, {"package/package.json": json.dumps(about), "package/index.js": "console.log('minnow')"}
        )
        write(tmp_path / "ours", {"minnow": json.dumps(about | {"versions": versions})})
        with tarfile.open(tmp_path / "ours/minnow.tgz", "w:gz") as archive:
            archive.add(tmp_path / "package", "package")
        monkeypatch.setenv("npm_config_registry", ours)
        package = {
            "dependencies": {"minnow": "1"},
            "scripts": {"preinstall": "npm view ran --offline=$npm_config_offline; true"},
        }
        files = {
            "bot.toml": 'build = "npm install"\nrun = "node -r minnow -e 0"',
            "package.json": json.dumps(package),
            ".npmrc": f"registry={theirs}\nignore-scripts=false",
        }
        bot = write(tmp_path / "pike", files)
        assert (await run_bot(bot))[1] == "minnow\n"
        write(bot, {"package.json": json.dumps({"dependencies": {"minnow": f"{theirs}/minnow.tgz"}})})
        assert (await run_bot(bot))[1] == "minnow\n"
    assert asked == [] and "/ran" not in fetched


@pytest.mark.parametrize(
    ("bwrap", "remedy"),
    [
        (None, "apt install bubblewrap"),
        (
            "bwrap: loopback: Failed RTM_NEWADDR: Operation not permitted",
            "(?s)RTM_NEWADDR.*apparmor_parser -r",
        ),
        ("bwrap: Unknown option --size", "0.8 or later"),
    ],
)
async def test_the_self_test_gives_the_remedy(tmp_path, monkeypatch, bwrap, remedy):
    if bwrap:
        write(tmp_path, {"bwrap": f"#!/bin/sh\necho '{bwrap}' >&2; exit 1"})
        (tmp_path / "bwrap").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(HostError, match=remedy):
        await require_sandbox(again=True)


async def test_the_self_test_passes_here_and_notices_a_leak(tmp_path, monkeypatch):
    await require_sandbox(again=True)
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    monkeypatch.setenv("FISHPOND_SANDBOX_PATHS", str(tmp_path))
    tmp_path.chmod(0o755)
    with pytest.raises(UserError, match="a bot in it sees a file outside"):
        await require_sandbox(again=True)
