"""File-system confinement through nono: Landlock on Linux, Seatbelt on macOS."""

import ctypes
import importlib.machinery
import importlib.util
import os
import sys
from collections.abc import Iterable, Iterator
from functools import cache
from typing import Any, TypedDict

TRIES = 20
DEVICES = ("/dev/null", "/dev/zero", "/dev/shm", "/dev/ptmx", "/dev/pts")
CAPABILITIES_V3, SYS_PTRACE, SYS_ADMIN, PERFMON = 0x20080522, 19, 21, 38
MORE_CREDENTIALS = (
    "~/.config/gh", "~/.config/hub", "~/.config/glab-cli", "~/.config/git/credentials", "~/.pypirc",
    "~/.cargo/credentials", "~/.cargo/credentials.toml", "~/.gem/credentials", "~/.pgpass",
    "~/.config/pypoetry/auth.toml", "~/.local/share/uv/credentials", "~/.cache/huggingface/token",
    "~/.claude/.credentials.json", "~/.claude/settings.json", "~/.claude/projects", "~/.claude/backups",
    "~/.claude/shell-snapshots", "~/.claude.json", "~/.claude.json.backup", "~/.config/anthropic",
    "~/.codex/auth.json", "~/.gemini/oauth_creds.json", "~/.local/share/opencode/auth.json",
    "~/.config/loopwright",
)  # fmt: skip


class Rules(TypedDict):
    """Everything is readable but `hide`, in which `read` and `write` open holes. Only `write` is writable."""

    write: list[str]
    read: list[str]
    hide: list[str]


@cache
def _nono() -> Any:
    # Load the extension alone. The package's __init__ imports pydantic, 150 ms on every launch.
    package = importlib.util.find_spec("nono_py")
    assert package
    spec = importlib.machinery.PathFinder.find_spec("nono_py._nono_py", package.submodule_search_locations)
    assert spec and spec.loader
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def is_supported() -> bool:
    return bool(_nono().is_supported())


@cache
def credential_stores() -> list[str]:
    policy = _nono().load_embedded_policy()
    groups = [name for name in policy.group_names() if name.startswith("deny_")]
    return [os.path.expanduser(path) for path in (*policy.resolve_deny_paths(groups), *MORE_CREDENTIALS)]


def apply(rules: Rules) -> None:
    """Confine this process and all that it starts. There is no way back."""
    if sys.platform == "linux":
        _drop_insight()
    for tries_left in reversed(range(TRIES)):
        try:
            _apply(rules)
            return
        except RuntimeError:  # an entry of a busy folder such as /tmp went between its listing and its rule
            if not tries_left:
                raise


def _drop_insight() -> None:
    """With these, as root in a container has them, Landlock lets a process read the runner's environment."""
    libc, header, sets = ctypes.CDLL(None), (ctypes.c_uint32 * 2)(CAPABILITIES_V3, 0), (ctypes.c_uint32 * 6)()
    libc.capget(header, sets)
    for number in (SYS_PTRACE, SYS_ADMIN, PERFMON):
        for kind in range(3):  # effective, permitted and inheritable
            sets[number // 32 * 3 + kind] &= ~(1 << number % 32)
    if libc.capset(header, sets):
        raise OSError("capabilities could not be dropped")


def _apply(rules: Rules) -> None:
    nono = _nono()
    capabilities = nono.CapabilitySet()
    hidden = {os.path.realpath(path) for path in rules["hide"] if os.path.exists(path)}
    grants = {
        nono.AccessMode.READ: [*_all_but(hidden), *rules["read"]],
        nono.AccessMode.READ_WRITE: [*rules["write"], *DEVICES],
    }
    for mode, paths in grants.items():
        for path in paths:
            try:
                (capabilities.allow_path if os.path.isdir(path) else capabilities.allow_file)(path, mode)
            except (OSError, RuntimeError, ValueError):
                continue  # it is gone, or a socket: either way it stays closed
    nono.apply(capabilities)


def _all_but(hidden: Iterable[str], folder: str = "/") -> Iterator[str]:
    """Landlock only allows, so hide a path by allowing each of its ancestors' other children."""
    try:
        entries = list(os.scandir(folder))
    except PermissionError:
        return
    for entry in entries:
        if entry.is_symlink() or entry.path in hidden:
            continue
        below = {path for path in hidden if path.startswith(entry.path + "/")}
        yield from _all_but(below, entry.path) if below else [entry.path]
