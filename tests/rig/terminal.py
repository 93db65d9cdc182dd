"""Using `fishpond play` and `fishpond watch` as a person does: on a pseudo-terminal, or down a pipe."""

import fcntl
import os
import re
import struct
import subprocess
import termios
import threading
import time
from contextlib import suppress
from select import select

import pyte

from .command import FISHPOND
from .processes import until

HINT = re.compile(r'Hint: ask (\S+?),? (?:for |"Do I have any )((?:the )?\w+\S?)[.?]')


def hinted(text):
    """The move that a hint advises, as a person might type it."""
    found = HINT.search(text)
    return found and f"ask {found[1]} for {found[2]}"


class Terminal:
    """A command on a terminal of its own. `raw` is all that it has written, and `text` is what shows."""

    def __init__(self, *args, cwd, size=(24, 80), command=FISHPOND, **env):
        self._master, self._slave = os.openpty()
        self._screen = pyte.Screen(size[1], size[0])
        self._stream = pyte.ByteStream(self._screen)
        self.resize(*size)
        self._modes = termios.tcgetattr(self._slave)
        self.raw = b""
        usual = {key: value for key, value in os.environ.items() if key not in ("NO_COLOR", "LC_ALL")}
        self.process = subprocess.Popen(
            [*command, *map(str, args)],
            cwd=cwd,
            stdin=self._slave,
            stdout=self._slave,
            stderr=self._slave,
            env=usual | {"TERM": "xterm", "LC_ALL": "C.UTF-8"} | env,
            start_new_session=True,
        )

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.process.kill()
        self.process.wait()
        os.close(self._master)
        os.close(self._slave)

    def resize(self, rows, columns):
        fcntl.ioctl(self._slave, termios.TIOCSWINSZ, struct.pack("HHHH", rows, columns, 0, 0))
        self._screen.resize(rows, columns)

    @property
    def text(self):
        while select([self._master], [], [], 0)[0]:
            data = os.read(self._master, 65536)
            self.raw += data
            self._stream.feed(data)
        return "\n".join(row.rstrip() for row in self._screen.display)

    def press(self, keys):
        os.write(self._master, keys.encode())

    def type(self, line):
        self.press(line + "\r")

    def shows(self, pattern, seconds):
        deadline = time.monotonic() + seconds
        while not (found := re.search(pattern, self.text)) and time.monotonic() < deadline:
            select([self._master], [], [], 0.1)
        return found

    def expect(self, pattern):
        found = self.shows(pattern, 60)
        assert found, f"no {pattern!r} on the screen:\n{self.text}"
        return found

    def play_out(self):
        """Follow the hints to the end of the match. A line typed out of turn costs nothing."""
        while "Your turn" in self.expect(r"Your turn|Another match\?")[0]:
            self.type("hint")
            if self.shows(HINT, 1) and (move := hinted(self.text)):
                self.type(move)
                self.shows(r"\A(?![\s\S]*Hint:)", 1)

    def leaves(self, status):
        """Wait for the exit, check that the terminal is as it was, and give what is left on it."""
        until(lambda: self.text and self.process.poll() is not None)
        assert self.process.returncode == status, self.text
        assert termios.tcgetattr(self._slave) == self._modes
        _ = self.text
        for begin, undo in (
            (b"?1049h", b"?1049l"),
            (b"?25l", b"?25h"),
            (b"?2004h", b"?2004l"),
            (b"?7l", b"?7h"),
        ):
            assert self.raw.rfind(begin) <= self.raw.rfind(undo)
        return self.raw.rpartition(b"?1049l")[2].decode()


class Pipe:
    """A command whose output, with its stderr, is gathered in `text` while lines are typed to it."""

    def __init__(self, *args, cwd, command=FISHPOND, **env):
        self.process = subprocess.Popen(
            [*command, *map(str, args)],
            cwd=cwd,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            env=os.environ | {"LC_ALL": "C.UTF-8"} | env,
        )
        self.text = ""
        self._seen = 0
        self._more = threading.Condition()
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.process.kill()
        self.process.wait()
        self._reader.join()
        self.process.stdout.close()
        with suppress(OSError):
            self.process.stdin.close()

    def type(self, line):
        print(line, file=self.process.stdin, flush=True)

    def expect(self, pattern):
        """The next match, after the last one that was expected."""
        with self._more:
            found = self._more.wait_for(lambda: re.compile(pattern).search(self.text, self._seen), 60)
        assert found, f"no {pattern!r} after:\n{self.text[-3000:]}"
        self._seen = found.end()
        return found

    def move(self):
        self.type("hint")
        self.type(hinted(self.expect(HINT)[0]))

    def play_out(self):
        while "Your turn" in self.expect(r"Your turn|Another match\?")[0]:
            self.move()

    def ends(self, status):
        assert self.process.wait(60) == status, self.text
        self._reader.join()
        return self.text

    def close(self, status=0):
        self.process.stdin.close()
        return self.ends(status)

    def _read(self):
        for line in self.process.stdout:
            with self._more:
                self.text += line
                self._more.notify_all()
