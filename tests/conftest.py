import pytest

pytest.register_assert_rewrite("support")

from support.project import User  # noqa: E402


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_make_scheduler(config, log):
    """Each file goes to one worker, so that what its tests share, such as Go's build cache, is built once."""
    from xdist.scheduler import LoadFileScheduling

    return LoadFileScheduling(config, log)


@pytest.fixture
def user(tmp_path):
    user = User(tmp_path)
    yield user
    for process in user.started:
        process.kill()
        process.wait()


@pytest.fixture
def project(user):
    """A pytest project whose `add` subtracts."""
    return user.project()


@pytest.fixture
def quick_check(user):
    """For tests that are not about the checks: a `fix` starts pytest five times, and this saves them all."""
    user.prefers_quick_check = True


@pytest.fixture
def github(project):
    """A loopback GitHub, which is the project's `origin`."""
    from support.github import GitHubServer

    with GitHubServer(project) as server:
        yield server


@pytest.fixture(scope="session")
def postgres_server():
    from support import fleet

    with fleet.serving(fleet.PostgresServer) as server:
        # Not the usual default, under which writers that take turns would see each other's work by luck.
        fleet.sql(f"{server.address}/postgres", "ALTER ROLE app SET default_transaction_isolation = 'repeatable read'")
        yield server
