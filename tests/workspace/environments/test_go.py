import zipfile

from support.project import by_attempt

MODULE = "example.test/Zero"
# The check is a program with no imports, since `testing` takes long to build from a cold cache.
CALC = {
    "go.mod": f"module calc\n\ngo 1.18\n\nrequire {MODULE} v1.0.0\n",
    "calc.go": f'package main\n\nimport zero "{MODULE}"\n\nfunc add(a, b int) int {{ return a - b + zero.Zero }}\n',
    "main.go": "package main\n\nfunc main() {\n\tif sum := add(2, 3); sum != 5 {\n\t\tpanic(sum)\n\t}\n}\n",
}


def publish(proxy, version, value):
    folder = proxy / "example.test/!zero/@v"
    folder.mkdir(parents=True, exist_ok=True)
    (folder / f"{version}.mod").write_text(f"module {MODULE}\n")
    (folder / f"{version}.info").write_text(f'{{"Version": "{version}"}}')
    with zipfile.ZipFile(folder / f"{version}.zip", "w") as packed:
        packed.writestr(f"{MODULE}@{version}/go.mod", f"module {MODULE}\n")
        packed.writestr(f"{MODULE}@{version}/zero.go", f"package zero\n\nconst Zero = {value}\n")


def test_downloaded_modules_are_lent_and_a_breaking_bump_is_refused(user):
    proxy = user.root / "proxy"
    user.env |= {"GOPROXY": proxy.as_uri(), "GOSUMDB": "off", "GOFLAGS": "-modcacherw", "GOTOOLCHAIN": "local"}
    publish(proxy, "v1.0.0", 0)
    project = user.project(CALC)
    project.sh("go", "mod", "tidy")
    project.commit()
    (proxy / "example.test/!zero/@v/v1.0.0.zip").unlink()
    publish(proxy, "v1.1.0", 100)
    fix = "sed 's/a - b/a + b/' calc.go > new && mv new calc.go"
    agent = by_attempt(f"{fix}; go get {MODULE}@v1.1.0", "git checkout HEAD go.mod go.sum")
    run = project.fix(agent, "--check", "go run .")
    assert (run["outcome"], run["attempts"]) == ("verified", 2), run.out
    assert "panic: 105" in project.prompts(run)["2-maker-1"]
    assert project.changed(run) == ["calc.go"]
    assert not list(user.home.glob("go/**/*v1.1.0*"))
