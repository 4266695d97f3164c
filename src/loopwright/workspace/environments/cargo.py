"""Rust. Cargo itself builds exactly what the manifests ask for, so all it needs is somewhere to write."""

import os
import tomllib
from contextlib import suppress
from pathlib import Path

from loopwright.workspace import files
from loopwright.workspace.environments.base import Environment, Place, contents


class Cargo(Environment):
    @property
    def kept(self) -> list[str]:
        return [os.path.join(os.path.dirname(manifest), "target") for manifest in self.place.named("Cargo.toml")]

    def activate(self, env: dict[str, str], cache: Path) -> None:
        env |= {name: value for name, value in os.environ.items() if name.startswith(("RUSTUP_", "RUSTFLAGS"))}
        # The user's configuration may name a shared target folder, where the checkout's build would be found.
        env |= {"CARGO_HOME": str(self._home), "CARGO_BUILD_TARGET_DIR": "target", "CARGO_TERM_COLOR": "never"}

    @property
    def _home(self) -> Path:
        return self.place.private / "cargo"

    def provide(self) -> None:
        """Lend the user's settings, and the crates that they have downloaded, so that it works offline."""
        theirs = Path(os.environ.get("CARGO_HOME") or Path.home() / ".cargo")
        files.write(files.inside(self.place.private, "cargo/config.toml"), contents(theirs / "config.toml"))
        wanted = ["registry/index/*/config.json"]
        for name, version in self._locked():
            shard = {1: "1", 2: "2", 3: f"3/{name[0]}"}.get(len(name), f"{name[:2]}/{name[2:4]}")
            wanted += [f"registry/cache/*/{name}-{version}.crate", f"registry/index/*/.cache/{shard}/{name}".lower()]
        for found in (path for pattern in wanted for path in theirs.glob(pattern)):
            target = files.inside(self.place.private, f"cargo/{found.relative_to(theirs)}")
            if not target.exists():
                files.write(target, found.read_bytes())

    def _locked(self) -> set[tuple[str, str]]:
        locked = set()
        for manifest in self.place.named("Cargo.toml"):
            with suppress(ValueError, KeyError, TypeError):  # cargo will say what is wrong with it
                lock = tomllib.loads(contents((self.place.worktree / manifest).with_name("Cargo.lock")).decode())
                locked |= {(os.path.basename(p["name"]), os.path.basename(p["version"])) for p in lock["package"]}
        return locked


def find(place: Place) -> list[Environment]:
    return [Cargo(place, "")] if place.named("Cargo.toml") else []
