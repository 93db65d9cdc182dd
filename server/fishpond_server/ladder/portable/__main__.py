"""The process of child.py."""

from ...system.children import shared_sockets
from .child import answer_parent

if __name__ == "__main__":
    answer_parent(*shared_sockets())
