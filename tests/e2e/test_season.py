"""Whole seasons, from upload to a published final."""

import json
import re
import shlex
import shutil
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest
from playwright.sync_api import expect

from fishpond_bots.starters import starter_files
from fishpond_server.store import open_store
from tests.rig.browser import browser, visitor  # noqa: F401
from tests.rig.command import ROOT, fishpond, need, serve
from tests.rig.course import notebook, tarred, zipped
from tests.rig.faulty_bots import CRASHING, ILLEGAL
from tests.rig.folders import CHOOSE, write
from tests.rig.pages import MARKUP, get
from tests.rig.postgres import postgres, postgres_url  # noqa: F401
from tests.rig.sandbox import bubblewrap  # noqa: F401
from tests.rig.seasons import TOKEN, bots_under, eventually, own_uploads, results, started, stored, upload

pytestmark = [pytest.mark.slow, pytest.mark.timeout(1500), pytest.mark.usefixtures("bubblewrap")]
SLOWLY = 300_000

# It says whether it can see the server's folder.
NOSY = "import os\nprint('sees the store:', os.path.exists({folder!r}), {markup!r})\n" + CHOOSE
BROKEN = {
    "crasher": ("bot.py", CRASHING, "the pond is dry"),
    "cheat": ("bot.py", ILLEGAL, "does not conform"),
    "typo": ("bot.py", "def choose(turn:\n", "SyntaxError"),
    "essay": ("essay.pdf", b"%PDF-1.4", "can't play"),
    "torn": ("bot.zip", zipped({"bot.py": CHOOSE})[:-30], "damaged"),
    "unbuilt": (
        "bot.zip",
        zipped(starter_files("c") | {"strategy.c": "not C"}),
        "the build of unbuilt failed",
    ),
}


def good_uploads():
    """By name: a file's name and its bytes."""
    picking = "def choose(turn):\n    return turn.legal[{} % len(turn.legal)]\n".format
    return {
        "carp": ("carp.tar.gz", tarred({f"carp/{name}": data for name, data in starter_files("c").items()})),
        "eel": ("eel.ipynb", notebook(CHOOSE)),
        "roach": (
            "roach.zip",
            zipped({"bot.toml": 'run = "b.py"\nname = "x"\nversion = "9"', "b.py": CHOOSE}),
        ),
        **{f"minnow-{n}": ("bot.py", picking(n)) for n in range(18)},
    }


@pytest.fixture(params=["sqlite", "postgres"])
def db(request, tmp_path):
    return str(tmp_path / "pond.db") if request.param == "sqlite" else request.getfixturevalue("postgres_url")


def test_thirty_entries_from_upload_to_a_published_final(db, tmp_path, visitor):  # noqa: F811
    need("cc", "make", "node", "npm")

    def run(*words, **options):
        return fishpond(*words, "--db", db, cwd=tmp_path, timeout=900, **options).stdout

    def submit(bot, status=0):
        return fishpond("submit", bot, url, status=status, cwd=tmp_path, timeout=900).stdout

    with ExitStack() as stack:
        server = stack.enter_context(serve(tmp_path, "--http", 0, "--no-house", "--db", db))
        run("season", "new", "spring", "--move-ms", 60_000)
        url = f"{server.web}/seasons/spring"

        page = visitor()
        write(tmp_path, {"nosy.py": NOSY.format(folder=str(tmp_path / "serve.log"), markup=MARKUP)})
        page.goto(url)
        page.fill("#name", "pike")
        page.set_input_files("#file", tmp_path / "nosy.py")
        page.click("#upload")
        expect(page.locator("#said")).to_contain_text("Accepted", timeout=SLOWLY)
        token = page.inner_text("#new-token code")
        expect(page.locator("#row-pike")).to_be_visible(timeout=SLOWLY)
        page.reload()
        expect(page.locator("#new-token")).to_be_hidden()
        page.fill("#name", "pike"), page.fill("#token", token), page.click("#show")
        expect(page.locator("#own")).to_contain_text(f"sees the store: False {MARKUP}")
        page.goto("about:blank")

        for language, name in (("javascript", "perch"), ("c", "tench")):
            fishpond("new", language, name, cwd=tmp_path)
        with ThreadPoolExecutor(2) as pool:
            assert all("conforms." in said for said in pool.map(submit, ("perch", "tench")))
        write(tmp_path, {"tench/strategy.c": "no longer C"})
        assert "is rejected" in submit("tench", status=1)

        for name, (file, data, *_) in (good_uploads() | BROKEN).items():
            assert upload(server.web, name, data, file).status == 202
        run("season", "close", "spring")
        assert upload(server.web, "latecomer", CHOOSE).status == 409
        eventually(lambda: bots_under(server.process))
        server.process.kill()

    with started(tmp_path, "worker", "--db", db) as worker:
        eventually(lambda: bots_under(worker))
    final = ["season", "final", "spring", "--matches-each", 46, "--knockout", 3]
    with started(tmp_path, *final, "--db", db) as first_try:
        eventually(lambda: stored(db, lambda s: s.season_matches(s.season("spring"), "final")), 900)
        eventually(lambda: bots_under(first_try))
    with open_store(db, write=True) as store, store._db.transaction(write=True):
        assert "false" in store._db.run("SELECT final_json FROM seasons")[0][0], "it is not over"
        # The worker's claims ran out by themselves. There is no need to wait for these too.
        store._db.run("UPDATE tasks SET due = 0")
    assert "wins the knockout" in run(*final)

    standings = json.loads(run("standings", "--season", "spring", "--json"))
    rows = standings["ladders"][0]["leaderboard"]
    assert {row["name"] for row in rows} == {"pike", "perch", "tench", *good_uploads()}
    assert {(row["matches"], row["forfeits"]) for row in rows} == {(46, 0)} and standings["ladders"][0][
        "adjusted"
    ]
    assert json.loads(run("standings", "--json")) == {"ladders": []}
    export = run("export")
    lines = list(map(json.loads, export.splitlines()))
    assert {line["season"] for line in lines} == {"spring"} and len(
        {str(line["deck"]) for line in lines}
    ) == len(lines)
    assert set(Counter(tuple(line["names"]) for line in lines if line["stage"] == "final").values()) == {1}
    fishpond("import", "--db", "copy.db", input=export, cwd=tmp_path)
    assert fishpond("export", "--db", "copy.db", cwd=tmp_path).stdout == export
    assert "pike" in fishpond("standings", "--season", "spring", "--db", "copy.db", cwd=tmp_path).stdout

    run("backup", "backup.db")
    with serve(tmp_path, "--http", 0, "--no-house", "--no-worker", "--db", "backup.db") as server:
        assert results(server.web) == standings
        for name, (*_, cause) in BROKEN.items():
            [own] = own_uploads(server.web, name).json()["uploads"]
            assert own["state"] == "rejected" and cause in own["report"], own["report"]

    run("season", "publish", "spring", "site")
    moved = shutil.move(tmp_path / "site", tmp_path / "somewhere else")
    page.goto((moved / "index.html").as_uri())
    expect(page.locator("#verdict h2")).to_have_text(standings["season"]["champion"])
    expect(page.locator("#knockout li")).to_have_count(3)
    expect(page.locator("#leaderboard tbody tr")).to_have_count(24)
    page.click("#replays a")
    expect(page.locator("#slider")).to_be_visible()


def test_the_upload_last_sent_or_chosen_plays_to_the_end(db, tmp_path):
    def run(*words):
        return fishpond(*words, "--db", db, cwd=tmp_path, timeout=900).stdout

    def submit(*words, status=0):
        done = fishpond("submit", *words, f"{server.web}/seasons/spring", status=status, cwd=tmp_path)
        return done.stdout + done.stderr

    def shown(standings):
        rows = [row for ladder in standings["ladders"] for row in ladder["leaderboard"]]
        return {row["name"]: row["version"] for row in rows}.get("pike")

    run("season", "new", "spring", "--move-ms", 60_000)
    with serve(tmp_path, "--http", 0, "--no-house", "--db", db) as server:
        versions = []
        for source, status in ((CHOOSE, 0), (f"{CHOOSE}# again\n", 0), ("def choose(:", 1)):
            write(tmp_path, {"pike.py": source})
            versions.append(re.search(r"Version (\w+) of", submit("pike.py", status=status))[1])
        first, second, rejected = versions
        assert upload(server.web, "carp", CHOOSE).status == 202
        eventually(lambda: shown(results(server.web)) == second)
        said = submit("pike", "--choose", rejected, status=2)
        assert "is rejected" in said and f"{second}, {first}" in said
        for name, status in (("pike", 403), ("carp", 400), ("nobody", 404)):
            path = f"/api/seasons/spring/uploads?name={name}&choose={first}"
            assert get(server.web, path, "POST", Authorization=f"Bearer {TOKEN}").status == status
        assert f"Version {first} of pike now plays" in submit("pike", "--choose", first)
    with serve(tmp_path, "--http", 0, "--no-house", "--db", db) as server:
        eventually(lambda: shown(results(server.web)) == first)
        run("season", "close", "spring")
        assert "closed at" in submit("pike.py", "--choose", second, status=2)
    run("season", "final", "spring", "--matches-each", 4)
    assert shown(json.loads(run("standings", "--season", "spring", "--json"))) == first


def test_the_organisers_page(tmp_path):
    text = (ROOT / "docs/seasons.md").read_text("utf-8").partition("\n## ")[0]
    lines = (line for block in re.findall(r"```sh\n(.*?)```", text, re.S) for line in block.splitlines())
    site = ""
    with ExitStack() as stack:
        for words in (shlex.split(line, comments=True)[1:] for line in lines):
            if words[0] == "serve":
                # The same, but on loopback and on ports that are free.
                free = [{"0.0.0.0": "127.0.0.1", "8080": "0"}.get(word, word) for word in words[1:]]
                site = stack.enter_context(serve(tmp_path, *free)).web
            else:
                fishpond(
                    *(word.replace("http://HOST:8080", site) for word in words), cwd=tmp_path, timeout=900
                )
    assert "wins the knockout" in (tmp_path / "site/index.html").read_text("utf-8")
