"""Tables with friends, lost connections, and spectators."""

import json
import os
import re
from concurrent.futures import ThreadPoolExecutor

import pytest
import trustme

from tests.rig.client import Client, move_for
from tests.rig.command import fishpond, serve
from tests.rig.processes import until
from tests.rig.proxy import Proxy
from tests.rig.terminal import Pipe, Terminal

pytestmark = pytest.mark.slow


def play_together(*players):
    with ThreadPoolExecutor() as threads:
        for playing in [threads.submit(player.play_out) for player in players]:
            playing.result()


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with serve(tmp_path_factory.mktemp("server")) as served:
        yield served


def test_two_clients_and_a_bot_at_a_hosted_table(tmp_path):
    # Bob's name is claimed in this store, with a token that he no longer has.
    fishpond("names", "issue", "bob", cwd=tmp_path)
    hosting = (
        "--host",
        "127.0.0.1:0",
        "--against",
        "greedy",
        "--game",
        "go-fish-pairs",
        "--move-ms",
        600_000,
    )
    with Pipe("play", *hosting, "--name", "ann", "--table", "our table", cwd=tmp_path) as ann:
        address = ann.expect(r"fishpond play --server (\S+) --table 'our table'\n")[1]
        ann.expect("ann, greedy. Waiting for 1 more.")
        with Pipe("play", "--server", address, "--table", "our table", "--name", "bob", cwd=tmp_path) as bob:
            play_together(ann, bob)
            # The guest asks first, and the table is still the same one.
            bob.type("yes")
            bob.expect(r"\(go-fish-pairs, 600 seconds a move\): bob. Waiting for 2 more.")
            ann.type("yes")
            bob.expect("You play go-fish-pairs against ann and greedy")
            ann.type("quit")
            ann.expect("Serving until your friends finish")
            bob.play_out()
            assert bob.close(0).count("The deal matched its commitment.") == 2
            ann.ends(0)
    first, second = map(json.loads, fishpond("export", cwd=tmp_path).stdout.splitlines())
    assert (first["names"], first["reason"], first["rated"]) == (["ann", "greedy", "bob"], "finished", False)
    assert [forfeit["why"] for forfeit in second["forfeits"]] == ["resign"]


def test_a_terminal_a_pipe_and_a_bot_on_a_server(server, tmp_path):
    table = ("play", "--server", server.address, "--table", "friday", "--game", "jambo")
    with Terminal(
        *table, "--name", "cy", "--players", 3, "--against", "shark", "--pace", 0, cwd=tmp_path
    ) as cy:
        cy.expect(r"cy\n +shark\n +\(an empty seat\)[\s\S]*no clock")
        wrong = fishpond(*table[:-1], "go-fish", "--name", "di", status=2, input="")
        assert "'jambo', not 'go-fish'" in wrong.stderr
        with Pipe(*table, "--name", "di", cwd=tmp_path) as di:
            play_together(cy, di)
            assert "The deal matched its commitment." in di.close(0)
        cy.type("no")
        assert "The deal matched its commitment." in cy.leaves(0)


def test_a_login_name_that_is_taken_gets_a_number(server, tmp_path):
    Client(server.port, "eve", token="somebody else's token").close()
    for _ in range(2):
        with Pipe("play", "--server", server.address, cwd=tmp_path, LOGNAME="eve") as eve:
            assert re.match(r"You are eve-2 on [\s\S]*against memory", eve.close(0))
    assert "is claimed" in fishpond("play", "--server", server.address, "--name", "eve", status=2).stderr
    unknown = fishpond(
        "play", "--server", server.address, "--name", "fay", "--against", "nemo", status=2, input=""
    )
    assert "can't have 'nemo'" in unknown.stderr


def test_a_friend_with_the_hosts_login_name_gets_a_number(tmp_path):
    with Pipe("play", "--host", "127.0.0.1:0", cwd=tmp_path, LOGNAME="pi") as host:
        address = host.expect(r"fishpond play --server (\S+) --table friends\n")[1]
        with Pipe("play", "--server", address, "--table", "friends", cwd=tmp_path, LOGNAME="pi") as friend:
            friend.expect("You are pi-2 on")
            host.expect(r"You play go-fish against pi-2\.")


def test_closed_registration_is_tried_once_and_says_how_to_give_a_name(tmp_path):
    fishpond("names", "close", cwd=tmp_path)
    with serve(tmp_path, "--no-house") as closed:
        env = os.environ | {"LOGNAME": "ida", "FISHPOND_HOME": str(tmp_path)}
        said = fishpond("play", "--server", closed.address, status=2, input="", env=env).stderr
    assert "Registration is closed" in said and "The name sent was ida. A name goes in --name" in said
    assert [path.name for path in tmp_path.glob("tokens/*")] == ["ida@localhost"]


def test_cut_connections_lose_nothing_and_repeat_nothing(server, tmp_path):
    # Which messages of each type are lost with the connection.
    cuts = {
        "join": [1],
        "start": [1],
        "move": [0, 1, 0, 1],
        "turn": [0, 0, 0, 1],
        "events": [1],
        "end": [1],
        "done": [1],
    }

    def cut(direction, message):
        return "close" if (due := cuts.get(message["type"])) and due.pop(0) else None

    with (
        Proxy(server.port, cut) as proxy,
        Pipe("play", "--server", proxy.address, "--name", "gus", cwd=tmp_path) as gus,
    ):
        gus.play_out()
        text = gus.close(0)
    assert not any(cuts.values()) and "Reconnecting" in text and "Connected again." in text
    assert text.count("Everyone is dealt") == text.count("The deal matched its commitment.") == 1
    assert text.count("\nYou ask ") == text.count("> ask ") and text.count("the book of") == 13


def test_a_restarted_server_and_then_a_lost_one(tmp_path):
    authority = trustme.CA()
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(tmp_path / "cert.pem")
    options = ("--no-house", "--cert", "cert.pem")
    with serve(tmp_path, *options) as first:
        table = ("play", "--server", first.address, "--ca", "ca.pem", "--table", "t")
        with Pipe(*table, "--name", "ann", "--game", "jambo", cwd=tmp_path) as ann:
            ann.expect("Waiting for 1 more")
            with Pipe(*table, "--name", "bob", cwd=tmp_path) as bob:
                ann.expect("Your turn")
                bob.expect("You play jambo")
                first.process.kill()
                ann.expect("Reconnecting")
                with serve(tmp_path, *options, port=first.port) as second:
                    for player in (ann, bob):
                        player.expect(r"It does not count[\s\S]*You play jambo against \w+\.")
                    play_together(ann, bob)
                    assert "The deal matched its commitment." in ann.close(0)
                    with Terminal(*table[:-1], "u", "--name", "cy", "--patience", 1, cwd=tmp_path) as cy:
                        cy.expect("an empty seat")
                        second.process.kill()
                        assert "fishpond: lost the server at tls://127.0.0.1" in cy.leaves(2)
                        assert b"Reconnecting" in cy.raw


def test_watching_a_match_from_the_list(server, tmp_path):
    with Client(server.port, "hal") as hal:
        hal.send("join", table="slow", game="go-fish", move_ms=0, invite=["memory"])
        turn = hal.until("turn")
        listing = fishpond("watch", "--server", server.address).stdout
        assert re.search(rf"{turn['match'][:8]} +go-fish +0 +slow +hal, memory", listing)
        assert re.search(r"slow +go-fish +2 of 2", listing) and re.search(r"shark +\S+ +yes", listing)
        assert "Did you mean 'hal'" in fishpond("watch", "hall", "--server", server.address, status=2).stderr
        cuts = ["close"]
        with (
            Proxy(server.port, lambda _, m: m["type"] == "events" and cuts and cuts.pop()) as proxy,
            Pipe("watch", turn["match"][:6], "--server", proxy.address, cwd=tmp_path) as piped,
            Terminal("watch", "--server", server.address, "--pace", 60, cwd=tmp_path) as screen,
        ):
            screen.expect("Follow which")
            screen.type(re.search(r"(\d+) +\w+ +go-fish +0 +slow", screen.text)[1])
            screen.expect(r"hal +7 cards[\s\S]*Everyone is dealt")
            piped.expect(r"Connected again[\s\S]*Everyone is dealt")
            hal.send(**move_for(turn))
            hal.until("end", play=True)
            text = piped.ends(0)
            assert "Scores" not in screen.text
            # Enter skips ahead, and at the end it leaves.
            until(lambda: screen.type("") or (screen.text and screen.process.poll() is not None))
            assert "The deal matched its commitment." in screen.leaves(0)
    assert text.count("the book of") == 13 and "The deal matched its commitment." in text
    assert all(
        line.endswith("a lucky catch!") for line in text.splitlines() if re.search(r"draws \w+[♣♦♥♠]", line)
    )


def test_following_a_bot(server, tmp_path):
    with Pipe(
        "bot", "greedy", "--name", "ivy", "--server", server.address, "--game", "jambo", cwd=tmp_path
    ) as bot:
        while "ivy" not in fishpond("watch", "--server", server.address).stdout:
            assert bot.process.poll() is None, bot.text
        text = fishpond("watch", "IVY", "--matches", 3, "--server", server.address, input="").stdout
        bot.process.terminate()
        bot.process.wait()
    assert len(set(re.findall(r"play jambo, in match (\w+)", text))) == 3
    assert text.count("The deal matched its commitment.") == 3 and not re.search(r"draws \w+[♣♦♥♠]", text)
