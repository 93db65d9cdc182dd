"""What a name, a version and a token look like. Two names that differ only in case are one name."""

import re

NAME_RULE = "1 to 32 ASCII letters, digits, '-', '_' and '.'"
VERSION_RULE = "up to 64 printable characters"
TOKEN_RULE = "16 to 128 characters"
TABLE_RULE = "1 to 64 printable characters"

_NAME_CHARACTERS = frozenset("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_.")


def is_name(text: object) -> bool:
    return isinstance(text, str) and 1 <= len(text) <= 32 and _NAME_CHARACTERS.issuperset(text)


def name_like(text: str) -> str:
    """As much of a text as is fit for a name. It may be empty, or too long."""
    from anyascii import anyascii

    return re.sub(r"[^A-Za-z0-9_.-]+", "-", anyascii(text)).strip("-.")


def is_version(text: object) -> bool:
    return isinstance(text, str) and len(text) <= 64 and text.isprintable()


def is_token(text: object) -> bool:
    return isinstance(text, str) and 16 <= len(text) <= 128


def is_table(text: object) -> bool:
    return is_version(text) and text != ""
