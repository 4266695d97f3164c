"""Rust. Cargo itself builds exactly what the manifests ask for, so all it needs is somewhere to write."""

import os
import re
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from loopwright.workspace import files
from loopwright.workspace.environments.base import Environment, Place, contents


class Cargo(Environment):
    @property
    def kept(self) -> list[str]:
        return [os.path.join(os.path.dirname(manifest), "target") for manifest in self.place.named("Cargo.toml")]

    def activate(self, env: dict[str, str], cache: Path) -> None:
        env |= {n: v for n, v in os.environ.items() if n.startswith(("RUSTUP_", "RUSTFLAGS")) and n not in env}
        env |= {"CARGO_HOME": str(self.place.private / "cargo"), "CARGO_TERM_COLOR": "never"}
        # The user's configuration may name a shared target folder, where the checkout's build would be found.
        env |= {"CARGO_BUILD_TARGET_DIR": "target", "CARGO_BUILD_BUILD_DIR": "target"}

    def provide(self) -> None:
        """Lend the user's settings, and the crates that they have downloaded, so that it works offline."""
        theirs = Path(os.environ.get("CARGO_HOME") or Path.home() / ".cargo")
        settings = contents(theirs / "config") or contents(theirs / "config.toml")
        files.write(files.inside(self.place.private, "cargo/config.toml"), _rehomed(settings, theirs.parent))
        wanted = {"registry/index/*/config.json", *self._locked()}
        for found in (path for pattern in wanted for path in theirs.glob(pattern)):
            target = files.inside(self.place.private, f"cargo/{found.relative_to(theirs)}")
            if not target.exists() or found.stat().st_mtime > target.stat().st_mtime:
                if found.is_dir():
                    files.copy(found, target)
                else:
                    files.write(target, found.read_bytes())

    def _locked(self) -> Iterator[str]:
        """Where in its home cargo keeps what the lockfiles name."""
        for manifest in self.place.named("Cargo.toml"):
            with suppress(ValueError, KeyError, TypeError, AttributeError):  # cargo will say what is wrong with it
                lock = tomllib.loads(contents((self.place.worktree / manifest).with_name("Cargo.lock")).decode())
                for package in lock["package"]:
                    name, source = package["name"], package.get("source", "")
                    if git := re.match(r"git\+[^?#]*/([\w.-]+?)(\.git)?/?[?#]", source):
                        yield from (f"git/db/{spelling}-*" for spelling in (git[1], git[1].lower()))
                    elif source and re.fullmatch(r"[\w-]+ [\w.+-]+", f"{name} {package['version']}"):
                        shard = {1: "1", 2: "2", 3: f"3/{name[0]}"}.get(len(name), f"{name[:2]}/{name[2:4]}")
                        yield f"registry/cache/*/{name}-{package['version']}.crate"
                        yield f"registry/index/*/.cache/{shard}/{name}".lower()


def _rehomed(settings: bytes, home: Path) -> bytes:
    """Leave out tokens, and keep a relative folder of crates pointing where it did."""
    public = re.sub(rb"(?m)^[^\S\n]*token\s*=.*", b"", settings)
    relative = rb"(?m)^(\s*(?:directory|local-registry)\s*=\s*[\"'])(?!/)"
    return re.sub(relative, lambda found: found[1] + os.fsencode(home) + b"/", public)


def find(place: Place) -> list[Environment]:
    return [Cargo(place, "")] if place.named("Cargo.toml") else []
