import pytest

from tests.support.feeds import Feed


@pytest.fixture
def feed(owner):
    return Feed(owner)
