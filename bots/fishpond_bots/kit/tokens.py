"""The token that claims a name: made once, and kept where only its owner can read it."""

import os
import re
from urllib.parse import quote

from fishpond_protocol.errors import UserError
from fishpond_protocol.wire.names import TOKEN_RULE, is_token

from .address import Address


def token_path(address: Address, name: str) -> str:
    """Each server gets its own token, so that one server can't pose as you on another."""
    # A server on this machine is the same store from one run to the next, whichever port it gets.
    here = address.host in ("localhost", "127.0.0.1", "::1")
    server = "localhost" if here else f"{quote(address.host.lower(), safe='')}_{address.port}"
    # Windows takes con.2@localhost for its console, as it goes by what is before the first dot.
    device = os.name == "nt" and re.match(r"(con|prn|aux|nul|com\d|lpt\d)\.", name.lower())
    return os.path.join(home_folder(), "tokens", f"{'%' if device else ''}{name.lower()}@{server}")


def token_for(address: Address, name: str) -> str:
    """FISHPOND_TOKEN if it is set, else the remembered token, made now if need be. Raises UserError."""
    token, source = os.environ.get("FISHPOND_TOKEN"), "FISHPOND_TOKEN"
    if not token:
        source = token_path(address, name)
        try:
            if not os.path.exists(source):
                _create(source)
            with open(source, "rb") as file:
                data = file.read(1024)
        except OSError as error:
            raise UserError(
                f"can't keep a token in {source}: {error.strerror}. Set FISHPOND_HOME or FISHPOND_TOKEN."
            ) from None
        token = data.decode("utf-16" if data[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig", "replace")
    token = token.strip()
    if not is_token(token) or not token.isprintable():
        raise UserError(f"{source} does not hold a token: one line of {TOKEN_RULE}.")
    return token


def own_secret() -> str:
    """A secret of this user's on this machine, made now if need be. Raises UserError."""
    path = os.path.join(home_folder(), "secret")
    try:
        if not os.path.exists(path):
            _create(path)
        with open(path, "rb") as file:
            return file.read(1024).hex()
    except OSError as error:
        raise UserError(f"can't keep a secret in {path}: {error.strerror}. Set FISHPOND_HOME.") from None


def home_folder() -> str:
    settings = os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config")
    return os.environ.get("FISHPOND_HOME") or os.path.join(settings, "fishpond")


def _create(path: str) -> None:
    os.makedirs(os.path.dirname(path), mode=0o700, exist_ok=True)
    draft = f"{path}.{os.urandom(4).hex()}"
    with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "w") as file:
        file.write(os.urandom(24).hex() + "\n")
        file.flush()
        os.fsync(file.fileno())
    # Linking, unlike renaming, lets the first of two copies of a bot win, and both use its token.
    try:
        os.link(draft, path)
    except FileExistsError:
        pass
    except OSError:
        os.replace(draft, path)
        return
    os.remove(draft)
