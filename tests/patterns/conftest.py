import pytest
from support.npm_registry import NpmRegistry, PythonIndex


@pytest.fixture
def registry(user):
    """`pad` breaks its users in 2.0.0."""
    with NpmRegistry() as registry:
        for version in ("1.0.0", "1.0.1", "1.1.0", "2.0.0"):
            registry.publish("pad", version, f"exports.{'pad' if version < '2' else 'padded'} = (s) => ' ' + s;")
        (user.home / ".npmrc").write_text(f"registry={registry.url}\naudit=false\nupdate-notifier=false\n")
        (user.home / ".yarnrc").write_text(f'registry "{registry.url}"\ndisable-self-update-check true\n')
        yield registry


@pytest.fixture
def index(user):
    with PythonIndex() as index:
        for version in ("1.0.0", "1.0.1", "1.1.0", "2.0.0", "3.0.0rc1"):
            index.publish("dep", version)
        index.publish("dep", "1.0.2", is_yanked=True)
        index.publish("dep", "1.0.3", python=">=4")
        user.env |= {"PIP_INDEX_URL": index.url, "UV_DEFAULT_INDEX": index.url, "POETRY_KEYRING_ENABLED": "false"}
        yield index
