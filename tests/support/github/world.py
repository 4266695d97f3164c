"""What is on the test GitHub, and what people do there. Issues and pull requests are named by their numbers."""

import itertools
import subprocess
import time
from dataclasses import dataclass, field
from types import SimpleNamespace as Record

OWNER, WRITER, TRIAGER, STRANGER = "owner", "writer", "triager", "stranger"
BOT, ACTIONS = "helper[bot]", "github-actions[bot]"


class Refused(Exception):
    def __init__(self, status, message):
        self.status, self.message = status, message


@dataclass
class Issue:
    number: int
    title: str
    body: str
    by: str
    at: float
    state: str = "open"
    edited_at: float | None = None
    editor: str | None = None
    labels: list = field(default_factory=list)
    comments: list = field(default_factory=list)
    """Each has `id`, `body`, `by` and `at`."""
    events: list = field(default_factory=list)


@dataclass
class Pull(Issue):
    head: str = ""
    base: str = "main"
    is_fork: bool = False
    is_draft: bool = False
    sha: str = ""
    """Its head when it was last looked at. `World.head_of` looks."""
    merge_commit: str | None = None
    merge_method: str | None = None
    reviews: list = field(default_factory=list)
    line_comments: list = field(default_factory=list)


class World:
    owner, name = "acme", "calc"

    def __init__(self, remote, env):
        self.remote, self._env = remote, env
        self.roles = {OWNER: "admin", WRITER: "write", TRIAGER: "triage"}
        self.me = OWNER
        """Whose token the runner holds. Set it to ACTIONS for the token of a workflow."""
        self.merge_methods = {"merge", "squash", "rebase"}
        self.knows_mergeable = True
        self.issues, self.pulls = {}, {}
        self.check_runs, self.statuses, self.runs, self.logs = [], [], [], {}
        self._ids, self._last = itertools.count(1001), 0

    def now(self):
        """Whole seconds, as GitHub has them, and never the same twice."""
        self._last = max(self._last + 1, int(time.time()))
        return self._last

    def __getitem__(self, number):
        if not (found := self.issues.get(int(number)) or self.pulls.get(int(number))):
            raise Refused(404, "Not Found")
        return found

    # Issues, and what pull requests share with them

    def issue(self, title, body="", by=WRITER, labels=()):
        number = len(self.issues) + len(self.pulls) + 1
        self.issues[number] = Issue(number, title, body, by, self.now())
        self.label(number, *labels, by=by)
        return number

    def edit(self, number, title=None, body=None, by=WRITER):
        issue = self[number]
        if title not in (None, issue.title):
            self._event(number, "renamed", by, rename={"from": issue.title, "to": title})
            issue.title = title
        if body not in (None, issue.body):
            issue.body, issue.edited_at, issue.editor = body, self.now(), by

    def label(self, number, *names, by=WRITER):
        for name in names:
            if name not in self[number].labels:
                self[number].labels.append(name)
                self._event(number, "labeled", by, label={"name": name, "color": "ededed"})

    def unlabel(self, number, name, by=WRITER):
        self[number].labels.remove(name)
        self._event(number, "unlabeled", by, label={"name": name, "color": "ededed"})

    def comment(self, number, body, by=WRITER):
        self[number].comments.append(made := self._record(body=body, by=by))
        return made.id

    def close(self, number, by=WRITER):
        if number in self.pulls:
            self.head_of(number)
        self[number].state = "closed"
        self._event(number, "closed", by)

    def reopen(self, number, by=WRITER):
        self[number].state = "open"
        self._event(number, "reopened", by)

    # Pull requests

    def pull(self, head, title="A change", body="", by=WRITER, base="main", files=None, fork=False, draft=False):
        """Open one. With `files` it pushes them first, which a fork needs."""
        number = len(self.issues) + len(self.pulls) + 1
        if files:
            self.push(f"refs/pull/{number}/head" if fork else head, files, by=by, start=base)
        how = {"head": head, "base": base, "is_fork": fork, "is_draft": draft}
        self.pulls[number] = Pull(number, title, body, by, self.now(), **how)
        self.head_of(number)
        return number

    def review(self, number, state="COMMENTED", body="", by=WRITER, lines=()):
        """`lines` holds (path, line, text). The state PENDING is a draft."""
        pull = self.pulls[number]
        pull.reviews.append(made := self._record(state=state, body=body, by=by))
        pull.line_comments += [self._record(review=made.id, path=p, line=n, body=text, by=by) for p, n, text in lines]
        return made.id

    def head_of(self, number):
        pull = self.pulls[number]
        if pull.state == "open":
            pull.sha = self.tip(f"refs/pull/{number}/head" if pull.is_fork else pull.head) or pull.sha
        return pull.sha

    def merged_tree(self, number):
        """None for a conflict."""
        return self.git("merge-tree", "--write-tree", self.pulls[number].base, self.head_of(number), check=False)

    def merge(self, number, by=WRITER, method="merge", message=None):
        """A rebase makes one commit, as a squash does."""
        pull = self.pulls[number]
        if pull.state != "open" or pull.is_draft or not (tree := self.merged_tree(number)):
            raise Refused(405, "Pull Request is not mergeable")
        parents = ["-p", pull.base, *(["-p", pull.sha] if method == "merge" else [])]
        usual = f"Merge pull request #{number} from {pull.head}" if method == "merge" else f"{pull.title} (#{number})"
        pull.merge_commit = self.git("commit-tree", tree, *parents, "-m", message or usual)
        pull.merge_method = method
        self.git("update-ref", f"refs/heads/{pull.base}", pull.merge_commit)
        self._event(number, "merged", by, commit_id=pull.merge_commit)
        self.close(number, by)
        return pull.merge_commit

    # The bare remote

    def git(self, *args, stdin=None, check=True):
        done = subprocess.run(["git", *args], cwd=self.remote, env=self._env, input=stdin, capture_output=True)
        assert not (check and done.returncode), done.stderr
        return None if done.returncode else done.stdout.decode().rstrip("\n")

    def tip(self, branch):
        return self.git("rev-parse", "--verify", "--quiet", _ref(branch), check=False)

    def push(self, branch, files, message="A change by hand", by=WRITER, start="main"):
        """One commit on the branch, which begins at `start` if it is new. A file given as None is deleted."""

        def data(text):
            return f"data {len(text.encode())}\n{text}\n"

        changes = (f"D {p}\n" if text is None else f"M 644 inline {p}\n{data(text)}" for p, text in files.items())
        head = f"commit {_ref(branch)}\ncommitter {by} <{by}@localhost> {self.now()} +0000\n{data(message)}"
        stream = f"{head}from {self.tip(branch) or self.tip(start)}\n{''.join(changes)}"
        self.git("fast-import", "--quiet", stdin=stream.encode())
        return self.tip(branch)

    # CI

    def check(self, sha, name, conclusion="success", log="", suite=1):
        """A job of Actions. No conclusion means that it still runs. A second one in a suite is a rerun."""
        self.check_runs.append(made := self._record(sha=sha, name=name, conclusion=conclusion, suite=suite))
        self.logs[made.id] = log
        return made.id

    def status(self, sha, context, state="success", description=None):
        self.statuses.append(self._record(sha=sha, context=context, state=state, description=description))

    def workflow_run(self, workflow="ci", conclusion="failure", log="", branch="main", sha=None, **how):
        """A run of .github/workflows/WORKFLOW.yml with one job, `test`. `how`: `event`, `is_fork`, `has_steps`."""
        how = {"event": "push", "is_fork": False, "has_steps": True} | how
        run = self._record(workflow=workflow, branch=branch, sha=sha or self.tip(branch), attempts=[], **how)
        self.runs.append(run)
        self.rerun(run.id, conclusion, log)
        return run.id

    def rerun(self, run_id, conclusion="success", log=""):
        run = next(run for run in self.runs if run.id == run_id)
        self.check(run.sha, "test", conclusion, log, suite=run.id)
        run.attempts.append(self.check_runs[-1])

    def _record(self, **fields):
        return Record(id=next(self._ids), at=self.now(), **fields)

    def _event(self, number, event, by, **details):
        self[number].events.append(self._record(event=event, by=by, details=details))


def _ref(branch):
    return branch if branch.startswith("refs/") else f"refs/heads/{branch}"
