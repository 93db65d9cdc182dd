"""Who a client is, as its `hello` established."""

from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True, eq=False)
class LaunchToken:
    """Admits a bot that this process started. It is never stored and claims no name."""

    secret: str
    name: str
    version: str | None
    house: bool
    #: Told whether the bot is connected and queued, each time it says `hello`, queues or disconnects.
    on_change: Callable[[bool], None]
    #: If its process dies, another is started with this token, and takes its matches over.
    restarts: bool
    #: It depends on a service. A match of its that is aborted is nobody's fault, and is not kept.
    remote: bool = False
    unclocked: bool = False


class Identity:
    __slots__ = ("name", "key", "version", "launch_token", "house", "token_digest", "sent_token")

    def __init__(
        self, name: str, version: str | None, token_digest: bytes, launch_token: LaunchToken | None = None
    ) -> None:
        self.name = name
        self.key = name.lower()
        self.version = version
        self.launch_token = launch_token
        self.house = launch_token is not None and launch_token.house
        #: Empty while the name is not claimed. Another session may claim it later.
        self.token_digest = token_digest
        self.sent_token = bool(token_digest)
