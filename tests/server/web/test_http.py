"""Visitors are served apart from each other."""

import socket
from contextlib import closing, suppress
from http.client import HTTPConnection

from tests.rig.pages import fill, web

# Hypercorn fails at this setting, which is not base64.
FAULTY = b"GET / HTTP/1.1\r\nHost: x\r\nConnection: Upgrade\r\nUpgrade: h2c\r\nHTTP2-Settings: AAMAA\r\n\r\n"


def test_a_connection_that_fails_takes_no_other_with_it(tmp_path):
    fill(tmp_path, [])
    with web(tmp_path) as site, closing(HTTPConnection(site.removeprefix("http://"), timeout=60)) as steady:
        for _ in range(3):
            steady.request("GET", "/healthz")
            assert steady.getresponse().read() == b"ok\n"
            with (
                socket.create_connection((steady.host, steady.port), timeout=60) as other,
                suppress(ConnectionError),
            ):
                other.sendall(FAULTY)
                while other.recv(1000):
                    pass
