import pytest
from support.loops import loop_file


class Desk:
    """A project on GitHub, with a loop whose agent appends a line to `work` and then does what it is `told`."""

    def __init__(self, project, github):
        self.project, self.github, self.spy = project, github, project.user.spy
        self.maker = f"cmd:cat > {self.spy}/prompt; echo call >> {self.spy}/calls; . {self.spy}/script"
        self.tell()

    def tell(self, script="echo more >> work"):
        (self.spy / "script").write_text(script)

    def loop(self, **keys):
        usual = {"autonomy": "L2", "publish": "pr", "discover": {"issues": {"label": "agent"}}, "maker": self.maker}
        loop_file(self.project, "work", **usual | {"checks": ["test ! -e broken"], "reviewers": []} | keys)

    def run(self, *flags, **how):
        return self.project.run("run", "work", "--json", *flags, **how)

    def outcomes(self, **how):
        return [run["outcome"] for run in self.run(**how).json]

    def file(self, number, path):
        return self.github.git("show", f"{self.github.head_of(number)}:{path}")

    def status(self, number):
        [only] = [each.body for each in self.github[number].comments if each.body.startswith("<!-- loopwright")]
        return only

    @property
    def calls(self):
        return len((self.spy / "calls").read_text().split()) if (self.spy / "calls").exists() else 0

    @property
    def prompt(self):
        return (self.spy / "prompt").read_text()


@pytest.fixture
def project(user):
    return user.project({"README.md": "A project.\n", "work": "start\n"})


@pytest.fixture
def desk(project, github):
    return Desk(project, github)
