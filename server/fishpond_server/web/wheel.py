"""The fishpond that is running, as a wheel, so that a visitor can install the very version of the server."""

import re
from base64 import urlsafe_b64encode
from collections.abc import Iterator
from functools import cache
from hashlib import sha256
from importlib.metadata import PackageNotFoundError, distribution
from importlib.util import find_spec
from io import BytesIO
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

_PACKAGES = ("fishpond_protocol", "fishpond_bots", "fishpond_server", "fishpond_clients")
# What running from a clone leaves among the sources.
_STRAY = re.compile(r"\..*|__pycache__|node_modules|target|.*\.(db|db-\w+|log|pem|key)")
_WHEEL = b"Wheel-Version: 1.0\nGenerator: fishpond\nRoot-Is-Purelib: true\nTag: py3-none-any\n"


@cache
def wheel_name() -> str | None:
    """None if fishpond is run from its sources, without having been installed."""
    try:
        return f"fishpond-{distribution('fishpond').version}-py3-none-any.whl"
    except PackageNotFoundError:
        return None


@cache
def wheel() -> bytes:
    installed, data = distribution("fishpond"), BytesIO()
    info = f"fishpond-{installed.version}.dist-info"
    members = dict(_sources()) | {f"{info}/WHEEL": _WHEEL}
    for name in ("METADATA", "entry_points.txt", "licenses/LICENSE"):
        members[f"{info}/{name}"] = (installed.read_text(name) or "").encode()
    record = [
        f"{name},sha256={urlsafe_b64encode(sha256(content).digest()).decode().rstrip('=')},{len(content)}\n"
        for name, content in members.items()
    ]
    members[f"{info}/RECORD"] = "".join([*record, f"{info}/RECORD,,\n"]).encode()
    with ZipFile(data, "w", ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return data.getvalue()


def _sources() -> Iterator[tuple[str, bytes]]:
    for package in _PACKAGES:
        spec = find_spec(package)
        assert spec and spec.origin
        folder = Path(spec.origin).parent
        for path in sorted(folder.rglob("*")):
            inside = path.relative_to(folder.parent)
            if path.is_file() and not (path.is_symlink() or any(map(_STRAY.fullmatch, inside.parts))):
                yield inside.as_posix(), path.read_bytes()
