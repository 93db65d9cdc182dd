"""The release's clients on today's server, and today's on the release's."""

import json
import subprocess

import pytest

from tests.rig.command import FISHPOND, fishpond, serve
from tests.rig.release import release  # noqa: F401
from tests.rig.terminal import Pipe

KIT = (
    "import fishpond_bots, sys; fishpond_bots.run("
    "lambda turn: turn.random.choice(turn.legal), server=sys.argv[1], name='kit', matches=20)"
)


@pytest.mark.parametrize("old", ["clients", "server"])
def test_the_kit_the_relay_and_the_text_client_play(release, tmp_path, old):  # noqa: F811
    server, client = (FISHPOND, release.fishpond) if old == "clients" else (release.fishpond, FISHPOND)
    with serve(tmp_path, "--move-ms", 60_000, command=server) as served:
        subprocess.run([*client[:-2], "-c", KIT, served.address], check=True)
        subprocess.run([*client, "bot", "memory", "--server", served.address, "--matches", "5"], check=True)
        with Pipe("play", "--server", served.address, "--name", "ann", cwd=tmp_path, command=client) as ann:
            ann.play_out()
            assert "The deal matched its commitment." in ann.text
    played = [json.loads(line) for line in fishpond("export", cwd=tmp_path).stdout.splitlines()]
    counts = [sum(name in match["names"] for match in played) for name in ("kit", "my-memory", "ann")]
    assert counts == [20, 5, 1] and not any(match["forfeits"] for match in played)
