"""Wall time of `fishpond --help`, and to a kit bot's `hello`, against a bare Python's."""

import os
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

ROUNDS = 21


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, socket.create_server(("127.0.0.1", 0)) as listener:
        bot = Path(folder, "bot.py")
        bot.write_text("def choose(turn):\n    return turn.random.choice(turn.legal)\n")
        port = str(listener.getsockname()[1])
        # With compiled files kept, as they are in any installation.
        env = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
        env |= {"PYTHONPYCACHEPREFIX": folder, "FISHPOND_PORT": port, "FISHPOND_TOKEN": "t" * 16}

        def to_exit(*command: object) -> float:
            began = time.perf_counter()
            subprocess.run(list(map(str, command)), env=env, stdout=subprocess.DEVNULL, check=True)
            return time.perf_counter() - began

        def to_hello() -> float:
            began = time.perf_counter()
            with subprocess.Popen([sys.executable, "-m", "fishpond_bots", bot], env=env) as process:
                with listener.accept()[0] as sock:
                    assert b"hello" in sock.recv(4096)
                    seconds = time.perf_counter() - began
                    process.kill()
                return seconds

        cases = {
            "python -c pass": lambda: to_exit(sys.executable, "-c", "pass"),
            "fishpond --help": lambda: to_exit(Path(sys.executable).with_name("fishpond"), "--help"),
            "a kit bot, to its hello": to_hello,
        }
        rounds = [[case() for case in cases.values()] for _ in range(ROUNDS + 1)][1:]
    for index, name in enumerate(cases):
        ratio = median(times[index] / times[0] for times in rounds)
        print(f"{name:26}{median(times[index] for times in rounds) * 1000:6.1f} ms{ratio:6.1f} times")


if __name__ == "__main__":
    main()
