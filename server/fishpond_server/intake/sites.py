"""How Canvas, Moodle, Gradescope and Blackboard name what students hand in."""

import os
import re
from base64 import b64decode
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from fishpond_protocol.errors import UserError
from fishpond_protocol.wording import plain

from ..system.files import head
from ..system.text import decode_text
from .entry import Upload

#: What is known of a student, by kind: "name", and the kinds of id in `joining.KINDS`.
Student = dict[str, str]

METADATA = "submission_metadata.yml"

_CANVAS = re.compile(
    r"(?P<early>LATE_(?=anon_))?(?P<label>.*?)_(?P<late>(?i:late)_)?(?P<user>[1-9]\d*|(?<=anon_)\w{5})_"
    r"(?:(?P<file>[1-9]\d{0,18})_(?P<name>.+)|(?P<typed>(?:link|text)\.html))"
)
# Canvas adds a number, or a UUID, before the name's ending: a second model.pkl.gz is model-1.pkl.gz.
_RESUBMITTED = re.compile(
    r"(.+?)-(?:(\d{1,2})|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})((?:\.\w+\.(?:gz|bz2|xz|zst)|\.[^.]*)?)"
)
_MOODLE = re.compile(r"(?P<label>.+?)_(?P<id>\d+)_assignsubmission_(?P<kind>[a-z]+)(?:_(?P<name>.*))?")
_GRADESCOPE = re.compile(r"submission_(\d{1,18})")
_BLACKBOARD = re.compile(r"(?P<who>.+?)_attempt_(?P<time>\d{4}(?:-\d\d){5})(?:\.txt|_(?P<name>.+))")
_RECEIPT = re.compile(r"[^:\n]{1,30}: *([^\n]{0,200}?) *\(([^()\s]{1,100})\)")


@dataclass
class Submission:
    """All that one student, or one group, handed in."""

    #: Tells the entrant from every other, and is the same in every download.
    key: str
    #: What its name is made from.
    label: str
    students: list[Student]
    #: Its files and folders in the download.
    paths: list[Path] = field(default_factory=list)
    #: Those that count.
    uploads: list[Upload] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    #: The `name` in its bot.toml, where it may choose one; None if that can't be read.
    asked: str | None = ""


def from_site(paths: Sequence[Path]) -> tuple[str, list[Submission]]:
    """The site whose names these are, and its submissions. Paths that are nobody's are left to the caller."""
    for site, read in _SITES.items():
        if found := read(paths):
            return site, found
    return "", []


def _matches(pattern: re.Pattern[str], paths: Iterable[Path]) -> list[tuple[Path, re.Match[str]]]:
    return [(path, found) for path in paths if (found := pattern.fullmatch(path.name))]


def _grouped(
    pattern: re.Pattern[str], group: str | int, paths: Iterable[Path]
) -> dict[str, list[tuple[Path, re.Match[str]]]]:
    groups = defaultdict(list)
    for path, found in _matches(pattern, paths):
        groups[found[group]].append((path, found))
    return groups


def _canvas(paths: Sequence[Path]) -> list[Submission]:
    users = _grouped(_CANVAS, "user", paths)
    if not _is_canvas(list(users.values()), paths):
        return []
    submissions = []
    for user, files in users.items():
        label = files[-1][1]["label"]
        named = label not in ("", "anon")
        student = {"user": user} | ({"name": label} if named else {})
        uploads = [_canvas_upload(path, found) for path, found in files]
        notes = ["Canvas marks it as late."] * any(found["late"] or found["early"] for _, found in files)
        label = label if named else f"{label or 'student'}-{user}"
        submissions.append(Submission(f"canvas:{user}", label, [student], _paths(files), uploads, notes))
    return submissions


def _is_canvas(users: Sequence[Sequence[tuple[Path, re.Match[str]]]], paths: Sequence[Path]) -> bool:
    """Bots with names such as mcts_100_5_fast.py fit the pattern too, but not one number to each word."""
    labels = [{found["label"] for _, found in files} for files in users]
    named = [min(each) for each in labels if each.isdisjoint(("", "anon"))]
    namesakes = len(named) - len(set(named))
    one_each = sum(map(len, labels)) < 1.25 * len(labels) and 2 * namesakes < len(labels)
    others = {path for path in paths if path.suffix.lower() not in (".csv", ".md", ".txt", ".html", ".pdf")}
    ours = {path for files in users for path, _ in files}
    return one_each and len(ours) > len(others - ours)


def _canvas_upload(path: Path, found: re.Match[str]) -> Upload:
    name = found["name"] or found["typed"]
    again = _RESUBMITTED.fullmatch(name)
    order = 100 * int(found["file"] or 0)
    if not again:
        return Upload(path, name, order)
    return Upload(path, again[1] + again[3], order + int(again[2] or 0), name)


def _moodle(paths: Sequence[Path]) -> list[Submission]:
    submissions = []
    for number, files in _grouped(_MOODLE, "id", paths).items():
        name = files[0][1]["label"]
        # With blind marking, everyone is "Participant", or its translation.
        blind = " " not in name.strip() and name.lower().startswith(("particip", "teilnehm", "deelnem"))
        student = {"participant": number} | ({} if blind else {"name": name})
        uploads = [Upload(path, found["name"] or path.name) for path, found in files]
        label = f"{name}-{number}" if blind else name
        submissions.append(Submission(f"moodle:{number}", label, [student], _paths(files), uploads))
    return submissions


def _gradescope(paths: Sequence[Path]) -> list[Submission]:
    folders = _matches(_GRADESCOPE, paths)
    metadata = next((path for path in paths if path.name == METADATA and not path.is_symlink()), None)
    if not folders or not metadata:
        return []
    submitters = _read_submitters(metadata)
    submissions: dict[str, Submission] = {}
    for path, found in sorted(folders, key=lambda each: -int(each[1][1])):
        students = [student | {"submission": found[1]} for student in submitters.get(path.name) or [{}]]
        # A resubmission gets a new number, so the students themselves are the key.
        ids = (each.get("email") or each.get("sid") or each.get("name") or path.name for each in students)
        key = f"gradescope:{' '.join(sorted(map(str.lower, ids)))}"
        if key in submissions:
            submissions[key].paths.append(path)
            submissions[key].notes.append(f"The earlier {path.name} is left out.")
        else:
            label = "+".join(each.get("name") or path.name for each in students)
            submissions[key] = Submission(key, label, students, [path], [Upload(path, path.name)])
    return list(submissions.values())


def _blackboard(paths: Sequence[Path]) -> list[Submission]:
    users = _grouped(_BLACKBOARD, "who", paths)
    # Both the title and a username may have underscores in them.
    title = os.path.commonprefix(list(users)).rpartition("_")[0]  # noqa: RUF071 (text, not paths)
    submissions = []
    for who, files in users.items():
        latest = max(found["time"] for _, found in files)
        uploads = [Upload(path, m["name"]) for path, m in files if m["time"] == latest and m["name"]]
        student = {"username": who[len(title) + 1 :] if title else who.rpartition("_")[2]}
        for path, found in files:
            if not found["name"] and not path.is_symlink():
                receipt = _RECEIPT.match(decode_text(head(path, 1024)))
                if receipt and who.endswith(f"_{receipt[2]}"):
                    student = {"username": receipt[2], "name": receipt[1]}
        notes = [f"Only its latest attempt counts, that of {latest}."] * any(
            m["time"] < latest for _, m in files
        )
        username = student["username"]
        submissions.append(
            Submission(f"blackboard:{username}", username, [student], _paths(files), uploads, notes)
        )
    return submissions


def _paths(files: Iterable[tuple[Path, re.Match[str]]]) -> list[Path]:
    return [path for path, _ in files]


# Canvas is last, since the others' names may have numbers in them too.
_SITES: dict[str, Callable[[Sequence[Path]], list[Submission]]] = {
    "Gradescope": _gradescope,
    "Moodle": _moodle,
    "Blackboard": _blackboard,
    "Canvas": _canvas,
}


def _read_submitters(path: Path) -> dict[str, list[dict[str, str]]]:
    """By folder, each submitter's "name", "sid" and "email", where they are given."""
    import yaml

    try:
        with path.open("rb") as file:
            # Nodes, so that no tag in it makes an object, and an id keeps its leading zeros.
            top = yaml.compose(file, Loader=getattr(yaml, "CBaseLoader", yaml.BaseLoader))
        return {
            folder: list(map(_submitter, _table(about)["submitters"].value))
            for folder, about in _table(top).items()
        }
    except (OSError, yaml.YAMLError, AttributeError, KeyError, TypeError, ValueError) as error:
        cause = getattr(error, "strerror", None) or "it is not as Gradescope writes it"
        raise UserError(f"can't read {plain(str(path))}: {cause}. Export the submissions again.") from None


def _table(node: Any) -> dict[str, Any]:
    """Ruby writes a key as :key."""
    return {key.value.lstrip(":"): value for key, value in node.value}


def _submitter(node: Any) -> dict[str, str]:
    found = {
        key: b64decode(value.value).decode(errors="replace") if value.tag.endswith("binary") else value.value
        for key, value in _table(node).items()
        if key in ("name", "sid", "email")
    }
    return {key: text.strip() for key, text in found.items() if text.strip() not in ("", "~", "null")}
