"""The HTTP side: login, pages, ETags, logs on a second port, the request log and faults."""

import hashlib
import json
import re
import threading
import time
import traceback
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote, urlencode, urlsplit

from support.github import schemas, views
from support.github.routes import ROUTES, Listing
from support.github.world import Refused, World

TOKEN = "loopback-dummy-token"
ROOT = f"/repos/{World.owner}/{World.name}"


@dataclass
class Request:
    method: str
    path: str
    """Relative to the repository, as the client takes it."""
    query: dict
    body: object
    headers: dict
    status: int = 0

    def matches(self, method, path, query=None):
        has_query = all(self.query.get(key) == str(value) for key, value in (query or {}).items())
        return bool(re.fullmatch(method, self.method) and re.fullmatch(path, self.path) and has_query)


@dataclass
class Rule:
    method: str
    path: str
    query: dict | None
    nth: int | None
    act: object
    after: bool = False
    seen: int = 0

    def applies(self, request):
        if not request.matches(self.method, self.path, self.query):
            return False
        self.seen += 1
        return self.nth in (None, self.seen)


class GitHubServer(World):
    """It becomes the project's `origin`, with `main` pushed, and the GitHub of the user's commands."""

    def __init__(self, project):
        super().__init__(project.user.root / f"{project.path.name}-origin.git", dict(project.user.env))
        self.requests, self.rules, self.mistakes = [], [], []
        self._lock = threading.RLock()
        self._servers = [_server(self._answer), _server(self._log_file)]
        self.url, self.log_url = (f"http://127.0.0.1:{server.server_port}" for server in self._servers)
        self.env = {"GITHUB_API_URL": self.url, "GH_REPO": f"{self.owner}/{self.name}", "GH_TOKEN": TOKEN}
        project.git("init", "-q", "--bare", "--template=", "-b", "main", str(self.remote))
        project.git("remote", "add", "origin", str(self.remote))
        project.git("push", "-q", "-u", "origin", "main")
        project.user.env |= self.env

    def __enter__(self):
        for server in self._servers:
            threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *exc):
        for server in self._servers:
            server.shutdown()
            server.server_close()
        assert not self.mistakes, "\n".join(self.mistakes)

    def client(self):
        """The product's client, for a test that calls functions in-process."""
        from loopwright.github.address import Address
        from loopwright.github.cache import Cache
        from loopwright.github.client import GitHub

        return GitHub(Address(self.url, "127.0.0.1", self.owner, self.name), TOKEN, Cache(self.remote / "etags"))

    def sent(self, method="POST|PATCH|PUT|DELETE", path="(?!/graphql).*"):
        """The requests that match both regular expressions. By default, all that write."""
        return [request for request in self.requests if request.matches(method, path)]

    def fail(self, method=".*", path=".*", status=500, nth=None, after=False, query=None, headers=None, message="No"):
        """Fail the nth matching request from now, or each. `after` lets it take effect first. Status 0 hangs up.

        The client tries a GET or a PATCH three times.
        """
        answer = status, headers or {}, schemas.reply("BasicError", {"message": message})
        self.rules.append(Rule(method, path, query, nth, lambda: answer, after))

    def rate_limit(self, seconds=3600, secondary=False, **which):
        """The client keeps to the time that it is told, also after `heal`: move its clock."""
        primary = {"x-ratelimit-remaining": "0", "x-ratelimit-reset": str(int(time.time() + seconds))}
        message = "You have exceeded a secondary rate limit." if secondary else "API rate limit exceeded."
        self.fail(status=403, headers={"retry-after": str(seconds)} if secondary else primary, message=message, **which)

    def when(self, method, path, action, nth=1, after=False):
        """Call `action` just before a request takes effect, or just after and before it is answered."""

        def act():
            action()

        self.rules.append(Rule(method, path, None, nth, act, after))

    def heal(self):
        self.rules.clear()

    def _answer(self, request):
        with self._lock:
            self.requests.append(request)
            rules = [rule for rule in self.rules if rule.applies(request)]
            try:
                answer = _first(rule for rule in rules if not rule.after) or self._serve(request)
                return _first(rule for rule in rules if rule.after) or answer
            except Refused as refused:
                if refused.status == 422:
                    errors = [{"code": "custom", "message": refused.message}]
                    return 422, {}, schemas.reply("ValidationError", {"message": "Validation Failed", "errors": errors})
                return refused.status, {}, schemas.reply("BasicError", {"message": refused.message})
            except Exception:
                self.mistakes.append(f"{request.method} {request.path}\n{traceback.format_exc()}")
                return 400, {}, {"message": "The request or its reply does not fit GitHub's API"}

    def _serve(self, request):
        if request.headers.get("authorization") != f"Bearer {TOKEN}":
            raise Refused(401, "Bad credentials")
        if request.matches("POST", "/graphql"):
            issue = self[request.body["variables"]["number"]]
            editor = issue.editor and {
                "login": issue.editor.removesuffix("[bot]"),  # as GraphQL names an app
                "__typename": views.user(issue.editor)["type"],
            }
            found = {"body": issue.body, "lastEditedAt": views.stamp(issue.edited_at), "editor": editor}
            return 200, {}, {"data": {"repository": {"issue": found}}}
        if request.path.startswith("/repos/"):
            raise Refused(404, "Not Found")
        if request.matches("GET", r"actions/jobs/\d+/logs"):
            if not self.logs.get(job := int(request.path.split("/")[2])):
                raise Refused(404, "Not Found")
            return 302, {"location": f"{self.log_url}/logs/{job}"}, ""
        for method, path, gives, takes, status, function in ROUTES:
            if request.matches(method, path):
                if takes and request.body is not None:
                    schemas.check(takes, request.body)
                found = function(self, request, *re.fullmatch(path, request.path).groups())
                is_paged = isinstance(found, Listing)
                headers, body = self._page(request, gives, found) if is_paged else ({}, schemas.reply(gives, found))
                if method == "GET":
                    headers["etag"] = f'W/"{hashlib.sha256(json.dumps(body).encode()).hexdigest()}"'
                    if request.headers.get("if-none-match") == headers["etag"]:
                        return 304, {"etag": headers["etag"]}, ""
                return status, headers, body
        raise LookupError("The test server has no such route.")

    def _page(self, request, model, listing):
        size, page = min(int(request.query.get("per_page", 30)), 100), int(request.query.get("page", 1))
        entries = [listing.view(entry) for entry in listing.entries[(page - 1) * size : page * size]]
        following = f"{self.url}{ROOT}/{request.path}?{urlencode(request.query | {'page': page + 1})}"
        headers = {"link": f'<{following}>; rel="next"'} if page * size < len(listing.entries) else {}
        if not listing.key:
            return headers, [schemas.reply(model, entry) for entry in entries]
        whole = {"total_count": len(listing.entries), listing.key: entries} | listing.beside
        return headers, schemas.reply(model, whole)

    def _log_file(self, request):
        self.requests.append(request)
        if "authorization" in request.headers:
            self.mistakes.append("The token followed a redirect to another server.")
        lines = self.logs.get(int(request.path.rpartition("/")[2]), "").splitlines()
        return 200, {}, "\ufeff" + "".join(f"2027-01-01T00:00:00.0000000Z {line}\n" for line in lines)


def _first(rules):
    return next(filter(None, [rule.act() for rule in rules]), None)


def _server(answer):
    class Handler(BaseHTTPRequestHandler):
        def serve(self):
            url, sent = urlsplit(self.path), self.rfile.read(int(self.headers.get("content-length", 0)))
            path = re.sub(f"^{ROOT}(/|$)", "", unquote(url.path))
            headers = {name.lower(): value for name, value in self.headers.items()}
            request = Request(self.command, path, dict(parse_qsl(url.query)), json.loads(sent or "null"), headers)
            request.status, headers, body = answer(request)
            if request.status:
                data = (body if isinstance(body, str) else json.dumps(body)).encode()
                self.send_response(request.status)
                for name, value in (headers | {"content-length": str(len(data))}).items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(data)

        do_GET = do_POST = do_PATCH = do_PUT = do_DELETE = serve

        def log_message(self, *args):
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.handle_error = lambda *_: None  # a client that a test has killed
    return server
