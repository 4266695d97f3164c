"""The world's records in the shape of GitHub's replies. `schemas.reply` adds the fields that nobody reads."""

import zlib
from datetime import UTC, datetime

from support.github.world import Pull

SITE = "https://github.test/acme/calc"


def stamp(seconds):
    return seconds and datetime.fromtimestamp(seconds, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def number_of(name):
    return zlib.crc32(name.encode())


def user(login):
    return {"login": login, "id": number_of(login), "type": "Bot" if login.endswith("[bot]") else "User"}


def repository(is_fork=False):
    owner = "stranger" if is_fork else "acme"
    return {"id": 2 if is_fork else 1, "name": "calc", "full_name": f"{owner}/calc", "owner": user(owner)}


def labels(issue):
    return [{"id": number_of(name), "name": name} for name in issue.labels]


def _shared(issue):
    page = f"{SITE}/{'pull' if isinstance(issue, Pull) else 'issues'}/{issue.number}"
    changed = max(issue.at, issue.edited_at or 0, *(each.at for each in issue.events + issue.comments))
    return {
        "id": issue.number,
        "number": issue.number,
        "html_url": page,
        "state": issue.state,
        "title": issue.title,
        "body": issue.body or None,
        "user": user(issue.by),
        "labels": labels(issue),
        "created_at": stamp(issue.at),
        "updated_at": stamp(changed),
    }


def issue(issue):
    return (
        _shared(issue) | {"comments": len(issue.comments)} | ({"pull_request": {}} if isinstance(issue, Pull) else {})
    )


def pull(world, pull):
    merged = next((event.at for event in pull.events if event.event == "merged"), None)
    return _shared(pull) | {
        "draft": pull.is_draft,
        "merged_at": stamp(merged),
        "head": {"ref": pull.head, "sha": world.head_of(pull.number), "repo": repository(pull.is_fork)},
        "base": {"ref": pull.base, "sha": world.tip(pull.base), "repo": repository()},
    }


def whole_pull(world, found):
    is_known = found.state == "open" and world.knows_mergeable
    mergeable = bool(world.merged_tree(found.number)) if is_known else None
    state = {None: "unknown", True: "clean", False: "dirty"}[mergeable]
    return pull(world, found) | {"merged": bool(found.merge_commit), "mergeable": mergeable, "mergeable_state": state}


def commit(logged):
    sha, parents, at, message = logged.split("\n", 3)
    made = {"message": message.strip(), "committer": {"date": stamp(int(at))}}
    return {"sha": sha, "parents": [{"sha": parent} for parent in parents.split()], "commit": made}


def _said(record):
    # As an organisation's member looks, whatever their access: it must not be what decides.
    association = "NONE" if record.by == "stranger" else "MEMBER"
    return {"id": record.id, "body": record.body, "user": user(record.by), "author_association": association}


def comment(record):
    return _said(record) | {"created_at": stamp(record.at), "html_url": f"{SITE}#issuecomment-{record.id}"}


def line_comment(record):
    return comment(record) | {"path": record.path, "line": record.line, "pull_request_review_id": record.review}


def review(record):
    sent = {} if record.state == "PENDING" else {"submitted_at": stamp(record.at)}
    return _said(record) | {"state": record.state} | sent


def event(record):
    made = {"id": record.id, "event": record.event, "actor": user(record.by), "created_at": stamp(record.at)}
    return made | record.details


def _progress(check):
    return {"status": "completed" if check.conclusion else "in_progress", "conclusion": check.conclusion}


def _check(check):
    page = f"{SITE}/actions/runs/{check.suite}/job/{check.id}"
    return {"id": check.id, "name": check.name, "head_sha": check.sha, "html_url": page} | _progress(check)


def check_run(check):
    return _check(check) | {"app": {"slug": "github-actions"}, "check_suite": {"id": check.suite}}


def status(record):
    return {"id": record.id, "context": record.context, "state": record.state, "description": record.description}


def workflow(name):
    return {"id": number_of(name), "name": name.upper(), "path": f".github/workflows/{name}.yml", "state": "active"}


def run(run, attempt=None):
    attempt = attempt or len(run.attempts)
    return _progress(run.attempts[attempt - 1]) | {
        "id": run.id,
        "name": run.workflow.upper(),
        "workflow_id": number_of(run.workflow),
        "event": run.event,
        "head_branch": run.branch,
        "head_sha": run.sha,
        "run_attempt": attempt,
        "created_at": stamp(run.at),
        "repository": repository(),
        "head_repository": repository(run.is_fork),
        "html_url": f"{SITE}/actions/runs/{run.id}",
        "path": workflow(run.workflow)["path"],
    }


def job(run):
    check = run.attempts[-1]
    steps = [
        {"name": "Set up job", "number": 1, "status": "completed", "conclusion": "success"},
        {"name": "Run the tests", "number": 2} | _progress(check),
    ]
    return _check(check) | {"run_id": run.id, "steps": steps if run.has_steps else []}
