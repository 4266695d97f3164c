"""One thin client for github.com and Enterprise. A read is complete or it raises; it is never quietly empty.

It names no API version, since older Enterprise servers refuse the newer ones. Callers use only the fields that
2022-11-28 and 2026-03-10 share.
"""

import hashlib
import json
import os
import time
from functools import cache as once
from pathlib import Path
from typing import Any

import httpx2
import stamina

from loopwright.core.errors import UsageError
from loopwright.core.redact import redact
from loopwright.core.tokens import github_token, is_cloud
from loopwright.github.address import Address, locate
from loopwright.github.cache import Cache
from loopwright.github.errors import GitHubError, rate_limited, refusal

__all__ = ["GitHub", "GitHubError", "connect"]

PAGE = 100
ATTEMPTS = 3
REDIRECTS = 5
SHORT_WAIT = 10
"""A rate limit that ends within so many seconds is sat out. A longer one is the caller's to wait for."""
LONGEST_DOWNLOAD = 4 << 20
REPEATABLE = ("GET", "PATCH")

stamina.instrumentation.set_on_retry_hooks([])


def connect(remote_url: str, cache: Path) -> "GitHub":
    address = locate(remote_url)
    if not (token := github_token(address.host)):
        is_named = is_cloud(address.host) or os.environ.get("GITHUB_API_URL")
        variables = "GH_TOKEN" if is_named else "GH_HOST and GH_ENTERPRISE_TOKEN"
        remedy = f"Run `gh auth login --hostname {address.host}`, or set {variables}."
        raise UsageError(f"There is no GitHub token for {address.host}.", remedy)
    if not (token.isascii() and token.isprintable()):
        raise UsageError(f"The GitHub token for {address.host} has characters that no token has.", "Copy it again.")
    stored = Cache(cache)
    stored.prune()
    return GitHub(address, token, stored)


@once
def _http() -> httpx2.Client:
    return httpx2.Client(headers={"accept": "application/vnd.github+json", "user-agent": "loopwright"}, timeout=30)


class GitHub:
    """One repository. A path is relative to /repos/OWNER/NAME unless it starts with a slash."""

    def __init__(self, address: Address, token: str, cache: Cache) -> None:
        self.owner, self.name, self.cache = address.owner, address.name, cache
        self.permissions: dict[str, str] = {}
        """By login, for as long as this connection is used."""
        self._api, self._token = address.api, token
        self._limit_key = f"limit {address.api} {hashlib.sha256(token.encode()).hexdigest()}"

    def get(self, path: str, **params: Any) -> Any:
        return self._read(self._url(path, params))[0]

    def pages(self, path: str, key: str = "", **params: Any) -> list[Any]:
        """Every entry of a listing. `key` names the list, where the reply is an object."""
        url: httpx2.URL | None = self._url(path, {"per_page": PAGE} | params)
        entries: dict[Any, Any] = {}
        while url:
            body, following = self._read(url, key)
            if not isinstance(page := _entries(body, key), list):
                raise GitHubError(f"GitHub's answer to GET {url.path} holds no list.", "Try again later.")
            # An entry that is added during the read pushes another onto the next page as well.
            entries |= {entry.get("id", len(entries) + place): entry for place, entry in enumerate(page)}
            url = httpx2.URL(following) if following else None
            if url and not self._is_api(url):
                raise GitHubError(f"The next page of {path} is on another host, {url.host}.", "Check GITHUB_API_URL.")
        if key and len(entries) < body.get("total_count", 0):
            raise GitHubError(f"GitHub listed {len(entries)} of {body['total_count']} {key}.", "Try again later.")
        return list(entries.values())

    def send(self, method: str, path: str, body: Any = None) -> Any:
        """After a transient error a POST, PUT or DELETE may have taken effect: look before sending it again."""
        return _parsed(self._request(method, self._url(path), body, may_repeat=method in REPEATABLE))

    def query(self, text: str, **variables: Any) -> Any:
        """Read by GraphQL what REST does not tell. `$owner` and `$name` are given."""
        url = httpx2.URL(self._api.removesuffix("/v3") + "/graphql")
        asked = {"query": text, "variables": {"owner": self.owner, "name": self.name} | variables}
        answer = _parsed(self._request("POST", url, asked))
        if errors := answer.get("errors"):
            raise GitHubError(f"GitHub could not answer a query: {errors[0].get('message')}")
        return answer["data"]

    def download(self, path: str) -> str:
        """The end of a text, such as a log."""
        return self._request("GET", self._url(path), keep=LONGEST_DOWNLOAD).content.decode("utf-8-sig", "replace")

    def _url(self, path: str, params: dict[str, Any] | None = None) -> httpx2.URL:
        whole = path if path.startswith("/") else f"/repos/{self.owner}/{self.name}/{path}".rstrip("/")
        url = httpx2.URL(self._api + whole)
        return url.copy_merge_params(params) if params else url

    def _is_api(self, url: httpx2.URL) -> bool:
        api = httpx2.URL(self._api)
        return (url.scheme, url.host, url.port) == (api.scheme, api.host, api.port)

    def _read(self, url: httpx2.URL, key: str = "") -> tuple[Any, str | None]:
        """The reply and the address of its next page."""
        kept = self.cache.get(str(url))
        response = self._request("GET", url, headers={"if-none-match": kept["etag"]} if kept else {})
        if response.status_code == 304:
            return kept["body"], kept["next"]
        body, following = _parsed(response), response.links.get("next", {}).get("url")
        # An ETag covers the body alone, and a full last page keeps its body when a further page appears.
        may_grow = not following and isinstance(page := _entries(body, key), list) and len(page) >= PAGE
        if (etag := response.headers.get("etag")) and not may_grow and redact(response.text) == response.text:
            self.cache.put(str(url), {"etag": etag, "body": body, "next": following})
        return body, following

    def _request(
        self,
        method: str,
        url: httpx2.URL,
        body: Any = None,
        headers: dict[str, str] | None = None,
        may_repeat: bool = True,
        keep: int = 0,
    ) -> httpx2.Response:
        def wait(error: BaseException) -> bool | float:
            if not isinstance(error, GitHubError):
                return False
            if error.retry_at is None:
                return may_repeat and error.is_transient
            left = error.retry_at - time.time()
            return left <= SHORT_WAIT and max(left, 0.01)

        @stamina.retry(on=wait, attempts=ATTEMPTS, timeout=None, wait_initial=0.2, wait_jitter=0.2)
        def attempt() -> httpx2.Response:
            if (until := self.cache.get(self._limit_key) or 0) > time.time():
                raise rate_limited(until)
            try:
                response = self._exchange(method, url, body, headers or {}, keep)
            except httpx2.HTTPError as error:
                said = redact(str(error)).rstrip(".") or type(error).__name__
                raise GitHubError(f"{url.host} gave no answer: {said}.", "Check the network.") from None
            if response.is_success or (response.status_code == 304 and headers):
                return response
            refused = refusal(response)
            if refused.retry_at:
                self.cache.put(self._limit_key, refused.retry_at)
            raise refused

        return attempt()

    def _exchange(self, method: str, url: httpx2.URL, body: Any, headers: dict[str, str], keep: int) -> httpx2.Response:
        """Only a download may be redirected away from the API, and the token does not go with it."""
        sent = None if body is None else json.dumps(body).encode()
        headers = headers | ({"content-type": "application/json"} if sent else {})
        for _ in range(REDIRECTS):
            login = {"authorization": f"Bearer {self._token}"} if self._is_api(url) else {}
            with _http().stream(method, url, content=sent, headers=headers | login) as response:
                if keep and response.is_success:
                    end = bytearray()
                    for chunk in response.iter_bytes():
                        end += chunk
                        del end[:-keep]
                    return httpx2.Response(200, content=bytes(end))
                response.read()
            if not response.has_redirect_location:
                break
            url = url.join(response.headers["location"])
            if not keep and not self._is_api(url):
                break
        return response


def _entries(body: Any, key: str) -> Any:
    return body.get(key) if key and isinstance(body, dict) else body


def _parsed(response: httpx2.Response) -> Any:
    try:
        return None if response.status_code == 204 else response.json()
    except ValueError:
        where = response.request.url
        raise GitHubError(f"{where.host} did not answer {where.path} with JSON.", "Check GITHUB_API_URL.") from None
