"""The web routes, over real sockets."""

import gzip
import json
import os
import re
import resource
import signal
import socket
import sqlite3
import ssl
import subprocess
from contextlib import ExitStack, closing, suppress
from html import unescape
from urllib.request import urlopen

import pytest
import trio
import trustme

from fishpond_protocol.games.go_fish.cards import CARDS
from fishpond_protocol.games.go_fish.variants import GAMES
from fishpond_server.net.listener import listen, url_of
from fishpond_server.store import open_store
from fishpond_server.web import match_routes
from fishpond_server.web.http import open_web
from tests.rig.client import Client
from tests.rig.command import fishpond, serve
from tests.rig.mixed_records import mixed_records
from tests.rig.pages import Duo, cards_in, fill, get, kill, web
from tests.rig.processes import until
from tests.rig.records import played

MATCH = mixed_records(1)[0].match


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("web")
    fill(folder, [*mixed_records(40), played(100, (".", ".."), match="..")])
    return folder


@pytest.fixture(scope="module")
def site(folder):
    with web(folder) as site:
        yield site


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    folder = tmp_path_factory.mktemp("served")
    with serve(folder, "--http", 0, "--no-house") as served:
        served.folder = folder
        yield served


def test_the_json_is_that_of_the_commands(site, folder):
    assert get(site, "/api/standings").json() == json.loads(
        fishpond("standings", "--json", cwd=folder).stdout
    )
    [one] = get(site, "/api/standings?game=jambo&players=6").json()["ladders"]
    assert (one["game"], one["players"]) == ("jambo", 6)
    for line in fishpond("export", cwd=folder).stdout.splitlines()[:-1]:
        assert get(site, f"/api/matches/{json.loads(line)['match'][:12]}").text == line


def test_every_link_leads_somewhere(site):
    seen, waiting = {"/"}, ["/"]
    while waiting:
        path = waiting.pop()
        page = get(site, path)
        assert page.status == 200, path
        assert "default-src 'none'" in page.headers["Content-Security-Policy"]
        if "only=" in path or not page.headers["Content-Type"].startswith("text/html"):
            continue
        links = {unescape(link) for link in re.findall(r'(?:href|src)="([^"#?][^"#]*)', page.text)}
        assert all(re.match("/(?!/)", link) for link in links), links
        waiting += links - seen
        seen |= links
    assert {f"/matches/{record.match}" for record in mixed_records(40)} | {"/matches/~.."} <= seen


@pytest.mark.parametrize(
    ("path", "status", "words"),
    [
        ("/nowhere", 404, "no page at this address"),
        ("/assets/..%2Froutes.py", 404, "no page at this address"),
        ("/matches/nothing", 404, "no match 'nothing'"),
        ("/matches/%00%ff", 404, "no match"),
        ("/api/matches/nothing", 404, "no match 'nothing'"),
        ("/bots/rendom", 404, "Did you mean 'random'?"),
        ("/bots/a%20b", 404, "a name is 1 to 32"),
        ("/bots/ann?version=9%00", 404, "not played there as version"),
        ("/bots/ann?players=5", 404, "not played on that ladder"),
        ("/bots/ann?only=wins", 400, "only must be one of losses, forfeits, not 'wins'"),
        ("/bots/ann?before=soon", 400, "before must be"),
        (f"/matches/{MATCH}/review?seat=2", 400, "from 0 to 1 in this match"),
        ("/play", 404, "no server here to play on"),
        ("/install/other.whl", 404, "no page at this address"),
        ("/?game=poker", 400, "the games are go-fish,"),
        ("/?game=jambo&game=go-fish", 400, "given 2 times"),
        ("/api/standings?players=7", 400, "players must be one of 2, 3, 4, 5, 6, not '7'"),
        (f"/matches/{MATCH}?move=-1", 400, "move must be a whole number"),
        (f"/matches/{MATCH}?move=9999", 400, f"from 0 to {len(mixed_records(1)[0].moves)} in this match"),
        (f"/matches/{MATCH}?seat=2", 400, "from 0 to 1 in this match"),
    ],
)
def test_a_mistake_is_named(site, path, status, words):
    answer = get(site, path)
    assert answer.status == status
    assert words in (answer.json()["error"] if path.startswith("/api/") else unescape(answer.text))
    assert "fishpond.db" not in answer.text


def test_pages_are_read_only_compressed_and_not_sent_twice(site):
    assert get(site, "/", "POST").status == 405
    page = get(site, "/?utm_source=elsewhere")
    assert gzip.decompress(get(site, "/", Accept_Encoding="br, gzip").data) == page.data
    assert get(site, "/", Accept_Encoding="gzip;q=0").data == page.data
    assert get(site, "/", If_None_Match=page.headers["ETag"])[::2] == (304, b"")
    assert get(site, "/", "HEAD")[::2] == (200, b"")


def everything_about(served, match):
    paths = [
        f"/matches/{match}{query}" for query in ("", "?seat=0", "?seat=1&move=3", "/story", "/story?seat=0")
    ]
    answers = [get(served.web, path) for path in [*paths, f"/api/matches/{match}", "/", "/metrics"]]
    assert [answer.status for answer in answers] == [200] * 8
    return "\n".join(answer.text for answer in answers)


@pytest.mark.parametrize("game", GAMES)
def test_no_route_shows_a_hidden_card_until_the_match_is_stored(served, game):
    with ExitStack() as stack:
        ann, bob, spectator = (stack.enter_context(Client(served.port, name, live=True)) for name in "abc")
        duo = Duo([ann, bob], game, game)
        duo.play(6)
        spectator.send("watch", match=duo.match)
        public = cards_in(json.dumps(spectator.until("events")))
        running = everything_about(served, duo.match)
        assert get(served.web, f"/api/matches/{duo.match}").json()["hands"] == [None, None]
        assert get(served.web, f"/api/matches/{duo.match[:-1]}").status == 404
        assert get(served.web, f"/matches/{duo.match}/review?seat=0").status == 404

        with closing(sqlite3.connect(served.folder / "fishpond.db", timeout=60, isolation_level=None)) as db:
            db.execute("BEGIN IMMEDIATE")
            ann.send("resign", match=duo.match)
            until(lambda: get(served.web, f"/matches/{duo.match}/story").json()["state"] == "storing")
            unstored = everything_about(served, duo.match)
            assert get(served.web, f"/matches/{duo.match}/review").status == 404
        end = ann.until("end")

    for text in (running, unstored):
        assert cards_in(text) == public
        for secret in (end["salt"], '"deck"', *(str(start["seed"]) for start in duo.starts)):
            assert secret not in text
    stored = everything_about(served, duo.match)
    assert cards_in(stored) == set(CARDS) and end["salt"] in stored


def metrics(site):
    lines = get(site, "/metrics").text.splitlines()
    values = dict(line.split() for line in lines if not line.startswith("#"))
    assert {name.partition("{")[0] for name in values} <= {
        line.split()[2] for line in lines if "# TYPE" in line
    }
    return {name: float(value) for name, value in values.items()}


def test_health_and_metrics_follow_the_server(tmp_path):
    (tmp_path / "data").mkdir()
    with (
        serve(tmp_path, "--http", 0, "--no-house", "--db", "data/pond.db") as served,
        Client(served.port, "ann", live=True) as ann,
        Client(served.port, "bob", live=True) as bob,
    ):
        duo = Duo([ann, bob], "table")
        duo.play(3)
        assert get(served.web, "/healthz")[::2] == (200, b"ok\n")
        found = metrics(served.web)
        assert (found["fishpond_connections"], found["fishpond_matches_running"]) == (2, 1)

        os.rename(tmp_path / "data", tmp_path / "elsewhere")
        assert get(served.web, f"/matches/{duo.match}").status == 200
        bob.send("resign", match=duo.match)
        until(lambda: "can't be written" in get(served.web, "/healthz").text)
        assert get(served.web, "/healthz").status == 503
        found = metrics(served.web)
        assert (found["fishpond_store_up"], found["fishpond_matches_unstored"]) == (0, 1)
        failed = get(served.web, "/")
        assert failed.status == 503 and "pond.db" not in failed.text

        os.rename(tmp_path / "elsewhere", tmp_path / "data")
        ann.until("end")
        assert get(served.web, "/healthz").status == 200
        assert metrics(served.web).items() >= {
            ("fishpond_store_up", 1),
            ("fishpond_matches_stored", 1),
            ("fishpond_moves_total", 3),
            ('fishpond_matches_total{reason="forfeit"}', 1),
            ('fishpond_forfeits_total{cause="resign"}', 1),
        }


@pytest.mark.slow
def test_web_clients_cannot_crowd_out_bots_or_hold_up_a_stop(tmp_path):
    fill(tmp_path, mixed_records(5))

    def few_descriptors():
        resource.setrlimit(resource.RLIMIT_NOFILE, (96, 96))

    with (
        serve(tmp_path, "--http", 0, "--no-house", preexec_fn=few_descriptors) as served,
        ExitStack() as stack,
    ):
        address = ("127.0.0.1", int(served.web.rpartition(":")[2]))

        def visit(data):
            visitor = stack.enter_context(socket.create_connection(address))
            visitor.sendall(data)
            return visitor

        for junk in (
            b"\x16\x03\x01\xff" * 50,
            b"GET / HTTP/1.1\r\nHost: \xff\r\n\r\n",
            b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\nx",
        ):
            visit(junk).close()
        # One asks for far more than its socket holds and reads none; more than fit say nothing.
        visit(f"GET /matches/{mixed_records(5)[4].match} HTTP/1.1\r\nHost: x\r\n\r\n".encode() * 300)
        for _ in range(8):
            visit(b"GET /")
        assert get(served.web, "/healthz").status == 200
        silent = [visit(b"") for _ in range(120)]
        assert silent[0].recv(1) == b""
        with Client(served.port, "ann", live=True) as ann, Client(served.port, "bob", live=True) as bob:
            ann.send("resign", match=Duo([ann, bob], "table").match)
            assert bob.until("end")["reason"] == "forfeit"
        served.process.terminate()
        assert served.process.wait(60) == 0
        assert "can't accept" not in served.log()


async def test_a_page_with_a_bug_is_only_a_500(folder, monkeypatch, caplog):
    monkeypatch.setattr(match_routes, "stored_page", lambda record: 1 / 0)
    with listen("127.0.0.1", 0) as listening:
        site = url_of("127.0.0.1", listening, tls=False)
        async with open_web(folder / "fishpond.db", listening):
            failed = await trio.to_thread.run_sync(get, site, f"/matches/{MATCH}")
            assert (await trio.to_thread.run_sync(get, site, "/")).status == 200
    assert failed.status == 500 and "ZeroDivisionError" not in failed.text
    assert "ZeroDivisionError" in caplog.text


@pytest.mark.slow
def test_the_pages_use_the_servers_certificate(tmp_path):
    authority, trusting = trustme.CA(), ssl.create_default_context()
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(tmp_path / "cert.pem")
    authority.configure_trust(trusting)
    with serve(tmp_path, "--http", 0, "--no-house", "--cert", "cert.pem") as served:
        assert served.web.startswith("https://")
        with urlopen(served.web, context=trusting, timeout=60) as page:
            text = re.sub("<.*?>", "", page.read().decode())
        assert f"fishpond bot mybot --server tls://{served.address}" in text
        renewed, trusting = trustme.CA(), ssl.create_default_context()
        renewed.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(tmp_path / "cert.pem")
        renewed.configure_trust(trusting)
        served.process.send_signal(signal.SIGHUP)

        def trusted():
            with suppress(OSError), urlopen(served.web + "/healthz", context=trusting, timeout=60) as page:
                return page.read() == b"ok\n"

        until(trusted)


def test_a_removed_name_keeps_its_page_and_loses_its_rating(tmp_path):
    fill(tmp_path, mixed_records(10))
    with web(tmp_path) as site:
        assert "Rank" in get(site, "/bots/ann").text
        with open_store(tmp_path / "fishpond.db", write=True) as store:
            store.remove(["ann"])
        until(lambda: "taken off the standings" in get(site, "/bots/ann").text)
        until(lambda: "Rank" not in get(site, "/bots/ANN").text)


def test_mistakes_in_the_commands(folder, tmp_path):
    assert "no store at" in fishpond("web", cwd=tmp_path, status=2).stderr
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        for args in (("web", "--port", port), ("serve", "--port", 0, "--http", port)):
            assert f"{port}: the port is in use" in fishpond(*args, cwd=folder, status=2).stderr
    for file, words in (("fishpond.db", "not an .html file"), ("no/such.html", "cannot write no/such.html")):
        assert words in fishpond("replay", MATCH, "--html", file, cwd=folder, status=2).stderr


def web_process(served):
    """Its id, once there is one."""

    def find():
        found = subprocess.run(
            ["pgrep", "-P", str(served.process.pid), "-f", "serve_pages"], capture_output=True
        )
        return found.stdout and int(found.stdout)

    return until(find)


@pytest.mark.slow
def test_no_match_notices_when_the_pages_are_frozen_or_killed_and_they_come_back(tmp_path):
    with (
        serve(tmp_path, "--http", 0, "--no-house") as served,
        Client(served.port, "ann", live=True) as ann,
        Client(served.port, "bob", live=True) as bob,
    ):
        duo, first = Duo([ann, bob], "table"), web_process(served)
        os.kill(first, signal.SIGSTOP)
        duo.play(3)
        os.kill(first, signal.SIGKILL)
        duo.play(6)
        assert get(served.web, f"/api/matches/{duo.match}").json()["turn"] == 6
        assert web_process(served) != first and "its process was killed by SIGKILL" in served.log()


@pytest.mark.slow
def test_the_pages_say_when_their_server_is_frozen_and_end_with_it(tmp_path):
    with serve(tmp_path, "--http", 0, "--no-house") as served:
        served.process.send_signal(signal.SIGSTOP)
        assert get(served.web, "/healthz").status == 503
        kill(served)


def test_a_game_of_a_later_version_is_left_out_with_a_note(tmp_path):
    fill(tmp_path, [played(1), played(2, ("ann", "cy"))._replace(game="snap", match="later")])
    done = fishpond("standings", "--json", cwd=tmp_path)
    assert [ladder["game"] for ladder in json.loads(done.stdout)["ladders"]] == ["go-fish"]
    assert "'snap', which needs a later version" in done.stderr
    assert "snap" in fishpond("matches", cwd=tmp_path).stdout
    assert "does not know the game 'snap'" in fishpond("replay", "later", cwd=tmp_path, status=2).stderr
    with web(tmp_path) as site:
        assert [get(site, path).status for path in ("/", "/bots/ann", "/bots/cy", "/api/standings")] == [
            200
        ] * 4
        assert "needs a later version" in get(site, "/matches/later").text


@pytest.mark.parametrize(
    ("path", "body", "kind", "status"),
    [
        ("/play/story", b"[", "application/json", 400),
        ("/play/story", b"[" * 100_000, "application/json", 400),
        ("/play/hint", b'{"start": 1}', "application/json", 400),
        ("/play/hint", b" " * 270_000, "application/json", 413),
        ("/play/qr", b'{"link": "x"}', "text/plain", 415),
        ("/play/nothing", b"{}", "application/json", 404),
    ],
    ids=range(6),
)
def test_a_bad_request_of_a_players_page_is_refused(served, path, body, kind, status):
    answer = get(served.web, path, "POST", body, Content_Type=kind)
    assert (answer.status, list(answer.json())) == (status, ["error"])
    assert "Traceback" not in served.log()


def test_a_sentence_says_whether_the_lead_is_real(tmp_path):
    def wins(first, winner, loser, times):
        return [played(first + n, (winner, loser), forfeit=(1, "resign", 0)) for n in range(times)]

    fill(tmp_path, wins(0, "ann", "bob", 32) + wins(100, "bob", "ann", 28))
    with web(tmp_path) as site:
        text = " ".join(unescape(get(site, "/").text).split())
        assert "ann's lead may be chance.</strong> These matches can't yet tell it apart from bob." in text
        fill(tmp_path, wins(200, "ann", "bob", 50))
        until(lambda: "ann's lead is real." in unescape(get(site, "/").text))
