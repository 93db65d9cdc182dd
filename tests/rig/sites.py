"""Two stores with their pages served: a small one with odd names, and one with many bots."""

from itertools import count

import pytest

from tests.rig.pages import MARKUP, fill, web
from tests.rig.records import played

SIX = ("random", "ann", "W" * 32, ".", "..", "flo")
GO_FISH = [played(n, ("ann", "bob", "random", "ann")[n % 3 :][:2]) for n in range(90)]
FORFEIT = played(90, forfeit=(0, "timeout", 4))
JAMBO = [played(100 + n, SIX, "jambo", versions=(None, MARKUP, "w" * 64, "1", None, None)) for n in range(5)]
TEAMS = [f"team-{number:02}" for number in range(30)]
VERSIONS = ("release-candidate-2026-a", "release-candidate-2026-b")
ONE_JAMBO = played(3, ("ann", "bob"), "jambo")
SIX_SEATS = played(4, ("ann", "bob", "a-name-of-twenty-one", "dot", "eve", "flo"), "jambo")
FORFEIT_OF_THREE = played(5, ("ann", "bob", "cy"), forfeit=(1, "timeout", 4))
PLAIN = played(6)
NUMBERS = count(1000)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pages")
    # In several lots, each a moment of the ratings' history.
    for start in range(0, len(GO_FISH), 15):
        fill(folder, GO_FISH[start : start + 15])
    fill(folder, [FORFEIT, *JAMBO])
    return folder


@pytest.fixture(scope="module")
def site(folder):
    with web(folder) as site:
        yield site


def beats(winner, loser, times=1, **fields):
    """The loser resigns at once, so that no luck is in it."""
    return [played(next(NUMBERS), (winner, loser), forfeit=(1, "resign", 0), **fields) for _ in range(times)]


@pytest.fixture(scope="module")
def crowded(tmp_path_factory):
    folder = tmp_path_factory.mktemp("in-use")
    met = [record for team in TEAMS[1:] for record in beats(TEAMS[0], team)]
    twins = [record for version in VERSIONS for record in beats("pike", "ann", versions=(version, None))]
    fill(folder, [*met, *twins, ONE_JAMBO, SIX_SEATS, FORFEIT_OF_THREE, PLAIN])
    return folder


@pytest.fixture(scope="module")
def crowded_site(crowded):
    with web(crowded) as site:
        yield site
