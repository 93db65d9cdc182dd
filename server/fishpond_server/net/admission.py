"""How many connections there may be, in all and from one address."""

import ipaddress
import logging
from collections import Counter

from fishpond_protocol.errors import PeerError

from ..core.connection import Connection
from ..core.limits import Limits
from ..system.files import most_descriptors

# Descriptors kept back from connections, for the store, the bots' pipes.
_SPARE_DESCRIPTORS = 200
# Connections past a limit that may be open at once while they are told so.
_OVERFLOW = 32

log = logging.getLogger("fishpond")


class Admission:
    def __init__(self, limits: Limits) -> None:
        self._most = _room_for(limits.connections)
        self._most_from_one = limits.address_connections
        self._counted: set[Connection] = set()
        self._from: Counter[str | None] = Counter()
        self._overflow: dict[Connection, None] = {}
        if self._most < limits.connections:
            log.info("the limit on open files leaves room for %d connections", self._most)

    def enter(self, connection: Connection) -> Connection | None:
        """Count it, or set its `refusal`. Returns an earlier refused connection that must go now, if any."""
        address = connection.address
        if len(self._counted) >= self._most:
            text = f"The server is at its limit of {self._most} connections. Try again later."
        elif address is not None and self._from[address] >= self._most_from_one:
            text = f"One address may have {self._most_from_one} connections at once. Close one first."
        else:
            self._counted.add(connection)
            self._from[address] += 1
            return None
        connection.refusal = PeerError("refused", text)
        self._overflow[connection] = None
        return next(iter(self._overflow)) if len(self._overflow) > _OVERFLOW else None

    def leave(self, connection: Connection) -> None:
        self._overflow.pop(connection, None)
        if connection in self._counted:
            self._counted.remove(connection)
            self._from[connection.address] -= 1
            if not self._from[connection.address]:
                del self._from[connection.address]


def counted_address(host: str, trust_loopback: bool) -> str | None:
    """What limits count a peer against; None if they don't. One IPv6 user has a whole /64."""
    address = ipaddress.ip_address(host.partition("%")[0])
    address = getattr(address, "ipv4_mapped", None) or address
    if address.is_loopback and trust_loopback:
        return None
    return str(address if address.version == 4 else ipaddress.ip_network((address, 64), strict=False))


def _room_for(wanted: int) -> int:
    """Raise this process's limit on descriptors as far as `wanted` needs, and say how many fit."""
    most = most_descriptors(wanted + _SPARE_DESCRIPTORS)
    return min(wanted, most - min(_SPARE_DESCRIPTORS, most // 2))
