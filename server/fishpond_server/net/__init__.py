"""The sockets of the game's port, and the loop that serves them."""

from .admission import counted_address
from .clock import Clock
from .listener import Listener, listen, shared_host, shared_url, url_of
from .loop import Loop
from .origins import Origin, Origins, parse_origin
from .tls import certified_names, load_context
