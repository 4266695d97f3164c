import pytest
from engine.standing.crew import FILES
from support import fleet


@pytest.fixture(scope="session")
def postgres():
    with fleet.serving(fleet.PostgresServer) as server:
        yield server


@pytest.fixture(scope="session")
def temporal():
    with fleet.serving(fleet.TemporalServer) as server:
        yield server


@pytest.fixture
def project(user, postgres, temporal):
    project = user.project(FILES)
    project.remote = fleet.join(project, postgres, temporal)
    return project
