"""TLS as bytes in and bytes out, so that the loop treats every socket alike."""

import ssl
from contextlib import suppress
from typing import Any

from fishpond_protocol.errors import UserError


def load_context(cert: str, key: str | None) -> ssl.SSLContext:
    """Raises UserError."""
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    for path in (cert, key or cert):
        try:
            open(path, "rb").close()
        except OSError as error:
            raise UserError(f"can't read {path}: {error.strerror}.") from None
    try:
        # With a password given, OpenSSL fails on an encrypted key instead of prompting for one.
        context.load_cert_chain(cert, key, password="")
    except ssl.SSLError as error:
        if error.reason == "KEY_VALUES_MISMATCH":
            raise UserError(
                f"the key in {key or cert} does not belong to the certificate in {cert}."
            ) from None
        raise UserError(
            f"can't load {cert} and {key or 'its key'}: both must be PEM, and the key not encrypted."
        ) from None
    return context


def certified_names(context: ssl.SSLContext) -> list[str]:
    """The host names and addresses in a server's certificate. `ssl` decodes only one that it has verified."""
    client = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    client.check_hostname, client.verify_mode = False, ssl.CERT_NONE
    try:
        client.load_verify_locations(cadata=_shake_hands(client, context).getpeercert(binary_form=True))
        client.verify_mode, client.verify_flags = ssl.CERT_REQUIRED, ssl.VERIFY_X509_PARTIAL_CHAIN
        fields: Any = _shake_hands(client, context).getpeercert()
    except ssl.SSLError:
        # It has expired, for one. No browser would take it either.
        return []
    return [name for kind, name in fields.get("subjectAltName", ()) if kind in ("DNS", "IP Address")]


def _shake_hands(client: ssl.SSLContext, server: ssl.SSLContext) -> ssl.SSLObject:
    incoming, outgoing, peer = ssl.MemoryBIO(), ssl.MemoryBIO(), Tls(server)
    stream = client.wrap_bio(incoming, outgoing)
    while True:
        with suppress(ssl.SSLWantReadError):
            stream.do_handshake()
            return stream
        peer.decrypt(outgoing.read())
        incoming.write(peer.encrypt(b""))


class Tls:
    __slots__ = ("_incoming", "_outgoing", "_stream", "_header", "_unread", "begun", "ended")

    def __init__(self, context: ssl.SSLContext) -> None:
        self._incoming, self._outgoing = ssl.MemoryBIO(), ssl.MemoryBIO()
        self._stream = context.wrap_bio(self._incoming, self._outgoing, server_side=True)
        self.begun = False
        #: The peer has sent `close_notify`.
        self.ended = False
        # Of the record that is arriving: its header so far, and how much of its body is still to come.
        self._header, self._unread = b"", 0

    @property
    def mid_record(self) -> bool:
        """OpenSSL keeps part of a record to itself, and does not say so."""
        return bool(self._header or self._unread)

    def decrypt(self, data: bytes) -> bytes:
        """Raises OSError. The handshake's replies come out of `encrypt`."""
        self.begun = True
        self._incoming.write(data)
        self._follow_records(data)
        parts = []
        with suppress(ssl.SSLWantReadError):
            with suppress(ssl.SSLZeroReturnError):
                while part := self._stream.read(1 << 14):
                    parts.append(part)
            self.ended = True
        return b"".join(parts)

    def encrypt(self, data: bytes, last: bool = False) -> bytes:
        # These fail only before the handshake is over or after it has failed, when nothing can be said.
        with suppress(ssl.SSLError):
            if data:
                self._stream.write(data)
            if last:
                self._stream.unwrap()
        return self._outgoing.read()

    def _follow_records(self, data: bytes) -> None:
        data, at = self._header + data, self._unread
        while at + 5 <= len(data):
            at += 5 + int.from_bytes(data[at + 3 : at + 5])
        self._header, self._unread = data[at:], max(0, at - len(data))
