"""The API. A route takes the world, the request and the groups of its path, which is relative to the repository."""

from dataclasses import dataclass, field
from datetime import datetime

from support.github import views
from support.github.world import Refused

ROUTES = []
LEGACY_ROLES = {"triage": "read", "maintain": "write"}


@dataclass
class Listing:
    """Served in pages: as a list, or under `key` in an object."""

    entries: list
    view: object
    key: str = ""
    beside: dict = field(default_factory=dict)


def route(method, path, gives, takes=None, status=200):
    """`gives` and `takes` name the models of the reply and of the request's body."""

    def register(function):
        ROUTES.append((method, path, gives, takes and f"ReposOwnerRepo{takes}", status, function))
        return function

    return register


def _find(records, wanted):
    if not (found := next((record for record in records if record.id == int(wanted)), None)):
        raise Refused(404, "Not Found")
    return found


def _listed(issues, query):
    state = query.get("state", "open")
    chosen = [issue for issue in issues if state in ("all", issue.state)]
    return sorted(chosen, key=lambda issue: issue.number, reverse=query.get("direction") != "asc")


def _text(body):
    if len(body.get("body") or "") > 65536:
        raise Refused(422, "Body is too long (maximum is 65536 characters)")
    return body.get("body")


def _update(world, number, body):
    world.edit(int(number), body.get("title"), _text(body), by=world.me)
    if body.get("state", world[number].state) != world[number].state:
        (world.close if body["state"] == "closed" else world.reopen)(int(number), by=world.me)


@route("GET", "", "FullRepository")
def repository(world, request):
    flags = {"merge": "allow_merge_commit", "squash": "allow_squash_merge", "rebase": "allow_rebase_merge"}
    allowed = {flag: method in world.merge_methods for method, flag in flags.items()}
    return views.repository() | {"default_branch": "main"} | allowed


@route("GET", "collaborators/([^/]+)/permission", "RepositoryCollaboratorPermission")
def permission(world, request, login):
    role = world.roles.get(login, "read")
    return {"permission": LEGACY_ROLES.get(role, role), "role_name": role}


@route("GET", "issues", "Issue")
def list_issues(world, request):
    wanted = set(filter(None, request.query.get("labels", "").lower().split(",")))
    since = datetime.fromisoformat(request.query.get("since", "1970-01-01T00:00:00Z"))
    found = [
        issue
        for issue in _listed((world.issues | world.pulls).values(), request.query)
        if wanted <= set(map(str.lower, issue.labels))
        and datetime.fromisoformat(views.issue(issue)["updated_at"]) >= since
    ]
    return Listing(found, views.issue)


@route("POST", "issues", "Issue", "IssuesPostBody", 201)
def create_issue(world, request):
    body = request.body
    return views.issue(world[world.issue(body["title"], _text(body) or "", world.me, body.get("labels", ()))])


@route("GET", r"issues/(\d+)", "Issue")
def read_issue(world, request, number):
    return views.issue(world[number])


@route("PATCH", r"issues/(\d+)", "Issue", "IssuesIssueNumberPatchBody")
def update_issue(world, request, number):
    _update(world, number, request.body)
    return views.issue(world[number])


@route("GET", r"issues/(\d+)/events", "IssueEvent")
def list_events(world, request, number):
    return Listing(world[number].events, views.event)


@route("GET", r"issues/(\d+)/labels", "Label")
def list_labels(world, request, number):
    return Listing(views.labels(world[number]), dict)


@route("POST", r"issues/(\d+)/labels", "Label", "IssuesIssueNumberLabelsPostBodyOneof0")
def add_labels(world, request, number):
    world.label(number, *request.body["labels"], by=world.me)
    return list_labels(world, request, number)


@route("DELETE", r"issues/(\d+)/labels/(.+)", "Label")
def remove_label(world, request, number, name):
    if name not in world[number].labels:
        raise Refused(404, "Label does not exist")
    world.unlabel(number, name, by=world.me)
    return list_labels(world, request, number)


@route("GET", r"issues/(\d+)/comments", "IssueComment")
def list_comments(world, request, number):
    return Listing(world[number].comments, views.comment)


@route("POST", r"issues/(\d+)/comments", "IssueComment", "IssuesIssueNumberCommentsPostBody", 201)
def create_comment(world, request, number):
    world.comment(number, _text(request.body), by=world.me)
    return views.comment(world[number].comments[-1])


@route("PATCH", r"issues/comments/(\d+)", "IssueComment", "IssuesCommentsCommentIdPatchBody")
def update_comment(world, request, wanted):
    found = _find((each for issue in (world.issues | world.pulls).values() for each in issue.comments), wanted)
    found.body = _text(request.body)
    return views.comment(found)


@route("GET", "pulls", "PullRequestSimple")
def list_pulls(world, request):
    owner, _, branch = request.query.get("head", "").partition(":")  # without an owner, GitHub ignores the filter
    found = [
        pull
        for pull in _listed(world.pulls.values(), request.query)
        if not branch or (owner, branch) == (views.repository(pull.is_fork)["owner"]["login"], pull.head)
        if request.query.get("base", pull.base) == pull.base
    ]
    return Listing(found, lambda pull: views.pull(world, pull))


@route("POST", "pulls", "PullRequest", "PullsPostBody", 201)
def create_pull(world, request):
    body = request.body
    head, base = body["head"].removeprefix(f"{world.owner}:"), body["base"]
    if not (world.tip(head) and world.tip(base) and 0 < len(body.get("title", "")) <= 256):
        raise Refused(422, "The head, the base or the title is invalid")
    if any((p.head, p.base, p.state, p.is_fork) == (head, base, "open", False) for p in world.pulls.values()):
        raise Refused(422, f"A pull request already exists for {world.owner}:{head}.")
    if not world.git("rev-list", "-1", f"{base}..{head}"):
        raise Refused(422, f"No commits between {base} and {head}")
    number = world.pull(head, body["title"], _text(body) or "", world.me, base, draft=body.get("draft", False))
    return views.whole_pull(world, world[number]) | {"mergeable": None, "mergeable_state": "unknown"}


def _pull(world, number):
    if int(number) not in world.pulls:
        raise Refused(404, "Not Found")
    return world[number]


@route("GET", r"pulls/(\d+)", "PullRequest")
def read_pull(world, request, number):
    return views.whole_pull(world, _pull(world, number))


@route("PATCH", r"pulls/(\d+)", "PullRequest", "PullsPullNumberPatchBody")
def update_pull(world, request, number):
    pull = _pull(world, number)
    pull.base = request.body.get("base", pull.base)
    _update(world, number, request.body)
    return views.whole_pull(world, pull)


@route("PUT", r"pulls/(\d+)/merge", "PullRequestMergeResult", "PullsPullNumberMergePutBody")
def merge(world, request, number):
    pull, body = _pull(world, number), request.body or {}
    if (method := body.get("merge_method", "merge")) not in world.merge_methods:
        raise Refused(405, f"The method {method} is not allowed on this repository.")
    if body.get("sha") not in (None, world.head_of(pull.number)):
        raise Refused(409, "Head branch was modified. Review and try the merge again.")
    message = "\n\n".join(filter(None, [body.get("commit_title"), body.get("commit_message")]))
    commit = world.merge(pull.number, world.me, method, message)
    return {"sha": commit, "merged": True, "message": "Pull Request successfully merged"}


@route("GET", r"pulls/(\d+)/commits", "Commit")
def list_commits(world, request, number):
    span = f"{_pull(world, number).base}..{world.head_of(int(number))}"
    return Listing(world.git("log", "-z", "--reverse", "--format=%H%n%P%n%ct%n%B", span).split("\0")[:-1], views.commit)


@route("GET", r"pulls/(\d+)/reviews", "PullRequestReview")
def list_reviews(world, request, number):
    return Listing(_pull(world, number).reviews, views.review)


@route("GET", r"pulls/(\d+)/comments", "PullRequestReviewComment")
def list_line_comments(world, request, number):
    return Listing(_pull(world, number).line_comments, views.line_comment)


@route("GET", r"commits/(\w+)/check-runs", "ReposOwnerRepoCommitsRefCheckRunsGetResponse200")
def list_check_runs(world, request, sha):
    latest = {(check.suite, check.name): check for check in world.check_runs if check.sha == sha}
    return Listing(list(latest.values()), views.check_run, "check_runs")


@route("GET", r"commits/(\w+)/status", "CombinedCommitStatus")
def combined_status(world, request, sha):
    latest = list({status.context: status for status in world.statuses if status.sha == sha}.values())
    states = {status.state for status in latest}
    state = "failure" if states & {"error", "failure"} else "success" if states == {"success"} else "pending"
    return Listing(latest, views.status, "statuses", {"sha": sha, "state": state})


@route("GET", "actions/workflows", "ReposOwnerRepoActionsWorkflowsGetResponse200")
def list_workflows(world, request):
    return Listing(sorted({run.workflow for run in world.runs}), views.workflow, "workflows")


@route("GET", r"actions/workflows/(\d+)/runs", "ReposOwnerRepoActionsWorkflowsWorkflowIdRunsGetResponse200")
def list_runs(world, request, workflow):
    found = [
        run
        for run in reversed(world.runs)
        if views.number_of(run.workflow) == int(workflow) and request.query.get("branch", run.branch) == run.branch
        if request.query.get("status") in (None, views.run(run)["status"])
    ]
    return Listing(found, views.run, "workflow_runs")


@route("GET", r"actions/runs/(\d+)/attempts/(\d+)", "WorkflowRun")
def read_attempt(world, request, run, attempt):
    return views.run(_find(world.runs, run), int(attempt))


@route("GET", r"actions/runs/(\d+)/jobs", "ReposOwnerRepoActionsRunsRunIdJobsGetResponse200")
def list_jobs(world, request, run):
    return Listing([_find(world.runs, run)], views.job, "jobs")
