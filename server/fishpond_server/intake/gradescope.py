"""Who handed in each folder of a Gradescope export."""

from base64 import b64decode
from pathlib import Path
from typing import Any

from fishpond_protocol.errors import UserError
from fishpond_protocol.wording import plain

METADATA = "submission_metadata.yml"


def read_submitters(path: Path) -> dict[str, list[dict[str, str]]]:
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
