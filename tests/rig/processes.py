"""Finding out what is still running."""

import socket
import subprocess
import time


def running(mark):
    """The live processes whose command line holds `mark`, such as a test's own folder."""
    listing = subprocess.run(["ps", "-Aww", "-o", "stat=", "-o", "args="], capture_output=True, check=True)
    lines = listing.stdout.decode(errors="replace").splitlines()
    return [line for line in lines if str(mark) in line and not line.lstrip().startswith("Z")]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as spare:
        return spare.getsockname()[1]


def listening(port):
    with socket.socket() as sock:
        return not sock.connect_ex(("127.0.0.1", port))


def until(condition, seconds=60, every=0.02):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(every)
    return found
