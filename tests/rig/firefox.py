"""Debian's Firefox, over WebDriver BiDi. Playwright drives only its own build of Firefox."""

import json
import re
import subprocess
from contextlib import contextmanager
from itertools import count

from websockets.sync.client import connect

from .command import need
from .processes import until

# With no names to look up, it reaches only the addresses that a test gives it.
_PREFERENCES = {"network.dns.disabled": True, "network.proxy.type": 0, "fission.autostart": False}


class Firefox:
    """One tab. `errors` is what its scripts have thrown."""

    def __init__(self, socket):
        self.errors = []
        self._socket, self._ids = socket, count()
        self._call("session.new", capabilities={"alwaysMatch": {"acceptInsecureCerts": True}})
        self._call("session.subscribe", events=["log.entryAdded"])
        self._tab = self._call("browsingContext.create", type="tab")["context"]

    def goto(self, url):
        self._call("browsingContext.navigate", context=self._tab, url=url, wait="complete")

    def resize(self, viewport):
        self._call("browsingContext.setViewport", context=self._tab, viewport=viewport)

    def evaluate(self, script, *arguments):
        """An expression, or a function and its arguments, as Playwright takes them."""
        call = f"({script})(...{json.dumps(arguments)})" if arguments else script
        expression = f"JSON.stringify(({call}) ?? null)"
        done = self._call(
            "script.evaluate", expression=expression, target={"context": self._tab}, awaitPromise=False
        )
        assert done["type"] == "success", done
        return json.loads(done["result"]["value"])

    def expect(self, selector, text=""):
        """Wait until something that the selector finds is shown, with this text in it."""
        shown = """(selector, text) => [...document.querySelectorAll(selector)].some(
            (each) => each.checkVisibility() && each.textContent.includes(text))"""
        until(lambda: self.evaluate(shown, selector, text))

    def click(self, selector):
        self.expect(selector)
        middle = """(selector) => {
            document.querySelector(selector).scrollIntoView({ block: "nearest" });
            const box = document.querySelector(selector).getBoundingClientRect();
            return { x: Math.round(box.x + box.width / 2), y: Math.round(box.y + box.height / 2) };
        }"""
        clicks = ({"type": kind, "button": 0} for kind in ("pointerDown", "pointerUp"))
        self._act("pointer", [{"type": "pointerMove", **self.evaluate(middle, selector)}, *clicks])

    def type(self, text):
        self._act("key", [{"type": kind, "value": key} for key in text for kind in ("keyDown", "keyUp")])

    def _act(self, device, actions):
        self._call(
            "input.performActions",
            context=self._tab,
            actions=[{"type": device, "id": device, "actions": actions}],
        )

    def _call(self, method, **params):
        self._socket.send(json.dumps({"id": (number := next(self._ids)), "method": method, "params": params}))
        while (answer := json.loads(self._socket.recv(120))).get("id") != number:
            if answer["params"].get("type") == "javascript" and answer["params"]["level"] == "error":
                self.errors.append(answer["params"]["text"])
        assert answer["type"] == "success", answer
        return answer["result"]


@contextmanager
def firefox(folder):
    need("firefox-esr")
    (profile := folder / "firefox").mkdir()
    lines = (f"user_pref({json.dumps(name)}, {json.dumps(value)});\n" for name, value in _PREFERENCES.items())
    (profile / "user.js").write_text("".join(lines))
    command = [
        "firefox-esr",
        "--headless",
        "--no-remote",
        "--profile",
        profile,
        "--remote-debugging-port",
        "0",
    ]
    log = folder / "firefox.log"
    with log.open("w") as output, subprocess.Popen(command, stdout=output, stderr=output) as process:
        try:
            address = until(lambda: re.search(r"BiDi listening on (\S+)\n", log.read_text()))[1]
            with connect(
                f"{address}/session", proxy=None, ping_interval=None, open_timeout=60, max_size=None
            ) as socket:
                yield (tab := Firefox(socket))
            assert not tab.errors
        finally:
            process.kill()
