import pytest
from support import fleet


@pytest.fixture(scope="module")
def temporal():
    with fleet.serving(fleet.TemporalServer) as server:
        yield server
