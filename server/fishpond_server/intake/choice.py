"""Which of an entry's programs is its bot, and the names that its files had before they were handed in."""

import re
import shlex
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from fishpond_protocol.errors import UserError
from fishpond_protocol.wording import listed, plain

from ..system.files import head
from .detection import Recipe, defines_bot, imported_names

_MANIFESTS = ("bot.toml", "cargo.toml", "go.mod", "pom.xml", "cmakelists.txt", "makefile", "gnumakefile")
_LIKELY = re.compile(r"(my_?)?bot|main")
_UNLIKELY = re.compile(
    r"(?<![a-z])(random|baseline|opponent|example|starter|train|old|backup|copy)s?(?![a-z])"
)
_LINKS = (".url", ".webloc", "link.html", "text.html")
_UNREAD_ARCHIVES = (".rar", ".7z", ".gz", ".bz2", ".xz", ".zst")


def choose(root: Path, recipes: Sequence[Recipe], order_of: Callable[[Path], int]) -> Recipe:
    """Raises UserError where two are equally likely."""

    # A notebook beside a program is its draft, unless it was handed in later.
    newest = max((order_of(each.main) for each in recipes if each.main.suffix != ".ipynb"), default=-1)
    recipes = [each for each in recipes if each.main.suffix != ".ipynb" or order_of(each.main) > newest]

    def likelihood(recipe: Recipe) -> tuple[int, ...]:
        path = recipe.main.relative_to(root)
        stem = "bot" if path.name.lower() in _MANIFESTS else path.stem.lower()
        plausible = not _UNLIKELY.search(str(path).lower())
        exact = {"bot": 2, "main": 1}.get(stem, 0)
        return plausible, bool(_LIKELY.match(stem)), order_of(recipe.main), -len(path.parts), exact

    best = max(map(likelihood, recipes))
    first, *equals = (recipe for recipe in recipes if likelihood(recipe) == best)
    if equals:
        raise UserError(
            f"it has several programs, and nothing tells which is the bot: {_some(root, [first, *equals])}. "
            "Let only the right one be called bot.py, or add a bot.toml that says what to `run`."
        )
    return first


def describe(root: Path, chosen: Recipe, recipes: Sequence[Recipe]) -> list[str]:
    notes = []
    # A lone file needs no word.
    if chosen.keys and (
        len(recipes) > 1 or chosen.keys != {"run": [chosen.main.name]} or [*root.iterdir()][2:]
    ):
        build, run = (_command(chosen.keys.get(key, "")) for key in ("build", "run"))
        steps = [f"is built by `{build}`"] * bool(build) + [f"runs `{run}`"] * bool(run)
        notes.append(f"With no bot.toml, it {', and '.join(steps)}.")
    if others := [recipe for recipe in recipes if recipe is not chosen]:
        notes.append(f"{_some(root, [chosen])} is taken for the bot, and not {_some(root, others, 'or')}.")
    return notes


def no_bot(root: Path) -> UserError:
    names = sorted(path.name for path in root.rglob("*") if path.is_file())
    if not names:
        return UserError("it has no files.")
    for name in names:
        if name.lower().endswith(_UNREAD_ARCHIVES):
            return UserError(
                f"{plain(name)} is an archive of a kind that is not read. Unpack it, or use zip."
            )
    if any(name.lower().endswith(_LINKS) for name in names):
        return UserError("it is a link or typed text, and no program. Hand in the bot's files themselves.")
    return UserError(
        f"it has no program that fishpond can run, only {_few(names, 'and')}. "
        "A bot is a .py file, or has a bot.toml that says what to `run`."
    )


def _command(words: str | list[str]) -> str:
    text = plain(words if isinstance(words, str) else shlex.join(words))
    return text if len(text) <= 200 else f"{text[:197]}..."


def _some(root: Path, recipes: Sequence[Recipe], last: str = "and") -> str:
    return _few([str(recipe.main.relative_to(root)) for recipe in recipes], last)


def _few(names: Sequence[str], last: str) -> str:
    more = [f"{len(names) - 4:,} more"] * (len(names) > 5)
    return listed([*map(plain, names[: 4 if more else 5]), *more], last)


# Notepad and browsers add these, and a course site that takes only documents makes people add them.
_AS_TEXT = re.compile(r"(.+\.(?:py|toml|ipynb|txt))\.(?:txt|json)", re.IGNORECASE)
# What is added to the second file of a name. No module can be imported under such a name.
_NUMBERED = re.compile(r"(\w+)(?: ?\(\d+\)|-\d+)+\.py")


def own_names(files: Sequence[Path]) -> Iterator[tuple[Path, str]]:
    """Each file that plainly had another name, with that name. Of rivals for a name, the later is first."""
    numbered = {path: found[1] for path in files if (found := _NUMBERED.fullmatch(path.name))}
    imported = {name for path in files if numbered and path.suffix == ".py" for name in imported_names(path)}
    for path in sorted(numbered, key=lambda path: (len(path.name), path.name), reverse=True):
        if numbered[path] in imported:
            yield path, f"{numbered[path]}.py"
    for path in files:
        if found := _AS_TEXT.fullmatch(path.name):
            yield path, found[1]
        elif len(files) == 1 and path.suffix.lower() in ("", ".txt", ".py"):
            if head(path, 4) == b"PK\x03\x04":
                yield path, f"{path.stem}.zip"
            elif (
                path.suffix.lower() != ".py" and defines_bot(path) and head(path, 2) not in (b"#!", b"\x7fE")
            ):
                yield path, f"{path.stem}.py"
