"""Showing a command that the user may type."""

import shlex
import sys
from collections.abc import Iterable


def for_shell(words: Iterable[str]) -> str:
    if sys.platform == "win32":
        # cmd knows only double quotes, and a backslash is no escape there or in PowerShell.
        return " ".join(word if _is_bare(word) else '"' + word.replace('"', '""') + '"' for word in words)
    return shlex.join(words)


def _is_bare(word: str) -> bool:
    return bool(word) and all(letter.isalnum() or letter in "-_.:/\\" for letter in word)
