"""Every bot here stops by itself, a little way past the limit that it tries."""

import pytest

from fishpond_server.projects.program import Confinement
from tests.rig.processes import running
from tests.rig.sandbox import bubblewrap, run_bot, script_bot  # noqa: F401

MEMORY = "used more than its 64 MB of memory"
TASKS = "had more than 256 processes and threads"
HOLD = (
    "import mmap, os, sys, threading, time\ndef hold(mb):\n    held = b'x' * (mb << 20)\n    time.sleep(60)\n"
)
GREEDY = {
    "alone": ("hold(100)", MEMORY),
    "with its children": ("os.fork(), os.fork()\nhold(25)", MEMORY),
    "in a daemon": (
        "if not os.fork():\n    os.setsid()\n    os.fork() and os._exit(0)\n    hold(100)\nhold(1)",
        MEMORY,
    ),
    "in a shared mapping": (
        "m = mmap.mmap(-1, 100 << 20)\nwhile m.tell() < len(m):\n    m.write(bytes(4096))\nhold(1)",
        MEMORY,
    ),
    "with no first thread": (
        "import ctypes\nthreading.Timer(0.2, hold, [100]).start()\nctypes.CDLL(None).pthread_exit(0)",
        MEMORY,
    ),
    "threads": (
        "for _ in range(300):\n    threading.Thread(target=time.sleep, args=[60]).start()",
        TASKS,
    ),
    "output": (
        "for _ in range(400):\n    os.write(1, bytes(1 << 20))",
        "printed more than 64 MB within 5 seconds",
    ),
}


@pytest.fixture(params=[pytest.param("sandbox", marks=pytest.mark.slow), "no sandbox"])
def confinement(request):
    if request.param == "sandbox":
        request.getfixturevalue("bubblewrap")
    return Confinement(request.param == "sandbox", 64)


async def stopped(folder, source, confinement, why):
    process, printed = await run_bot(script_bot(folder, HOLD + source), confinement)
    assert process.ending == why
    assert printed.endswith(f"\nfishpond: stopped, because it {why}.\n")
    assert f"fishpond: stopped, because it {why}." in process.stderr_tail()


@pytest.mark.parametrize("how", GREEDY)
async def test_a_bot_that_passes_a_limit_is_stopped_and_told_why(tmp_path, confinement, how):
    source, why = GREEDY[how]
    await stopped(tmp_path, source, confinement, why)


async def test_a_bot_that_forks_is_stopped_with_all_its_children(tmp_path, confinement):
    source = f"for _ in range(300):\n    os.posix_spawnp('sleep', ['{tmp_path}', '60'], {{}})\nhold(1)"
    await stopped(tmp_path, source, Confinement(confinement.sandbox, 512), TASKS)
    assert running(tmp_path) == []


@pytest.mark.parametrize(
    ("source", "why"),
    [
        (
            "for place in ('.', '/tmp', '/dev/shm'):\n    open(place + '/f', 'wb').write(bytes(25 << 20))",
            "filled its scratch space of 64 MB",
        ),
        ("for n in range(11_000):\n    open(str(n), 'w').close()", "made more than 10,000 files"),
    ],
    ids=["bytes", "files"],
)
async def test_scratch_space_is_bounded(tmp_path, bubblewrap, source, why):  # noqa: F811
    await stopped(tmp_path, source, Confinement(sandbox=True), why)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["bot.toml", "script.py"]


async def test_shared_pages_and_untouched_address_space_count_for_little(tmp_path, confinement):
    source = """
reserved = mmap.mmap(-1, 1 << 30, mmap.MAP_PRIVATE)
table = b'x' * (30 << 20)
for _ in range(3):
    if not os.fork():
        time.sleep(0.5)
        os._exit(0)
for _ in range(3):
    os.wait()
print(os.environ['OPENBLAS_NUM_THREADS'], os.environ['OMP_NUM_THREADS'])
"""
    process, printed = await run_bot(
        script_bot(tmp_path, HOLD + source, "[env]\nOMP_NUM_THREADS = 3"), confinement
    )
    assert (process.ending, printed) == ("exited with status 0", "1 3\n")
