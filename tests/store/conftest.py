import pytest

from store.db.database import Store


@pytest.fixture
def store(db):
    return Store(db, create=True)
