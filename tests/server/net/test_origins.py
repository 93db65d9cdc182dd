"""Which pages may open a WebSocket."""

import socket
import ssl

import pytest
import trustme

from fishpond_protocol.errors import UserError
from fishpond_server.net.origins import Origins, parse_origin
from fishpond_server.net.tls import certified_names


@pytest.mark.parametrize(
    ("origin", "reached", "admitted"),
    [
        (None, "192.0.2.7", True),
        ("http://192.0.2.7:8080", "192.0.2.7", True),
        ("http://192.0.2.7:8080", "::ffff:192.0.2.7", True),
        ("http://[2001:db8::7]:8080", "2001:db8:0::7", True),
        ("http://localhost:8080", "127.0.0.1", True),
        ("http://pond.lan:8080", "192.0.2.7", True),
        (f"http://{socket.gethostname()}:8080", "192.0.2.7", True),
        ("https://pond.example.org", "127.0.0.1", True),
        # The visitor's own machine, which is not ours.
        ("http://localhost:8080", "192.0.2.7", False),
        ("http://192.0.2.8:8080", "192.0.2.7", False),
        ("http://192.0.2.7:8081", "192.0.2.7", False),
        ("https://192.0.2.7:8080", "192.0.2.7", False),
        ("http://pond.example.org", "127.0.0.1", False),
        ("https://pond.example.org.evil.example", "127.0.0.1", False),
        ("http://evil.example@192.0.2.7:8080", "192.0.2.7", False),
        ("http://192.0.2.7:8080, http://evil.example", "192.0.2.7", False),
        ("null", "127.0.0.1", False),
        ("", "127.0.0.1", False),
    ],
)
def test_only_our_own_pages_and_allowed_ones_are_admitted(origin, reached, admitted):
    origins = Origins()
    assert origins.admits(origin, reached) == (origin is None)
    origins.add_pages("http", 8080, ["Pond.LAN"])
    origins.allowed.add(parse_origin(" HTTPS://Pond.Example.org:443/play "))
    assert origins.admits(origin, reached) == admitted


@pytest.mark.parametrize(
    "url", ["pond.example.org", "*", "https://*.example.org", "null", "http://a:b", "ws://a"]
)
def test_what_is_not_one_site_cannot_be_allowed(url):
    with pytest.raises(UserError, match="not the address of one site"):
        parse_origin(url)


def test_a_certificate_gives_its_names():
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    trustme.CA().issue_cert("pond.example.org", "192.0.2.7").configure_cert(context)
    assert certified_names(context) == ["pond.example.org", "192.0.2.7"]
