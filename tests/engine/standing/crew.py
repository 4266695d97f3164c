"""A scripted agent that acts by the item that it is given, and a loop around it."""

import json
import sqlite3
from contextlib import closing

from support.loops import loop_file

FILES = {"README.md": "A project.\n"}


def agent(user, usual="", **by_item):
    """Items are titled `job-NAME`. It notes each call in `spy/calls`, and writes the file NAME."""
    cases = "".join(f"{name}) {script}\n;; " for name, script in by_item.items())
    name = "$(grep -o 'job-[a-z0-9]*' | head -1 | cut -c5-)"
    noted = f'n={name}; echo "${{n:=none}}" >> {user.spy}/calls; echo done > "$n"'
    return f"cmd:{noted}; case $n in {cases}*) {usual}\n;; esac"


def calls(user):
    return (user.spy / "calls").read_text().split() if (user.spy / "calls").exists() else []


def listing(project, *names, file="items", **after):
    """A `discover` setting that finds these items, until it is called again."""
    lines = (json.dumps({"id": name, "title": f"job-{name}", "after": after.get(name, [])}) for name in names)
    (project.user.spy / file).write_text("\n".join(lines))
    return {"command": f"cat {project.user.spy / file}"}


def work_loop(project, name="work", **keys):
    loop_file(project, name, **{"autonomy": "L2", "checks": ["test ! -e broken"], "reviewers": []} | keys)


def outcomes(typed):
    return {run["title"].removeprefix("job-"): run["outcome"] for run in typed.json}


def query(user, sql):
    with closing(sqlite3.connect(user.state / "journal.db", timeout=60)) as journal:
        return journal.execute(sql).fetchall()
