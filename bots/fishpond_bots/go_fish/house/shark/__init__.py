"""The strongest house bot. docs/strategy.md says how it plays."""

from .bot import Shark, advise

__all__ = ["Shark", "advise"]
