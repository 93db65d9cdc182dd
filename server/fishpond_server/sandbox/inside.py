"""A script that runs first in a sandbox: it hands out what fishpond needs, and then becomes the command.

Its one argument is a socket to fishpond. Nothing of the entry's takes effect before the last step, when that
socket is closed and every privilege is gone. It runs with no site-packages, to start quickly.
"""

import marshal
import os
import socket
import stat
import sys

#: Where the command starts, and its home. Both are scratch space.
FOLDER, HOME = "/sandbox/bot", "/sandbox/home"
#: Under this are the read-only originals that those two are filled from, by the same names.
ORIGINALS = "/sandbox/originals"


def main(parent: socket.socket) -> None:
    with parent, parent.makefile("rb") as messages:
        user, port, tasks, copy_bytes, command, env = marshal.load(messages)
        os.umask(0o022)
        _become_user(user)
        for folder in (FOLDER, HOME):
            os.mkdir(folder)
        # The listener belongs to this network namespace, whoever accepts on it.
        listener = socket.create_server(("127.0.0.1", port))
        folders = [os.open(folder, os.O_RDONLY) for folder in ("/", FOLDER, HOME)]
        socket.send_fds(parent, [b"."], [listener.fileno(), *folders])
        if not messages.read(1):
            sys.exit(1)
    # Only now, because a failure before this point is put down to the machine.
    try:
        for folder in (FOLDER, HOME):
            _fill(folder, f"{ORIGINALS}/{os.path.basename(folder)}", copy_bytes)
    except OSError as error:
        sys.exit(f"its files can't be copied into the sandbox: {error.strerror}")
    # Not at the top: Windows has none, and imports this file for its names.
    import resource

    for limit, most in ((resource.RLIMIT_NPROC, tasks), (resource.RLIMIT_CORE, 0)):
        hard = resource.getrlimit(limit)[1]
        resource.setrlimit(limit, (most if hard == resource.RLIM_INFINITY else min(most, hard),) * 2)
    os.chdir(FOLDER)
    _execute(command, env)


def _become_user(user: int | None) -> None:
    uid, gid = (os.getuid(), os.getgid()) if user is None else (user, user)
    for name, text in (
        ("/etc/passwd", f"bot:x:{uid}:{gid}::{HOME}:/bin/sh\n"),
        ("/etc/group", f"bot:x:{gid}:\n"),
        ("/etc/hosts", "127.0.0.1 localhost sandbox\n"),
        # If the machine runs out of memory all the same, the kernel ends bots first.
        ("/proc/self/oom_score_adj", "1000"),
    ):
        with open(name, "w") as file:
            file.write(text)
    if user is None:
        return
    for pipe in (1, 2):
        # Or it could not open /dev/stdout.
        os.fchmod(pipe, 0o622)
    try:
        os.setgroups([])
        os.setgid(gid)
        os.setuid(uid)
    except OSError as error:
        sys.exit(f"root can't change to another user here: {error.strerror}")


def _fill(folder: str, original: str, room: int) -> None:
    """Copy as much as there is `room` for, the smallest first, and link to the rest."""
    entries = os.scandir(original) if os.path.isdir(original) else ()
    for size, name in sorted((_size(entry.path, room), entry.name) for entry in entries):
        room -= size
        (_copy if room >= 0 else os.symlink)(f"{original}/{name}", f"{folder}/{name}")


def _size(path: str, enough: int) -> int:
    found = os.lstat(path)
    size = found.st_size + 4096
    for name in os.listdir(path) if stat.S_ISDIR(found.st_mode) else ():
        if size > enough:
            break
        size += _size(f"{path}/{name}", enough - size)
    return size


def _copy(source: str, target: str) -> None:
    found = os.lstat(source)
    if stat.S_ISLNK(found.st_mode):
        os.symlink(os.readlink(source), target)
    elif stat.S_ISDIR(found.st_mode):
        os.mkdir(target)
        for name in os.listdir(source):
            _copy(f"{source}/{name}", f"{target}/{name}")
    else:
        with open(source, "rb", buffering=0) as old, open(target, "wb", buffering=0) as new:
            while os.sendfile(new.fileno(), old.fileno(), None, 2**30):
                pass
        os.chmod(target, found.st_mode)
        os.utime(target, ns=(found.st_atime_ns, found.st_mtime_ns))


def _execute(command: list[str], env: dict[str, str]) -> None:
    import signal

    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    try:
        os.execvpe(command[0], command, env)
    except OSError as error:
        hint = "A script needs a #! line, and a binary must be built for this machine."
        if isinstance(error, FileNotFoundError):
            hint = "If it is installed, add its folder to FISHPOND_SANDBOX_PATHS."
        print(f"can't run {command[0]} in the sandbox: {error.strerror}. {hint}", file=sys.stderr)
        sys.exit(127)


if __name__ == "__main__":
    main(socket.socket(fileno=int(sys.argv[1])))
