import pytest
from standins import Standins


@pytest.fixture
def standins(tmp_path):
    standins = Standins(tmp_path)
    yield standins
    standins.close()
