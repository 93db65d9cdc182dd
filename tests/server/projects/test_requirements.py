import json
import os
import subprocess
import sys
import venv
from importlib.metadata import version

import pytest
import trio
from packaging.requirements import Requirement

from fishpond_protocol.errors import UserError
from fishpond_server.projects import Confinement, build
from fishpond_server.projects.resolving import resolve
from fishpond_server.system.files import cache_folder
from tests.rig.command import fishpond
from tests.rig.folders import CHOOSE, play, write
from tests.rig.packages import offer, wheel

TELLS = "import sys, bait, msgpack\nprint('bait', bait.VERSION, file=sys.stderr)\n" + CHOOSE
INLINE = '# /// script\n# requires-python = ">=3.11"\n# dependencies = [\n#   "bait==1.0",\n# ]\n# ///\n'


@pytest.fixture(autouse=True)
def wheels(tmp_path, monkeypatch):
    folder = offer(tmp_path / "wheels", monkeypatch)
    wheel(folder, "bait", "1.0")
    wheel(folder, "bait", "2.0", requires=["hook", "fishpond"])
    wheel(folder, "hook", "1.0")
    return folder


def declared(folder, files, text="bot.py"):
    return resolve(text, write(folder, {"bot.py": CHOOSE} | files)).requirements


@pytest.mark.parametrize(
    "files",
    [
        {"requirements.txt": "bait==1.0"},
        {"requirements.txt": "bait==1.0 \\"},
        {"Requirements.TXT": "\ufeff# Mine\r\n\r\n  bait==1.0  # for lures\r\n"},
        {"requirements.txt": "bait==1.0\r\nfishpond==1.0.0\r\n".encode("utf-16")},
        {"requirements.txt": "bait==1.0\nrandom\npython==3.11\nfishpond_bots\npkg_resources==0.0.0"},
        {"requirements.txt": "bait==1.0\npywin32==306\nappnope==0.1"},
        {"requirements.txt": "bait==1.0\nfishpond @ git+https://example.org/fishpond.git@0a1b"},
        {"requirements.txt": "bait==1.0\nfishpond @ file:///C:/Users/ann/fishpond"},
        {"requirements.txt": "bait==1.0\n-e git+https://example.org/ann/arena.git@0a1b#egg=fishpond"},
        {"requirements.txt": "bait==1.0\ngit+https://example.org/fishpond.git"},
        {"requirements.txt": "bait==1.0\n# Editable install (fishpond==1.0.0)\n-e c:\\users\\ann\\fishpond"},
        {"requirements.txt": "bait==1.0\n-e ./arena", "arena/pyproject.toml": "project.name = 'fishpond'"},
        {"requirements.txt": "-r lists\\Base.txt", "lists/base.txt": "bait==1.0\n-r ../requirements.txt"},
        {"requirements.txt": "-e .", "pyproject.toml": "[project]\nname = 'x'\ndependencies = ['bait==1.0']"},
        {"pyproject.toml": "[tool.poetry.dependencies]\npython = '^3.11'\nbait = '1.0'"},
        {"bot.py": (INLINE + CHOOSE).replace("\n", "\r\n"), "requirements.txt": "hook"},
    ],
    ids=lambda files: ascii(list(files.values()))[:60],
)
def test_each_way_of_declaring_a_package(tmp_path, files):
    found = declared(tmp_path, files)
    assert (found.names, found.places) == (["bait==1.0"], [])


def test_places_are_kept_apart_from_what_is_wanted(tmp_path, wheels):
    lines = [
        "--extra-index-url=https://example.org/simple",
        "-f wheels",
        "-c limits.txt",
        "bait==1.0 \\\n    --hash=sha256:00ff",
        "hook @ https://example.org/hook.zip",
        "reel @ file:///croot/reel_1700000000000/work",
        "rod @ file:///home/nobody/rod",
        "https://example.org/net.zip",
    ]
    found = declared(tmp_path, {"requirements.txt": "\n".join(lines), "limits.txt": "reel<3"})
    assert found.names == ["bait==1.0 --hash=sha256:00ff", "hook", "reel"]
    assert found.constraints == ["reel<3"]
    assert tuple(found.places) == (
        "--extra-index-url https://example.org/simple",
        f"-f {wheels.as_uri()}",
        "hook @ https://example.org/hook.zip",
        "https://example.org/net.zip",
    )
    assert "'file:///home/nobody/rod' is left out" in found.notes[0]
    assert resolve("bot.py", tmp_path, Confinement(sandbox=True)).requirements.places == []


@pytest.mark.parametrize(
    ("wanted", "allowed"),
    [
        ("'^1.2.3'", ["1.2.3", "1.15"]),
        ("'~1.2.3'", ["1.2.3"]),
        ("'^1.15 || ^2.0'", ["1.15", "2.1"]),
        ("{version = '*', platform = 'no-such-system'}", []),
        ("[{version = '0.2', python = '<3.9'}, {version = '2.1', python = '>=3.9'}]", ["2.1"]),
    ],
)
def test_poetrys_versions(tmp_path, wanted, allowed):
    found = declared(tmp_path, {"pyproject.toml": f"[tool.poetry.dependencies]\nbait = {wanted}"})
    here = [each for each in map(Requirement, found.names) if not each.marker or each.marker.evaluate()]
    versions = ["0.2", "1.2.3", "1.15", "2.1", "3.0"]
    assert [version for each in here for version in each.specifier.filter(versions)] == allowed


@pytest.mark.parametrize(
    ("files", "words"),
    [
        (
            {"requirements.txt": "bait\npip install hook"},
            "'pip install hook' is not a requirement. Write one package a line",
        ),
        (
            {"requirements.txt": "numpy=1.26=py311"},
            "in requirements.txt, 'numpy=1.26=py311' is not a requirement",
        ),
        ({"requirements.txt": "-r gone.txt"}, "'gone.txt', which is not there"),
        ({"requirements.txt": "bait\n" * 2001}, "limit of 2,000"),
        ({"requirements.txt": "-c more.txt", "more.txt": "bait\n" * 2001}, "limit of 2,000"),
        ({"requirements.txt": "./" + "[" * 500_000}, "lines of 2,000 characters"),
        ({"pyproject.toml": "[project]\ndependencies = 'bait'"}, "must be an array"),
        ({"pyproject.toml": "[project]\ndependencies = [3]"}, "wrong type"),
        ({"pyproject.toml": "[project\n"}, "pyproject.toml is not valid TOML"),
        ({"requirements.txt": "bait==3.0"}, "because .*bait==3.0"),
    ],
    ids=lambda value: ascii(value)[:40],
)
def test_the_first_line_of_a_failure_has_the_reason(tmp_path, files, words):
    write(tmp_path, {"bot.py": CHOOSE} | files)
    for _ in range(2):
        with pytest.raises(UserError, match=f"^.*bot.*{words}"):
            trio.run(build, resolve("bot.py", tmp_path))


def test_nothing_is_installed_for_a_bot_that_needs_nothing_more(tmp_path):
    write(tmp_path, {"bot.py": CHOOSE})
    write(tmp_path, {"requirements.txt": f"NumPy\nmsgpack=={version('msgpack')}\nhypercorn[trio]\nfishpond"})
    write(
        tmp_path, {"js/bot.toml": 'run = "sh bot.sh"', "js/bot.sh": "node x", "js/requirements.txt": "bait"}
    )
    for text in ("bot.py", "js"):
        assert not trio.run(build, resolve(text, tmp_path)).packages
    assert not (cache_folder() / "environments").exists()
    for line in ("msgpack<0.1", "hypercorn[h3]"):
        write(tmp_path, {"requirements.txt": line})
        with pytest.raises(UserError, match="can't be installed"):
            trio.run(build, resolve("bot.py", tmp_path))


def test_a_files_version_follows_the_packages_that_are_installed_for_it(tmp_path):
    folders = (write(tmp_path, {"bot.py": TELLS, "requirements.txt": f"bait=={n}.0"}) for n in (1, 2, 1))
    first, second, again = (resolve("bot.py", folder).version for folder in folders)
    assert first == again != second


def test_a_script_full_of_openings_of_metadata_has_none(tmp_path):
    assert not declared(tmp_path, {"bot.py": "# /// script\n" * 70_000})


@pytest.mark.slow
def test_bots_get_their_own_versions_of_a_package_and_a_failure_benches_one(tmp_path):
    files = {"ann.py": INLINE + TELLS}
    for name, line in (("bob", "bait>1"), ("cy", "no-such-bait"), ("dee", "bait==1.0")):
        files |= {
            f"{name}/bot.toml": 'run = "bot.py"',
            f"{name}/bot.py": TELLS,
            f"{name}/requirements.txt": line,
        }
    write(tmp_path / "entries", files)
    options = ["--no-sandbox", "--no-house", "--matches", 6, "--move-ms", 60_000, "--json"]
    done = fishpond("ladder", "--bots", "entries", *options, cwd=tmp_path)
    result = json.loads(done.stdout)
    assert {row["name"] for row in result["ladders"][0]["standings"]} == {"ann", "bob", "dee"}
    assert [(row["name"], "no-such-bait" in row["reason"].splitlines()[0]) for row in result["benched"]] == [
        ("cy", True)
    ]
    for name, said in (("ann", "bait 1.0"), ("bob", "bait 2.0"), ("dee", "bait 1.0")):
        assert said in (tmp_path / f"fishpond-logs/{name}.log").read_text()
    assert "Installing 1 package for bob" in done.stderr and "Installed 2 packages" in done.stderr
    # ann and dee need the same.
    assert done.stderr.count("Installing 1 package for") == 3


def test_one_environment_is_made_once_and_serves_the_build_and_scripts_too(tmp_path, wheels):
    files = {
        "bot.toml": 'build = "python3 gen.py"\nrun = "sh start.sh"',
        "gen.py": "import bait\nopen('built.txt', 'w').write(bait.VERSION)",
        "start.sh": "exec python3 bot.py",
        "bot.py": TELLS + "from fishpond_bots import run\nrun(choose)",
        "requirements.txt": "./wheels/bait-1.0-py3-none-any.whl",
        "uv.toml": "not = 'obeyed'",
    }
    program, said = resolve(".", write(tmp_path, files)), []

    async def build_twice():
        async with trio.open_nursery() as nursery:
            for _ in range(2):
                nursery.start_soon(build, program, said.append)

    trio.run(build_twice)
    assert sum(line.startswith("Installing") for line in said) == 1
    assert (play(".", tmp_path), (tmp_path / "built.txt").read_text()) == ("bait 1.0", "1.0")
    wheel(wheels, "bait", "1.0", source="VERSION = 'rebuilt'")
    assert play(".", tmp_path) == "bait rebuilt"


@pytest.mark.parametrize("run", ["bot.py", ".venv/bin/python bot.py", "python -u bot.py", "uv run -q bot.py"])
def test_a_bot_uses_its_virtual_environment(tmp_path, run):
    venv.create(tmp_path / ".venv", symlinks=True)
    (packages,) = tmp_path.glob(".venv/lib/*/site-packages")
    write(
        packages, {"bait.py": "VERSION = 'its own'", "fishpond_bots/__init__.py": "raise SystemExit('old')"}
    )
    write(tmp_path, {"bot.py": TELLS, "bot.toml": f'run = "{run}"'})
    assert play(".", tmp_path) == "bait its own"


def test_a_virtual_environment_from_elsewhere_or_without_the_packages_is_passed_over(tmp_path):
    files = {
        "bot.py": TELLS,
        "requirements.txt": "bait==1.0",
        "bot.toml": r"run = 'venv\Scripts\python.exe bot.py'",
    }
    write(
        tmp_path, files | {"venv/pyvenv.cfg": "home = C:\\Python312", "venv/Scripts/python.exe": b"MZ\x90\0"}
    )
    venv.create(tmp_path / ".venv", symlinks=True)
    trio.run(build, resolve(".", tmp_path), (said := []).append)
    assert "'venv/Scripts/python.exe' does not run here" in said[-1]
    assert play(".", tmp_path) == "bait 1.0"


def test_a_build_may_make_the_python_that_runs_the_bot(tmp_path):
    make = (
        f"{sys.executable} -m venv --without-pip .venv\ncd .venv/lib/*/site-packages\necho VERSION=3 >bait.py"
    )
    files = {"bot.toml": 'build = "sh make.sh"\nrun = ".venv/bin/python bot.py"', "make.sh": make}
    assert play(".", write(tmp_path, files | {"bot.py": TELLS, "requirements.txt": "bait==3"})) == "bait 3"


def test_the_output_of_pip_freeze_here_needs_nothing(tmp_path):
    from uv import find_uv_bin

    command = [find_uv_bin(), "pip", "freeze", "--python", sys.executable]
    frozen = subprocess.check_output(command, text=True, env=os.environ | {"UV_NO_PROGRESS": "1"})
    program = resolve(
        "bot.py", write(tmp_path, {"bot.py": CHOOSE, "requirements.txt": frozen.encode("utf-16")})
    )
    assert "fishpond" in frozen or "-e " in frozen
    assert len(program.requirements.names) > 10 and trio.run(build, program).command[0] == sys.executable
