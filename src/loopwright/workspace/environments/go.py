"""Go. The toolchain builds exactly what go.mod asks for, so all it needs is somewhere to write."""

import os
import shutil
import subprocess
from functools import cache
from pathlib import Path

from loopwright.workspace.environments.base import Environment, Place

PASSED = ("GOROOT", "GOFLAGS", "GOPRIVATE", "GONOSUMDB", "GONOPROXY", "GOSUMDB", "GOTOOLCHAIN", "CGO_ENABLED")


class Go(Environment):
    def activate(self, env: dict[str, str], cache: Path) -> None:
        modules, proxy, flags = _settings()
        env |= {name: os.environ[name] for name in PASSED if name in os.environ}
        env |= {
            "GOCACHE": str(cache / "go-build"),
            "GOMODCACHE": str(self.place.private / "go-modules"),
            # What the user has downloaded serves as a first proxy: read-only, offline, and checked by go.sum.
            "GOPROXY": f"{Path(modules, 'cache/download').as_uri()},{proxy}",
            "GOFLAGS": f"{flags} -modcacherw".strip(),
        }


@cache
def _settings() -> list[str]:
    asked = ["go", "env", "GOMODCACHE", "GOPROXY", "GOFLAGS"]
    answer = subprocess.run(asked, cwd="/", stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=60)
    return answer.stdout.split("\n")[:3] if answer.stdout.startswith("/") else ["/", "off", ""]


def find(place: Place) -> list[Environment]:
    return [Go(place, "")] if place.named("go.mod") and shutil.which("go") else []
