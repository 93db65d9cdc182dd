"""Finding out whether the sandbox works here, by trying it."""

import json
import os
import socket
import sys
import tempfile
from collections.abc import Collection
from pathlib import Path

import trio

from fishpond_protocol.wording import listed

from ..process import ResourceLimits, Tail
from ..system.errors import HostError
from .bubblewrap import Sandbox, SetUpError, run_confined

_SECONDS = 120
_PROBE = """
import json, os, socket, sys
import msgpack
file, port, referee, namespace = sys.argv[1:]
reaches = lambda port: socket.socket().connect_ex(("127.0.0.1", int(port))) == 0
faults = {
    "sees a file outside": os.path.exists(file),
    "reaches a port outside": reaches(port),
    "can't reach the referee": not reaches(referee),
    "sees other processes": os.readlink("/proc/self/ns/pid") == namespace,
    "is root": os.getuid() == 0,
    "can make any system call": "Seccomp:\\t2" not in open("/proc/self/status").read(),
    "can change the system's programs": not os.statvfs(sys.executable).f_flag & os.ST_RDONLY,
}
print(json.dumps([fault for fault, found in faults.items() if found]))
"""
_APPARMOR = """\
On Ubuntu 24.04 and later, AppArmor denies user namespaces. Allow them for bubblewrap alone:
  echo 'abi <abi/4.0>, profile bwrap /usr/bin/bwrap flags=(unconfined) { userns, }' \\
    | sudo tee /etc/apparmor.d/bwrap && sudo apparmor_parser -r /etc/apparmor.d/bwrap"""
_NAMESPACES = """\
Elsewhere, the sysctl user.max_user_namespaces must be above 0, and kernel.unprivileged_userns_clone, if there
is one, must be 1. A container must be allowed to make namespaces and to mount /proc."""
# By a part of what bubblewrap, or the script inside, said.
_REMEDIES = {
    "Unknown option": "Install bubblewrap 0.8 or later.",
    "another user": "Run fishpond as an ordinary user.",
    "bwrap: execvp": "Add the folder of fishpond's Python to FISHPOND_SANDBOX_PATHS.",
    "bwrap:": f"{_APPARMOR}\n{_NAMESPACES}",
}
_UNREADABLE = (
    "Add what Python lacks to FISHPOND_SANDBOX_PATHS. Under root, bots run as other users, "
    "so fishpond and its Python must be readable by all."
)


_passed: set[object] = set()


async def require_sandbox(private: Collection[Path] = (), *, again: bool = False) -> None:
    """Try one out, once or `again`. Raises HostError with the remedy unless it runs and confines."""
    if (key := (tuple(private), tuple(os.environ.items()))) in _passed and not again:
        return
    try:
        with trio.fail_after(_SECONDS):
            faults = await _probe(private)
    except trio.TooSlowError:
        raise HostError(f"the sandbox did not start in {_SECONDS} seconds.") from None
    except SetUpError as error:
        if not error.said:
            raise
        remedy = next((text for sign, text in _REMEDIES.items() if sign in error.said), _UNREADABLE)
        raise HostError(f"{error}\n{remedy}") from None
    if faults:
        raise HostError(
            f"the sandbox does not work here: a bot in it {listed(faults)}. Reinstall bubblewrap."
        )
    _passed.add(key)


async def _probe(private: Collection[Path]) -> list[str]:
    output = Tail()
    with (
        tempfile.NamedTemporaryFile() as file,
        socket.create_server(("127.0.0.1", 0)) as outside,
        socket.create_server(("127.0.0.1", 0)) as reserved,
    ):
        port, referee = outside.getsockname()[1], reserved.getsockname()[1]
        namespace = os.readlink(own) if (own := Path("/proc/self/ns/pid")).exists() else ""
        command = [sys.executable, "-P", "-c", _PROBE, file.name, str(port), str(referee), namespace]
        sandbox = Sandbox(ResourceLimits(256), private, port=referee)
        async with run_confined(command, sandbox, [output.write]) as confined:
            await confined.process.wait()
    try:
        return list(json.loads(output.text(1)))
    except ValueError:
        raise SetUpError(
            "Python does not run in the sandbox", output.text(15) or confined.process.ending
        ) from None
