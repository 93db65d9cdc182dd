"""Upload a bot to a season, and wait for the answer of its check.

The token is FISHPOND_TOKEN, or else the one that fishpond bot uses for that server, made and remembered
if need be. The exit status is 0 if the bot is accepted, 1 if it is rejected, and 2 for anything else.
"""

import argparse
import os
import time
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from fishpond_protocol.errors import UserError
from fishpond_protocol.wire.names import is_name
from fishpond_protocol.wording import plain

from .options import Parser, player_name, whole

if TYPE_CHECKING:
    from ..season_client import SeasonClient

EXAMPLES = [
    "fishpond submit mybot http://pond.example.org:8080/seasons/spring",
    "fishpond submit mybot.zip https://pond.example.org/seasons/spring --name pike",
    "fishpond submit pike https://pond.example.org/seasons/spring --choose 49915e0d7d",
]
_STORED = "It is stored, and counts from when it arrived."


def add_arguments(parser: Parser) -> None:
    parser.add_argument(
        "bot", metavar="BOT", help="a folder, a file, a zip or tar archive, or a command line"
    )
    parser.add_argument("url", metavar="URL", help="the season's page")
    parser.add_argument("--name", type=player_name, help="the name to play under (default: the bot's own)")
    parser.add_argument(
        "--choose",
        metavar="VERSION",
        help="send nothing, and let this earlier upload play; BOT may then be just the name",
    )
    parser.add_argument(
        "--wait",
        type=whole(0),
        default=1800,
        metavar="SECONDS",
        help="how long to wait for the check (default: %(default)s)",
    )
    parser.add_argument("--ca", metavar="FILE", help="with https, trust this certificate")


def run(args: argparse.Namespace) -> int:
    from fishpond_bots.kit.address import Address
    from fishpond_bots.kit.tokens import token_for, token_path

    from ..output import say
    from ..season_client import SeasonClient

    client = SeasonClient(args.url, args.ca)
    only_name = args.choose is not None and (
        args.name or (is_name(args.bot) and not os.path.exists(args.bot))
    )
    own_name, file_name, data, files = (args.bot, "", b"", []) if only_name else _packed(args.bot)
    name, season = args.name or own_name, client.about()
    if type(season.get("port")) is not int:
        raise UserError(f"{client.site} only shows a store, and takes no uploads.")
    server = Address(client.host, season["port"])
    token = token_for(server, name)
    if args.choose is not None:
        chosen = client.progress(name, token, client.choose(name, token, args.choose)["id"])
        print(f"Version {plain(chosen['version'])} of {name} now plays: {client.page}")
        return 0
    say(plain(f"Sending {', '.join(files[:50])}{f' and {len(files) - 50:,} more' * (len(files) > 50)}."))
    if len(data) > season["upload_mb"] * 2**20:
        raise UserError(
            f"it has {len(data):,} bytes, and an upload may have {season['upload_mb'] * 2**20:,}. "
            f"The largest file is {plain(files[0])}. Leave out those that it does not need, or list those "
            "that it does in `sources`."
        )
    upload = client.upload(name, token, file_name, data)
    if upload.get("claimed") and not os.environ.get("FISHPOND_TOKEN"):
        say(
            f"The name {name} is now yours. Its token, which the page needs, is in {token_path(server, name)}"
        )
    say(f"Uploaded {name}. {_STORED} Waiting for its check...")
    answer = _await_check(client, name, token, upload["id"], args.wait)
    print(*map(plain, answer["report"].splitlines()), sep="\n")
    version = f"Version {plain(answer['version'])} of {name}"
    if answer["state"] != "accepted":
        print(f"{version} is rejected. Any earlier good upload goes on playing.")
        return 1
    print(f"{version} is accepted{', but another upload plays' * (not answer['playing'])}: {client.page}")
    return 0


def _packed(text: str) -> tuple[str, str, bytes, list[str]]:
    """The bot's own name, its file's name and bytes, and the files in that."""
    from fishpond_server.intake import stem_of
    from fishpond_server.projects import (
        MAX_PACKED_MB,
        files_in,
        manifest_in,
        name_from,
        pack,
        resolve,
        zipped,
    )

    path = Path(text).expanduser().absolute()
    try:
        if text.strip() and os.path.isdir(path) and not manifest_in(path):
            return name_from(path.resolve().name), "bot.zip", *zipped(path, list(files_in(path)), {})
        if os.path.isfile(path) and path.suffix.lower() != ".py" and path.name.lower() != "bot.toml":
            if path.stat().st_size > MAX_PACKED_MB * 2**20:
                raise UserError(f"{plain(text)} is too large to upload.")
            return name_from(stem_of(path.name)), plain(path.name), path.read_bytes(), [path.name]
    except OSError as error:
        raise UserError(f"can't read {plain(text)}: {error.strerror}.") from None
    if (program := resolve(text)).house or program.remote:
        kind = "a house bot" if program.house else "a service"
        raise UserError(f"{program.name} is {kind}. Upload one of your own: see fishpond new.")
    return program.name, "bot.zip", *pack(program, to_store=True)


def _await_check(client: "SeasonClient", name: str, token: str, upload: str, seconds: int) -> dict[str, Any]:
    """It outlasts a restart of the server."""
    from ..season_client import NoAnswer

    began = time.monotonic()
    while True:
        with suppress(NoAnswer):
            if (answer := client.progress(name, token, upload))["state"] != "waiting":
                return answer
        if (waited := time.monotonic() - began) >= seconds:
            raise UserError(f"it has not been checked yet. {_STORED} The answer will be on {client.page}")
        time.sleep(min(0.2 + waited / 20, 3))
