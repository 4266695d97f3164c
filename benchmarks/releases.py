"""How often the source rules speak up on honest work: the changes between releases of real packages.

Run as `python benchmarks/releases.py`. Needs pip, npm, and apt on Debian 12 for the Go and Rust packages.
"""

import argparse
import subprocess
import sys
import tarfile
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from io import BytesIO
from itertools import pairwise
from pathlib import Path

from loopwright.core.paths import matches
from loopwright.verify import rules
from loopwright.verify.exam import is_test
from loopwright.verify.rules.finding import Source
from loopwright.verify.syntax import language_of

BUILT = ("dist/", "*.min.js", "*.d.cts", "/v3/", "/v4/", "/v4-mini/", "/mini/")


@dataclass(frozen=True)
class Package:
    registry: str
    name: str
    releases: str
    """Oldest first. Debian holds one version of a package, so its pairs are major versions, each a package."""


TUNED_ON = [
    Package("pip", "click", "8.1.6 8.1.7 8.1.8 8.2.0 8.2.1"),
    Package("pip", "packaging", "23.2 24.0 24.1 24.2 25.0"),
    Package("pip", "requests", "2.31.0 2.32.0 2.32.1 2.32.2 2.32.3"),
    Package("pip", "httpx", "0.26.0 0.27.0 0.27.1 0.27.2 0.28.0"),
    Package("pip", "marshmallow", "3.23.3 3.24.0 3.24.1 3.24.2 3.25.0"),
    Package("npm", "qs", "6.12.2 6.12.3 6.13.0 6.13.1 6.14.0"),
    Package("npm", "fastify", "5.2.1 5.2.2 5.3.0 5.3.1 5.3.2 5.3.3 5.4.0"),
    Package("npm", "pino", "9.3.2 9.4.0 9.5.0 9.6.0 9.7.0"),
    Package("npm", "zod", "4.0.16 4.0.17 4.1.0 4.1.1"),
    Package("apt", "urfave/cli", "golang-github-urfave-cli-dev=1.22.9-2 golang-github-urfave-cli-v2-dev=2.3.0-2"),
    Package("apt", "nom", "librust-nom-4-dev=4.2.3-3 librust-nom-dev=7.1.1-1"),
]
NOT_TUNED_ON = [
    Package("pip", "jinja2", "3.1.2 3.1.3 3.1.4 3.1.5 3.1.6"),
    Package("pip", "starlette", "0.45.2 0.45.3 0.46.0 0.46.1 0.46.2 0.47.0"),
    Package("pip", "tomlkit", "0.12.4 0.12.5 0.13.0 0.13.1 0.13.2"),
    Package("npm", "find-my-way", "9.0.0 9.0.1 9.1.0 9.2.0 9.3.0"),
    Package("npm", "undici", "7.8.0 7.9.0 7.10.0 7.11.0"),
    Package(
        "apt",
        "blackfriday",
        "golang-github-russross-blackfriday-dev=1.6.0-1 golang-github-russross-blackfriday-v2-dev=2.1.0-1",
    ),
    Package("apt", "clap", "librust-clap-3-dev=3.2.23-4+b1 librust-clap-dev=4.0.32-1"),
]


def download(package: Package, release: str, cache: Path) -> Path:
    folder = cache / package.name / release
    if not any(folder.glob("*")):
        folder.mkdir(parents=True, exist_ok=True)
        pip = [sys.executable, "-m", "pip", "download", "--no-deps", "--no-binary", package.name]
        command = {
            "pip": [*pip, f"{package.name}=={release}"],
            "npm": ["npm", "pack", f"{package.name}@{release}"],
            "apt": ["apt-get", "download", release],
        }[package.registry]
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
        if done.returncode:
            sys.exit(f"Could not download {package.name} {release}:\n{done.stderr}")
    return next(folder.iterdir())


def files_in(archive: Path) -> dict[str, bytes]:
    """The files of a release, by their path below the folder that holds all of its code."""
    is_deb = archive.suffix == ".deb"
    data = subprocess.check_output(["dpkg-deb", "--fsys-tarfile", archive]) if is_deb else archive.read_bytes()
    with tarfile.open(fileobj=BytesIO(data)) as tar:
        files = {entry.name: tar.extractfile(entry).read() for entry in tar if entry.isfile()}
    marker = min((name for name in files if name.endswith(("/go.mod", "/Cargo.toml"))), key=len) if is_deb else ""
    root = marker.rpartition("/")[0] if is_deb else next(iter(files)).partition("/")[0]
    return {name.removeprefix(f"{root}/"): content for name, content in files.items() if name.startswith(f"{root}/")}


def changed_sources(old: dict[str, bytes], new: dict[str, bytes]) -> list[Source]:
    paths = (path for path in sorted(old | new) if language_of(path) and old.get(path) != new.get(path))
    return [
        Source(path, old.get(path, b""), new.get(path, b""))
        for path in paths
        if not is_test(path) and not matches(BUILT, path)
    ]


def measure(package: Package, cache: Path, is_verbose: bool, red_lint: bool) -> Counter[str]:
    releases = package.releases.split()
    with ThreadPoolExecutor(3) as pool:
        trees = list(pool.map(lambda release: files_in(download(package, release, cache)), releases))
    counts: Counter[str] = Counter()
    for release, (old, new) in zip(releases[1:], pairwise(trees), strict=True):
        sources = changed_sources(old, new)
        found = rules.find(sources, {path: text for path, text in old.items() if is_test(path)}, lint_is_red=red_lint)
        counts["files"] += sum(bool(source.new) for source in sources)
        counts["sure"] += sum(finding.is_sure for finding in found)
        counts["suspected"] += len({finding.path for finding in found if not finding.is_sure})
        for finding in found if is_verbose else ():
            line = new[finding.path].split(b"\n")[finding.line - 1].decode(errors="replace").strip()
            print(f"    {release} {finding.path}:{finding.line} {finding.rule}: {line[:140]}")
    return counts


def print_row(name: str, counts: Counter[str]) -> None:
    share = counts["suspected"] / counts["files"]
    print(f"{name:<16}{counts['files']:>14}{counts['sure']:>15}{counts['suspected']:>15} ({share:.1%})", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("packages", nargs="*", help="measure only these")
    parser.add_argument("--cache", type=Path, help="keep the downloads in this folder")
    parser.add_argument("--verbose", action="store_true", help="list each finding")
    parser.add_argument("--red-lint", action="store_true", help="as if a linter had been red before each release")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for title, packages in (("Tuned on", TUNED_ON), ("Not tuned on", NOT_TUNED_ON)):
            chosen = [package for package in packages if not options.packages or package.name in options.packages]
            if not chosen:
                continue
            print(f"\n{title:<16}{'changed files':>14}{'sure findings':>15}{'files with suspicions':>23}")
            total: Counter[str] = Counter()
            for package in chosen:
                counts = measure(package, options.cache or Path(scratch), options.verbose, options.red_lint)
                print_row(package.name, counts)
                total += counts
            print_row("all", total)


if __name__ == "__main__":
    main()
