"""Fetching the web pages without a browser."""

import json
import re
import subprocess
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from typing import NamedTuple

from fishpond_protocol.games.go_fish.cards import CARDS
from fishpond_protocol.games.go_fish.narration import card_text
from fishpond_server.store import open_store

from .client import move_for
from .command import FISHPOND
from .processes import listening, until

MARKUP = "<img src=x onerror=alert(1)></script>\"'&{{7*7}}"


class Answer(NamedTuple):
    status: int
    headers: object
    data: bytes

    @property
    def text(self):
        return self.data.decode()

    def json(self):
        return json.loads(self.data)


def get(site, path, method="GET", body=None, **headers):
    with closing(HTTPConnection(site.removeprefix("http://"), timeout=60)) as connection:
        connection.request(method, path, body, headers={k.replace("_", "-"): v for k, v in headers.items()})
        response = connection.getresponse()
        return Answer(response.status, response.headers, response.read())


def cards_in(text):
    text = text.encode().decode("unicode_escape") if "\\u26" in text else text
    return {card for card in CARDS if re.search(rf"\b{card}\b", text) or card_text(card) in text}


def fill(folder, records):
    with open_store(folder / "fishpond.db", create=True) as store:
        store.add(records)


@contextmanager
def web(folder, *args):
    """`fishpond web` in `folder`. Gives its address, and checks that it stops cleanly."""
    command = [*FISHPOND, "web", "--port", "0", *args]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield re.fullmatch(r"web on (http://127\.0\.0\.1:\d+)\n", process.stdout.readline())[1]
            process.terminate()
            assert process.wait(60) == 0
        finally:
            process.kill()


def kill(served):
    """A server, and wait for its pages to go with it. Gives their port."""
    served.process.kill()
    port = int(served.web.rpartition(":")[2])
    until(lambda: not listening(port))
    return port


class Duo:
    """Two clients at a table with no clock, whose match goes on only when told to."""

    def __init__(self, clients, table, game="go-fish"):
        for client in clients:
            client.send("join", table=table, game=game, players=2, move_ms=0)
        self.starts = [client.until("start") for client in clients]
        self.match = self.starts[0]["match"]
        self.seats = {start["seat"]: client for start, client in zip(self.starts, clients, strict=True)}

    def play(self, moves):
        """Make moves, and wait for the turn that follows. The clients must have said `live`."""
        for number in range(moves + 1):
            mover = self.seats[self._scene(number)["seat"]]
            turn = next((t for t in mover.all("turn") if t["turn"] == number), None) or mover.until("turn")
            if number < moves and not turn.get("answered"):
                turn["answered"] = True
                mover.send(**move_for(turn))

    def _scene(self, number):
        client = self.seats[0]
        while not (told := [m for m in client.seen if m.get("turn") == number and "hands" in m]):
            assert client.receive()
        return told[0]
