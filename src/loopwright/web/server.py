"""Listen on loopback until a signal comes."""

import socket
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import python_multipart  # noqa: F401 (Starlette would miss it only when the first form arrives)
import uvicorn
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from loopwright.core import machine
from loopwright.core.errors import LoopwrightError, UsageError
from loopwright.web.guard import Guard, Keys
from loopwright.web.pages import Pages
from loopwright.workspace.repo import Repo

LARGEST_BODY = 500_000


def application(repo: Repo, keys: Keys, port: int) -> Guard:
    pages = Pages(repo, keys.home)
    routes = [
        Route("/", pages.overview),
        Route("/inbox", pages.inbox),
        Route("/digest", pages.digest),
        Route("/digest", pages.mark_looked, methods=["POST"]),
        Route("/cost", pages.cost),
        Route("/cost.csv", pages.cost_csv),
        Route("/runs", pages.runs),
        Route("/runs/{run}", pages.run),
        Route("/runs/{run}/diff", pages.diff),
        Route("/runs/{run}/calls/{label:path}", pages.call),
        Route("/runs/{run}/read", pages.mark_read, methods=["POST"]),
        Route("/runs/{run}/decide", pages.decide, methods=["POST"]),
        Mount("/static", StaticFiles(directory=Path(__file__).with_name("static"))),
    ]
    handlers = dict.fromkeys((HTTPException, LoopwrightError, OSError), pages.problem)
    app = Starlette(routes=routes, exception_handlers=handlers, max_body_size=LARGEST_BODY)
    app.router.redirect_slashes = False
    return Guard(app, keys, port)


def serve(folder: Path, port: int, announce: Callable[[str], None]) -> None:
    machine.refuse_nesting()
    repo, keys = Repo(folder), Keys()
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        cause = (error.strerror or str(error)).partition(" (")[0]
        raise UsageError(f"Port {port} cannot be used: {cause}.", "Name another, or leave --port out.") from None
    with listener, suppress(KeyboardInterrupt):
        port = listener.getsockname()[1]
        config = uvicorn.Config(
            application(repo, keys, port),
            access_log=False,  # it would hold the token
            log_level="error",
            lifespan="off",
            ws="none",
            proxy_headers=False,
            server_header=False,
            timeout_graceful_shutdown=5,
        )
        announce(f"http://127.0.0.1:{port}/?token={keys.token}")
        uvicorn.Server(config).run([listener])
