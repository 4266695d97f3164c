"""A run's commits, as they travel. Neither a tree that the policy gate refuses does, nor a person's unpushed commit."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from loopwright.workspace.repo import Repo

PREFIX = "refs/loopwright/"
UNJUDGED = re.compile(r"\d+-|tree-")
"""The names of the refs that hold an agent's work as it left it."""
Refs = dict[str, tuple[str, str]]
"""A commit and its tree, by the ref's last name."""


def refs_by_run(repo: Repo, only: str = "") -> dict[str, Refs]:
    found: dict[str, Refs] = defaultdict(dict)
    for line in repo.git("for-each-ref", "--format=%(refname) %(objectname) %(tree)", PREFIX + only).splitlines():
        ref, commit, tree = line.split(" ")
        run, _, name = ref.removeprefix(PREFIX).partition("/")
        found[run][name] = commit, tree
    return found


def with_refs(
    repo: Repo, run: str, file: dict[str, Any], refs: Refs, agreed: dict[str, Any], is_public: bool = False
) -> dict[str, Any]:
    """The run's file with the commits that may travel. Where it names a tree that may not, it names the base's."""
    row, withheld = file["run"], set(agreed.get("withheld", ()))
    unsent = {commit for commit, _ in refs.values()} - set(agreed.get("refs", {}).values())
    if not is_public and _holds_private_commits(repo, unsent):
        return file | {"refs": agreed.get("refs", {}), "withheld": sorted(withheld)}
    if not row["item"] or "base" not in refs:  # a failed read, which starts from a private HEAD, or a pruned run
        return file | {"refs": {n: refs[n][0] for n in refs.keys() & {"delivered"}}, "withheld": sorted(withheld)}
    base_tree, travelled = refs["base"][1], set(agreed.get("refs", {}).values())
    attempts = [body for key, body in file["documents"].items() if key.startswith("attempt/")]
    for attempt in filter(_was_refused, attempts):
        withheld |= {
            *trees(attempt),
            *(t for name, (_, t) in refs.items() if name.startswith(f"{attempt['number']}-")),
        }
    for tree in set(trees([row, file["documents"]])) - {tree for _, tree in refs.values()} - withheld:
        if not repo.resolve(f"{tree}^{{tree}}"):  # no ref held it, and git has dropped it
            withheld.add(tree)
            continue
        refs[f"tree-{tree}"] = repo.commit(tree, row["base"], "A tree that the run names\n"), tree
        repo.keep(f"{PREFIX}{run}/tree-{tree}", refs[f"tree-{tree}"][0])
    is_judged = row["phase"] == "deliver" or row["outcome"] in ("verified", "needs_approval")
    cleared = {base_tree, file["documents"]["task/0"].get("start"), row["tree"] if is_judged else None}
    cleared |= {tree for commit, tree in refs.values() if commit in travelled}
    for tree in {tree for name, (_, tree) in refs.items() if UNJUDGED.match(name)} - cleared - withheld:
        from loopwright.verify import policy

        if policy.violations(repo, repo.changes(row["base"], tree), file["documents"]["loop/0"]["deny"]):
            withheld.add(tree)
    withheld -= cleared
    text = json.dumps(file)
    for tree in withheld:
        text = text.replace(tree, base_tree)
    carried = {name: commit for name, (commit, tree) in refs.items() if tree not in withheld}
    return {**json.loads(text), "refs": carried, "withheld": sorted(withheld)}


def restoring(run: str, old: dict[str, Any], new: dict[str, Any], branches: set[str]) -> Iterator[str]:
    """Commands for `git update-ref`. A branch is made once, so that one that a person deleted stays deleted."""
    row, had = new["run"], old.get("refs", {})
    for name, commit in new["refs"].items():
        if not re.fullmatch(r"[\w.-]+ [0-9a-f]+", f"{name} {commit}"):
            raise ValueError(f"{name!r} is no ref")
        if had.get(name) != commit:
            yield f"update {PREFIX}{run}/{name} {commit}\n"
    name, commit = row["branch"] or "", new["refs"].get("delivered")
    is_new = name != old.get("run", {}).get("branch") and name not in branches
    is_waiting = not (row["merged"] or row["is_applied"] or row["pull_request"])
    if commit and is_new and is_waiting and re.fullmatch(r"loopwright/[\w-]+", name):
        branches.add(name)
        yield f"create refs/heads/{name} {commit}\n"


def _holds_private_commits(repo: Repo, commits: set[str]) -> bool:
    """Those that no run made and that the remote lacks. A push would take them along, as ancestors."""
    made = (f"--decorate-refs={PREFIX}", f"--decorate-refs-exclude={PREFIX}*/base", "--format=by %D")
    asked = ("log", "--no-merges", "--no-show-signature", *made, *commits, "--not", "--remotes=origin", "--")
    return bool(commits) and "by" in map(str.strip, repo.git(*asked).splitlines())


def _was_refused(attempt: dict[str, Any]) -> bool:
    gates = (attempt["evidence"] or {}).get("gates", ())
    return any((gate["gate"], gate["result"]) == ("policy", "failed") for gate in gates)


def trees(value: Any, key: str = "") -> Iterator[str]:
    if isinstance(value, dict) and key != "fields":
        for name, each in value.items():
            yield from trees(each, "tree" if key == "trees" else name)
    elif isinstance(value, list):
        for each in value:
            yield from trees(each)
    elif key in ("tree", "restart", "start") and re.fullmatch(r"[0-9a-f]{40,64}", str(value)):
        yield value
