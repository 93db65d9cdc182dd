import pytest

from tests.rig.browser import chromium, visitors


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def visitor(browser):
    with visitors(browser) as visitor:
        yield visitor


@pytest.fixture
def page(visitor):
    return visitor()
