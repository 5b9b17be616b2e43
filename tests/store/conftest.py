import pytest

from store.database import Store


@pytest.fixture
def store(db):
    return Store(db, create=True)
