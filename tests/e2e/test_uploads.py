"""What a server takes as an upload, from whom, and who may see it afterwards. No worker runs here."""

import json
import os
import socket
import sqlite3
from contextlib import ExitStack, closing
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from fishpond_server.store import open_store
from tests.rig.client import Client
from tests.rig.command import fishpond, serve
from tests.rig.folders import CHOOSE, write
from tests.rig.pages import MARKUP, get, web
from tests.rig.records import played
from tests.rig.seasons import NOW, SPRING, TOKEN, eventually, own_uploads, results, stored, upload

OTHER = "somebody-else's-token"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("uploads")


@pytest.fixture(scope="module")
def server(folder):
    limits = ["--limit", "trust_loopback=0", "--limit", "failed_tokens=3"]
    with serve(
        folder, "--http", 0, "--no-house", "--no-worker", "--allow-origin", "https://ours.example", *limits
    ) as server:
        assert upload(server.web, "ann", CHOOSE).status == 404, "a store with no season takes no uploads"
        with open_store(folder / "fishpond.db", write=True) as store:
            store.add_season(SPRING._replace(upload_mb=1))
            store.add_season(SPRING._replace(name="winter", closes=NOW, closes_text="New Year"))
            store.ban(["rude"])
        yield server


@pytest.mark.parametrize(
    ("changed", "status", "words"),
    [
        ({"name": "no spaces"}, 400, "A name is"),
        ({"name": "Shark"}, 403, "house bot"),
        ({"name": "rude"}, 403, "banned"),
        ({"token": "short"}, 401, "A token is"),
        ({"data": b""}, 400, "is empty"),
        ({"data": b"", "Content_Length": str(2**20 + 1)}, 413, "at most 1,048,576 bytes"),
        ({"file": ".."}, 400, "a file's name"),
        ({"file": "a\0.py"}, 400, "a file's name"),
        ({"season": "winter"}, 409, "closed at New Year"),
        ({"season": "sprong"}, 404, "Did you mean 'spring'"),
        ({"Origin": "https://other.example"}, 403, "its own pages"),
        ({"Origin": "null"}, 403, "its own pages"),
        ({"Origin": "http://other.example:80", "Host": "other.example:80"}, 403, "its own pages"),
    ],
)
def test_a_refusal_says_why_and_claims_no_name(server, folder, changed, status, words):
    answer = upload(server.web, **{"name": "newcomer", "data": CHOOSE} | changed)
    assert (answer.status, words in answer.json()["error"]) == (status, True), answer.text
    assert "newcomer" not in [
        each.name for each in stored(folder / "fishpond.db", lambda s: s.registrations())
    ]


def test_no_other_site_is_given_leave_to_send_a_token(server):
    asking = {"Origin": "https://other.example", "Access_Control_Request_Method": "POST"}
    answer = get(server.web, "/api/seasons/spring/uploads", "OPTIONS", **asking)
    assert answer.status == 405 and "Access-Control-Allow-Origin" not in answer.headers
    for origin in (server.web, "https://ours.example"):
        assert upload(server.web, "welcome", CHOOSE, Origin=origin).status == 202


def test_a_name_has_one_token_for_uploads_and_for_playing(server):
    assert [upload(server.web, "Ann", CHOOSE).json()["claimed"] for _ in range(2)] == [True, False]
    with Client(server.port) as client:
        client.send("hello", protocol=1, name="ann", token=OTHER)
        assert client.until("error")["code"] == "bad_token"
    assert [upload(server.web, "ann", CHOOSE, token=OTHER).status for _ in range(8)][0::7] == [403, 429]


def test_a_burst_of_ten_is_allowed(server):
    assert [upload(server.web, "eager", f"{n}").status for n in range(11)] == [202] * 10 + [429]


def test_only_its_author_sees_an_upload_its_log_and_its_losses(server, folder):
    sent = upload(server.web, "cy", "# a secret idea", file=f"C:\\{MARKUP[:20]}.py").json()["id"]
    upload(server.web, "di", CHOOSE, token=OTHER)
    with closing(sqlite3.connect(folder / "fishpond.db")) as db, db:
        db.execute("UPDATE uploads SET state = 'accepted', benched = 'a secret reason' WHERE id = ?", [sent])
        db.execute("UPDATE upload_texts SET report = 'a secret report', log = 'a secret log'")
    [own] = own_uploads(server.web, "CY").json()["uploads"]
    assert (own["file_name"], own["playing"], own["log"]) == (f"{MARKUP[:20]}.py", False, "a secret log")
    lost = played(1, ("cy", "memory"), forfeit=(0, "timeout", 0), versions=(own["version"], "1"))
    with open_store(folder / "fishpond.db", write=True) as store:
        store.add([lost._replace(season="spring", stage="hosted")])
    assert [loss["match"] for loss in own_uploads(server.web, "cy").json()["losses"]] == [lost.match]

    assert own_uploads(server.web, "cy", OTHER).status == 403
    assert own_uploads(server.web, f"di&id={sent}", OTHER).json()["uploads"] == []
    assert eventually(lambda: results(server.web)["ladders"])[0]["matches"] == 1
    for path in ("/seasons", "/seasons/spring", "/api/seasons/spring", "/api/seasons/spring/standings"):
        answer = get(server.web, path)
        assert answer.status == 200 and "secret" not in answer.text and "spring" in answer.text
    assert get(server.web, "/api/standings").json() == {"ladders": []}
    assert 'href="/seasons/spring"' in get(server.web, f"/matches/{lost.match}").text
    assert 'href="/seasons"' in get(server.web, "/").text


def test_submit_keeps_the_token_that_bot_uses_and_says_when_nobody_checks(server, folder, tmp_path):
    write(tmp_path, {"pike.py": CHOOSE, "big.zip": os.urandom(2**20 + 1)})
    url = f"{server.web}/seasons/spring"
    assert (
        "not been checked yet"
        in fishpond("submit", "pike.py", url, "--wait", 0, status=2, cwd=tmp_path).stderr
    )
    token = Path(os.environ["FISHPOND_HOME"], "tokens/pike@localhost").read_text().strip()
    assert own_uploads(server.web, "pike", token).json()["uploads"][0]["state"] == "waiting"
    for words, cause in (
        (["big.zip", url], "may have 1"),
        (["pike.py", server.web], "not a season's page"),
        (["pike.py", url.replace("spring", "winter")], "closed at"),
    ):
        assert cause in fishpond("submit", *words, status=2, cwd=tmp_path).stderr


def test_pages_with_no_server_take_no_uploads(server, folder):
    with web(folder) as site:
        assert 'id="entry"' not in get(site, "/seasons/spring").text
        assert upload(site, "ann", CHOOSE, token=TOKEN).status == 404


def test_with_no_sandbox_a_worker_refuses_and_says_why(server, folder, tmp_path):
    nowhere = os.environ | {"PATH": str(tmp_path)}
    said = fishpond("worker", status=2, cwd=folder, env=nowhere).stderr
    assert "only in the sandbox" in said and ("bubblewrap" in said or "Linux" in said)


def test_the_organisers_commands(tmp_path):
    def season(*words, status=0):
        done = fishpond("season", *words, status=status, cwd=tmp_path)
        return done.stdout + done.stderr

    assert "is not a date" in season("new", "a", "--closes", "soon", status=2) and not os.listdir(tmp_path)
    assert "goes with season final" in season("new", "a", "--knockout", 4, status=2)
    assert "open until 1 Jun 2999" in season("new", "Spring", "--game", "jambo", "--closes", "2999-06-01")
    assert "already has" in season("new", "spring", status=2)
    assert "closed at" in season("close", "spring")
    assert "open until 2 Jun 2999" in season("change", "spring", "--closes", "2999-06-02")
    assert season("list").splitlines()[1].split()[:3] == ["spring", "jambo", "2"]
    write(tmp_path, {"site/index.html": "mine"})
    assert "Choose another folder" in season("publish", "spring", "site", status=2)
    about = json.loads(fishpond("standings", "--season", "spring", "--json", cwd=tmp_path).stdout)
    assert (about["ladders"], about["season"]["state"]) == ([], "open")


def stalled(server, headers):
    """An upload that stops one byte short."""
    sock = socket.create_connection(("127.0.0.1", urlsplit(server.web).port))
    path = "/api/seasons/spring/uploads?name=staller&file=a.py"
    sock.sendall(
        f"POST {path} HTTP/1.1\r\nHost: a\r\nContent-Length: 1000\r\n{headers}\r\n{'x' * 999}".encode()
    )
    return sock


def test_credentials_come_before_the_body_and_stalled_uploads_keep_nobody_out(server):
    with stalled(server, "") as sock:
        assert sock.recv(12) == b"HTTP/1.1 401"
    with ExitStack() as stack:
        for _ in range(70):
            stack.enter_context(stalled(server, f"Authorization: Bearer {TOKEN}\r\n"))
        assert upload(server.web, "patient", "def choose(turn): ...").status == 202
