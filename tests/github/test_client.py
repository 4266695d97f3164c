import os
import time
from unittest import mock

import pytest
import stamina
from support.github import TOKEN

from loopwright.core.errors import UsageError
from loopwright.core.tokens import github_token
from loopwright.github.address import locate
from loopwright.github.client import GitHubError, connect

DOTCOM = "https://api.github.com"


@pytest.fixture(autouse=True)
def no_pauses():
    with stamina.set_testing(True, attempts=3):
        yield


@pytest.mark.parametrize(
    ("remote", "env", "api", "repo"),
    [
        ("https://github.com/a/b.js.git", {"GITHUB_REPOSITORY": "x/y"}, DOTCOM, "a/b.js"),
        ("https://me:secret@GitHub.com/a/b/", {}, DOTCOM, "a/b"),
        ("git@github.com:a/b.git", {}, DOTCOM, "a/b"),
        ("ssh://git@ssh.github.com:443/a/b", {}, DOTCOM, "a/b"),
        ("ssh://git@git.corp.test:2222/a/b", {}, "https://git.corp.test/api/v3", "a/b"),
        ("https://git.corp.test:8443/a/b", {}, "https://git.corp.test:8443/api/v3", "a/b"),
        ("git@corp.ghe.com:a/b", {}, "https://api.corp.ghe.com", "a/b"),
        ("git@work:a/b", {"GH_REPO": "github.com/x/y"}, DOTCOM, "x/y"),
        (
            "/srv/b.git",
            {"GITHUB_REPOSITORY": "x/y", "GITHUB_API_URL": "https://c.test/v3/"},
            "https://c.test/v3",
            "x/y",
        ),
    ],
)
def test_a_remote_names_its_repository(remote, env, api, repo):
    with mock.patch.dict(os.environ, env, clear=True):
        found = locate(remote)
    assert (found.api, f"{found.owner}/{found.name}") == (api, repo)


def test_a_token_is_only_for_its_own_host(tmp_path):
    (tmp_path / "gh").write_text('#!/bin/sh\n[ "$4" = stored.test ] && echo from-gh || echo "$GH_ENTERPRISE_TOKEN"')
    (tmp_path / "gh").chmod(0o755)
    env = {"PATH": str(tmp_path), "GH_TOKEN": "cloud", "GH_ENTERPRISE_TOKEN": "corp", "GH_HOST": "corp.test"}
    with mock.patch.dict(os.environ, env, clear=True):
        hosts = ("github.com", "corp.test", "stored.test", "github.com.other.test")
        assert [github_token(host) or None for host in hosts] == ["cloud", "corp", "from-gh", None]
        with pytest.raises(UsageError, match=r"no GitHub token for other\.test"):
            connect("https://other.test/a/b", tmp_path)
        with pytest.raises(UsageError, match="Set GH_REPO"):
            connect("/srv/b.git", tmp_path)


def test_an_unchanged_page_is_not_sent_again_and_a_full_one_hides_no_further_page(github):
    def listed():
        return len(github.client().pages("issues", direction="asc"))

    for number in range(100):
        github.issue(f"Bug {number}")
    assert listed() == 100
    github.issue(f"It holds ghp_{'a' * 36}")
    assert listed() == listed() == 101
    assert [request.status for request in github.requests[-2:]] == [304, 200]
    assert not any("ghp_" in file.read_text() or TOKEN in file.read_text() for file in github.remote.glob("etags/*"))


@pytest.mark.parametrize("status", [502, 0])
def test_a_read_is_tried_again_and_a_post_is_not(github, status):
    github.fail("GET", status=status, nth=1)
    github.fail("POST", status=status, after=True)
    assert github.client().get("")["name"] == "calc"
    with pytest.raises(GitHubError) as raised:
        github.client().send("POST", "issues", {"title": "Once"})
    assert (raised.value.is_transient, len(github.issues)) == (True, 1)


@pytest.mark.parametrize("secondary", [False, True])
def test_nothing_is_sent_until_a_rate_limit_ends(github, monkeypatch, secondary):
    github.rate_limit(600, secondary, nth=1)
    for _ in range(2):
        with pytest.raises(GitHubError, match="rate limit") as raised:
            github.client().get("")
    assert len(github.requests) == 1 and raised.value.is_transient
    monkeypatch.setattr(time, "time", lambda: raised.value.retry_at)
    github.rate_limit(0, secondary=True, nth=1)
    assert github.client().send("POST", "issues", {"title": "A short limit is sat out"})["number"] == 1


def test_a_redirect_is_followed_only_within_the_api(github):
    github.fail("GET", "issues/9", 301, headers={"location": "/repos/acme/calc/issues/1"})
    github.fail("GET", "issues/8", 302, headers={"location": f"{github.log_url}/logs/1"})
    github.fail("GET", "issues", 403, message="Resource not accessible by integration")
    github.issue("Moved")
    assert github.client().get("issues/9")["title"] == "Moved"
    for path, said in (("issues/8", "302"), ("issues", "not accessible by integration. Give the token")):
        with pytest.raises(GitHubError, match=said) as raised:
            github.client().get(path)
        assert not raised.value.is_transient
    assert not github.sent("GET", "/logs/.*")
