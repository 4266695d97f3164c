import hashlib
import json

from support.npm_registry import Shelf, archive
from support.project import by_attempt

PACKAGE = '[package]\nname = "{}"\nversion = "{}"\nedition = "2021"\n'
CALC = {
    ".gitignore": "/target\nCargo.lock\n",
    "Cargo.toml": PACKAGE.format("calc", "1.0.0") + '[lib]\ndoctest = false\n[dependencies]\nzero = "=1.0.0"\n',
    "src/lib.rs": "pub fn add(a: i32, b: i32) -> i32 { a - b + zero::ZERO }\n",
    "tests/add.rs": "#[test]\nfn adds() { assert_eq!(calc::add(2, 3), 5); }\n",
}
FIX = "echo 'pub fn add(a: i32, b: i32) -> i32 { a + b + zero::ZERO }' > src/lib.rs"


def serve_crates(user, shelf):
    """A sparse registry, in whose `zero` 2.0.0 ZERO is 1."""
    entries = []
    for version, value in (("1.0.0", 0), ("2.0.0", 1)):
        files = {"Cargo.toml": PACKAGE.format("zero", version), "src/lib.rs": f"pub const ZERO: i32 = {value};"}
        crate = archive({f"zero-{version}/{name}": text for name, text in files.items()})
        shelf.files[f"/zero/{version}/download"] = crate
        checksum = hashlib.sha256(crate).hexdigest()
        entries.append(json.dumps({"name": "zero", "vers": version, "deps": [], "cksum": checksum, "features": {}}))
    shelf.files |= {"/config.json": json.dumps({"dl": shelf.url}).encode(), "/ze/ro/zero": "\n".join(entries).encode()}
    (user.home / ".cargo").mkdir()
    (user.home / ".cargo/config.toml").write_text(
        f'[source.crates-io]\nreplace-with = "shelf"\n[source.shelf]\nregistry = "sparse+{shelf.url}/"\n'
        f'[build]\ntarget-dir = "{user.home}/shared-target"\n'
    )


def test_downloaded_crates_are_lent_and_a_breaking_bump_is_refused(user):
    with Shelf() as shelf:
        serve_crates(user, shelf)
        project = user.project(CALC)
        project.sh("cargo", "fetch")
        shelf.asked.clear()
        bump = "sed 's/=1.0.0/=2.0.0/' Cargo.toml > new && mv new Cargo.toml"
        run = project.fix(by_attempt(f"{FIX}; {bump}", "git checkout HEAD Cargo.toml"))
    assert (run["outcome"], run["attempts"]) == ("verified", 2), run.out
    assert "left: 6" in project.prompts(run)["2-maker-1"]
    assert project.changed(run) == ["src/lib.rs"]
    assert [path for path in shelf.asked if "download" in path] == ["/zero/2.0.0/download"]
    assert not (user.home / "shared-target").exists()


def test_a_git_dependency_needs_no_second_fetch(user):
    zero = user.project(
        {"Cargo.toml": PACKAGE.format("zero", "1.0.0"), "src/lib.rs": "pub const ZERO: i32 = 0;"}, "zero"
    )
    from_git = CALC["Cargo.toml"].replace('"=1.0.0"', f'{{ git = "{zero.path.as_uri()}" }}')
    project = user.project(CALC | {"Cargo.toml": from_git})
    project.sh("cargo", "fetch")
    zero.path.rename(user.root / "gone")
    run = project.fix(FIX, "--attempts", "1")
    assert run["outcome"] == "verified", run.out
