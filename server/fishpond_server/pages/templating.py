"""The templates, their wording of numbers and times, and the files that pages load."""

import re
from base64 import b64encode
from datetime import datetime
from functools import cache
from hashlib import sha256
from importlib.resources import files

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from fishpond_protocol.errors import BadRules
from fishpond_protocol.game.ruleset import paragraphs
from fishpond_protocol.game.telling import describe_forfeits, seat_names
from fishpond_protocol.games.built_in import is_built_in, title_of
from fishpond_protocol.games.go_fish.variants import GAMES, SWITCHES
from fishpond_protocol.wording import (
    LIKENESS_EXPLAINED,
    LUCK_EXPLAINED,
    PLACE_EXPLAINED,
    SCORES_EXPLAINED,
    SHARE_EXPLAINED,
    counted,
    listed,
    ordinal,
    percent,
    plain,
    signed,
)

from ..store import Store
from ..system.text import for_shell
from . import links

ASSETS = {
    "site.css": "text/css",
    "tables.css": "text/css",
    "viewer.css": "text/css",
    "felt.css": "text/css",
    "play.css": "text/css",
    "season.css": "text/css",
    "site.js": "text/javascript",
    "viewer.js": "text/javascript",
    "play.js": "text/javascript",
    "season.js": "text/javascript",
    "icon.svg": "image/svg+xml",
}
CAUSES = {
    "timeout": "Out of time",
    "illegal": "Illegal moves",
    "disconnect": "Crashed or cut off",
    "resign": "Resigned",
}


def render(template: str, **values: object) -> str:
    return _templates.get_template(template).render(values)


def prepare_templates(can_play: bool) -> None:
    """Compile every template now, so that no visitor waits for that."""
    _templates.globals["can_play"] = can_play
    for template in _templates.list_templates():
        _templates.get_template(template)


@cache
def asset(name: str) -> str:
    return bundle(name) if name.endswith(".js") else (files(__package__) / "assets" / name).read_text("utf-8")


def rules_in(store: Store, game: str) -> str:
    """In words, for a ladder's or a season's page."""
    try:
        return store.game(game).rules
    except BadRules:
        return "This game is not at hand on the machine that made this page."


@cache
def _digest(name: str) -> bytes:
    return sha256(asset(name).encode()).digest()


def _milliseconds(ms: float | None) -> str:
    return "–" if ms is None else f"{ms:.2f} ms" if ms < 10 else f"{ms:,.0f} ms"


def _when(ended: str) -> Markup:
    """The page's script rewrites it in the reader's own time."""
    time = datetime.fromisoformat(ended)
    text = f"{time.day} {time:%b %Y, %H:%M} UTC"
    return Markup('<time datetime="{}">{}</time>').format(time.isoformat(timespec="seconds"), text)


_templates = Environment(
    loader=PackageLoader(__package__),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_templates.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "ensure_ascii": False}
_templates.tests["built_in"] = is_built_in
_templates.filters.update(
    for_shell=lambda word: for_shell([word]),
    counted=counted,
    elo=lambda rating: str(round(rating)).replace("-", "−"),
    game_title=title_of,
    listed=listed,
    ms=_milliseconds,
    number="{:,}".format,
    percent=lambda share: "–" if share is None else percent(share),
    place=ordinal,
    plain=plain,
    plain_lines=lambda text: "\n".join(map(plain, text.splitlines())),
    signed=lambda number, digits=1: signed(number, digits).replace("-", "−"),
    when=_when,
)
_templates.globals.update(
    CAUSES=CAUSES,
    LUCK_EXPLAINED=LUCK_EXPLAINED,
    PLACE_EXPLAINED=PLACE_EXPLAINED,
    SCORES_EXPLAINED=SCORES_EXPLAINED,
    SHARE_EXPLAINED=SHARE_EXPLAINED,
    LIKENESS_EXPLAINED=LIKENESS_EXPLAINED,
    GAMES=GAMES,
    SWITCHES=SWITCHES,
    alone=False,
    can_play=False,
    asset_link=lambda name: f"/assets/{name}?v={_digest(name).hex()[:12]}",
    asset_hash=lambda name: f"'sha256-{b64encode(_digest(name)).decode()}'",
    asset_text=lambda name: Markup(asset(name)),
    bot_link=links.bot_link,
    describe_forfeits=describe_forfeits,
    ladder_link=links.ladder_link,
    match_link=links.match_link,
    name_link=links.name_link,
    paragraphs=paragraphs,
    seat_names=seat_names,
)


_IMPORT = re.compile(r'^import (\{[\w\s,]+\}) from "\./(\w+)\.js";$', re.M)
_EXPORT = re.compile(r"^export ((?:const|class|(?:async )?function) (\w+))", re.M)


def bundle(entry: str) -> str:
    """Each module once, after those that it imports, and in a scope of its own."""
    modules: dict[str, str] = {}

    def add(name: str) -> None:
        source = (files(__package__) / "scripts" / f"{name}.js").read_text("utf-8")
        for _, imported in _IMPORT.findall(source):
            if imported not in modules:
                add(imported)
        exports = ", ".join(exported for _, exported in _EXPORT.findall(source))
        body = _EXPORT.sub(r"\1", _IMPORT.sub(r"const \1 = \2_js;", source))
        modules[name] = f"const {name}_js = (() => {{\n{body}\nreturn {{ {exports} }};\n}})();\n"

    add(entry.removesuffix(".js"))
    return "\n".join(modules.values())
