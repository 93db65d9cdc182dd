"""The system calls that fail in the sandbox, as a BPF program for bubblewrap's --seccomp."""

import errno
import socket
import struct

#: By `platform.machine()`: the kernel's tag for its calling convention, and its column in the tables below.
MACHINES = {"x86_64": (0xC000003E, 0), "aarch64": (0xC00000B7, 1)}
# These fail as on a kernel that lacks them, so that libraries fall back on something else.
_ABSENT = {
    # They hold memory that shows in no process.
    "memfd_create": (319, 279),
    "memfd_secret": (447, 447),
    "shmget": (29, 194),
    "semget": (64, 190),
    "msgget": (68, 186),
    "mq_open": (240, 180),
    # No namespace covers the operator's keyring or the kernel's log.
    "add_key": (248, 217),
    "request_key": (249, 218),
    "keyctl": (250, 219),
    "syslog": (103, 116),
    # No bot needs them, and many faults of the kernel have been reached through them.
    "bpf": (321, 280),
    "io_uring_setup": (425, 425),
    "perf_event_open": (298, 241),
    "userfaultfd": (323, 282),
    # In a user namespace of its own, a bot could mount scratch space with no bound.
    "unshare": (272, 97),
    "setns": (308, 268),
    "clone3": (435, 435),
}
_CLONE, _SOCKET, _SET_AFFINITY = (56, 220), (41, 198), (203, 122)
_CLONE_NEWUSER = 0x10000000
_AF_UNIX, _AF_NETLINK = 1, 16
# A network namespace does not confine every family: a vsock reaches a virtual machine's host.
_FAMILIES = (_AF_UNIX, socket.AF_INET, socket.AF_INET6, _AF_NETLINK)
_X32_CALLS = 0x40000000

_LOAD, _IF_EQUAL, _IF_ANY_BIT, _RETURN = 0x20, 0x15, 0x45, 0x06
# Offsets in the kernel's struct seccomp_data.
_NUMBER, _CONVENTION, _FIRST_ARGUMENT = 0, 4, 16


def filter_for(machine: str) -> bytes:
    convention, column = MACHINES[machine]
    allow = _step(_RETURN, 0x7FFF0000)
    program = [_step(_LOAD, _CONVENTION), _step(_IF_EQUAL, convention, 1, 0), _fail(errno.ENOSYS)]
    program += [_step(_LOAD, _NUMBER), *_when(_IF_ANY_BIT, _X32_CALLS, _fail(errno.ENOSYS))]
    for numbers in _ABSENT.values():
        program += _when(_IF_EQUAL, numbers[column], _fail(errno.ENOSYS))
    # It does nothing and reports no error, so that a library which binds its threads goes on.
    program += _when(_IF_EQUAL, _SET_AFFINITY[column], _fail(0))
    argument = _step(_LOAD, _FIRST_ARGUMENT)
    new_user = _when(_IF_ANY_BIT, _CLONE_NEWUSER, _fail(errno.EPERM))
    program += _when(_IF_EQUAL, _CLONE[column], argument, *new_user, allow)
    families = [step for family in _FAMILIES for step in _when(_IF_EQUAL, family, allow)]
    program += _when(_IF_EQUAL, _SOCKET[column], argument, *families, _fail(errno.EAFNOSUPPORT))
    return b"".join([*program, allow])


def _step(code: int, value: int, skip_if_true: int = 0, skip_if_false: int = 0) -> bytes:
    return struct.pack("HBBI", code, skip_if_true, skip_if_false, value)


def _when(test: int, value: int, *steps: bytes) -> list[bytes]:
    return [_step(test, value, 0, len(steps)), *steps]


def _fail(number: int) -> bytes:
    return _step(_RETURN, 0x00050000 | number)
