import pytest
from starlette.testclient import TestClient
from support.history import as_user

from loopwright.web.guard import Keys
from loopwright.web.server import application
from loopwright.workspace.repo import Repo


@pytest.fixture
def journal(project):
    with as_user(project) as journal:
        yield journal


@pytest.fixture
def keys():
    return Keys()


@pytest.fixture
def client(project, journal, keys):
    """It calls the application in this process, as a browser that has opened the printed address."""
    origin = "http://127.0.0.1:7777"
    client = TestClient(application(Repo(project.path), keys, 7777), origin + keys.home, headers={"Origin": origin})
    client.get(f"{origin}/?token={keys.token}").raise_for_status()
    return client
