"""Where a server is, and opening a socket to it."""

import socket
from typing import NamedTuple

from fishpond_protocol.errors import UserError
from fishpond_protocol.wire.frames import PORT
from fishpond_protocol.wording import quote


class Address(NamedTuple):
    host: str
    port: int
    tls: bool = False
    # A certificate to trust in place of the system's.
    ca: str | None = None

    def __str__(self) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        return f"{'tls://' * self.tls}{host}:{self.port}"


def parse_address(text: str, ca: str | None = None) -> Address:
    """Read `[tls://]HOST[:PORT]`. Giving `ca` implies TLS. Raises UserError."""
    scheme, _, rest = text.strip().rpartition("://")
    if rest.startswith("["):
        host, _, port = rest[1:].partition("]")
        port = port.removeprefix(":")
    elif rest.count(":") > 1:
        host, port = rest, ""
    else:
        host, _, port = rest.partition(":")
    port = port.rstrip("/") or str(PORT)
    good_port = port.isascii() and port.isdigit() and len(port) < 6 and 0 < int(port) < 65536
    if scheme.lower() not in ("", "tcp", "tls") or not good_port or not rest or " " in host:
        raise UserError(f"{quote(text)} is not a server's address: write HOST:PORT, or tls://HOST:PORT.")
    return Address(host or "127.0.0.1", int(port), scheme.lower() == "tls" or ca is not None, ca)


def connect(address: Address, timeout: float) -> socket.socket:
    """Raises OSError where trying again may help, and UserError where it can't."""
    try:
        # As bytes, an ASCII host spares loading the IDNA codec.
        host = address.host.encode("ascii" if address.host.isascii() else "idna")
    except UnicodeError:
        raise UserError(f"{quote(address.host)} is not a host name.") from None
    sock = socket.create_connection((host, address.port), timeout)  # type: ignore[arg-type]
    sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    if not address.tls:
        return sock
    import ssl

    with sock:
        try:
            context = ssl.create_default_context(cafile=address.ca)
        except OSError as error:
            raise UserError(f"can't read a certificate from {address.ca}: {error.strerror}.") from None
        try:
            return context.wrap_socket(sock, server_hostname=address.host)
        except ssl.SSLCertVerificationError as error:
            why = error.verify_message.rstrip(".")
            if "mismatch" in why:
                advice = "Connect by the name or address that the certificate was made for."
            elif address.ca:
                advice = f"Ask the operator whether {address.ca} is still the right one."
            else:
                advice = "If the server has one of its own making, get a copy and pass it with --ca."
            raise UserError(f"the certificate of {address} is not trusted: {why}. {advice}") from None
        except ssl.SSLError as error:
            if error.reason in ("WRONG_VERSION_NUMBER", "RECORD_LAYER_FAILURE"):
                raise UserError(f"{address} does not speak TLS: leave out tls:// and --ca.") from None
            raise
