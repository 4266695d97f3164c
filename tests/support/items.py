"""A loop whose items carry the shell text that does them."""

import json

from support.loops import loop_file

# Green while whatever is called is defined.
LINKED = {"defined": "old\n", "calls/none": "", "notes.txt": "one\n", ".gitignore": "*.log\n.loops/\nitems.json\n"}
RENAME, ADD_CALLER = "echo new > defined", "echo old > calls/added"


def scripted_loop(project, items, **keys):
    """`items` maps an id to its script, or to all of its fields."""
    listed = [{"id": name, **(item if isinstance(item, dict) else {"do": item})} for name, item in items.items()]
    project.write({"items.json": json.dumps(listed)})
    usual = {
        "autonomy": "L2",
        "discover": {"command": "cat items.json"},
        "first": 'eval "$LOOPWRIGHT_ITEM_DO"',
        "maker": "cmd:true",
        "checks": ["! grep -rvxFf defined calls"],
        "limits": {"open": 30},
    }
    loop_file(project, "work", **(usual | keys))


def run_pass(project):
    return {run["item"].removeprefix("command:"): run for run in project.run("run", "--json").json if run["item"]}
