"""Who may ask. Every request passes here first."""

import secrets
from dataclasses import dataclass, field

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

COOKIE = "loopwright"
HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; connect-src 'self'; "
        "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    # `no-referrer` would also blank the Origin of the page's own forms.
    "Referrer-Policy": "strict-origin",
    "Cache-Control": "no-store",
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
}


@dataclass(frozen=True)
class Keys:
    """New at each start. The token buys a cookie, so that no later address holds it."""

    token: str = field(default_factory=lambda: secrets.token_urlsafe(24))
    cookie: str = field(default_factory=lambda: secrets.token_urlsafe(24))
    home: str = field(default_factory=lambda: f"/{secrets.token_hex(8)}")
    """Browsers send a host's cookies to all of its ports. This one goes only to a path that no other server knows."""


class Guard:
    def __init__(self, app: ASGIApp, keys: Keys, port: int) -> None:
        self.app, self.keys = app, keys
        self.hosts = {name + f":{port}" * (port != 80) for name in ("127.0.0.1", "localhost")}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope)
        has_token = _same(request.query_params.get("token", ""), self.keys.token)
        refusal = self._refusal(request, has_token)

        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(HEADERS)
                if has_token and not refusal:
                    rules = f"Path={self.keys.home}/; HttpOnly; SameSite=Strict"
                    headers["Set-Cookie"] = f"{COOKIE}={self.keys.cookie}; {rules}"
            await send(message)

        app = PlainTextResponse(refusal, 403) if refusal else self.app
        await app({**scope, "path": scope["path"].removeprefix(self.keys.home)}, receive, send_guarded)

    def _refusal(self, request: Request, has_token: bool) -> str | None:
        host, origin = request.headers.get("host"), request.headers.get("origin")
        if host not in self.hosts:
            return "This page answers only at the address that `loopwright ui` printed."
        if (origin or request.method not in ("GET", "HEAD")) and origin != f"http://{host}":
            return "This request did not come from the dashboard's own pages."
        is_at_home = request.scope["path"].startswith(f"{self.keys.home}/")
        if not has_token and not (is_at_home and _same(request.cookies.get(COOKIE, ""), self.keys.cookie)):
            return "Open the address that `loopwright ui` printed, with its token. Each start prints a new one."
        return None


def _same(given: str, secret: str) -> bool:
    return secrets.compare_digest(given.encode(errors="replace"), secret.encode())
