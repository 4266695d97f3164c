import json

from engine.scenes import APPROVE, held, hold, kill_and_outlive, release, roles
from support.loops import loop_file
from support.project import answer, by_attempt, wait_for

FILES = {"shared.txt": "base\n", "old.txt": "old\n", "api.md": "Serve owls.\n"}


def team(mode, **scripts):
    return {"mode": mode, "members": [{"name": name, "agent": f"cmd:{script}"} for name, script in scripts.items()]}


def test_builders_are_merged_across_a_crash_and_the_maker_gets_every_conflict(user):
    project = user.project(FILES)
    members = team(
        "build",
        api=f"echo api | tee shared.txt old.txt web >> {user.spy}/paid; {answer(cost_usd=0.5)}",
        ui=f"{hold(user)}; echo ui > shared.txt; rm old.txt; mkdir web; echo ui > web/page",
    )
    members["members"][0]["spec"] = "missing.md"
    maker = by_attempt("sed -i '/^<<</d' shared.txt; rm *.conflict-ui", "echo api ui > shared.txt")
    keys = {"autonomy": "L2", "checks": ["true"], "maker": f"cmd:{maker}", "reviewers": [f"cmd:{APPROVE}"]}
    loop_file(project, "build", team=members, **keys)
    refused = project.run("run", "build")
    assert refused.code == 2 and "missing.md, the file for `api`, does not exist" in refused.err + refused.out
    members["members"][0]["spec"] = "api.md"
    loop_file(project, "build", team=members, **keys)
    runner = project.start("run", "build")
    held(user)
    wait_for(lambda: project.run("status", "--json")[0]["cost_usd"] == 0.5)
    kill_and_outlive(runner)
    release(user)

    run = project.run("resume", "--json")[0]
    assert (run["outcome"], run["attempts"], (user.spy / "paid").read_text()) == ("verified", 2, "api\n")
    assert (project.changed(run), project.delivered(run, "shared.txt")) == (["old.txt", "shared.txt", "web"], "api ui")
    account = next(gate["detail"] for gate in run["evidence"] if gate["gate"] == "team")
    assert "ui to old.txt was dropped" in account and "ui to web/page was dropped" in account
    assert all("Serve owls." in project.prompts(run)[name] for name in ("2-maker-1", "2-reviewer-1-1"))


def test_advisers_wake_only_when_it_is_red_and_leave_only_findings(user):
    project = user.project(FILES)
    members = team("advise", race=f"touch junk; {answer(summary='It races')}", env=answer(summary="TZ is unset"))
    keys = {"checks": ["grep base shared.txt"], "maker": "cmd:echo base again > shared.txt", "trust_baseline": True}
    loop_file(project, "watchman", autonomy="L2", discover="red", team=members, **keys)
    green = project.run("run", "--json")
    assert green.code == 0 and not list(user.state.glob("runs/*/calls/*"))
    project.commit({"shared.txt": "broken\n"})
    run = project.run("run", "--json")[0]
    assert (run["outcome"], project.changed(run)) == ("verified", ["shared.txt"])
    assert roles(project, run) == ["member", "member", "maker"]
    assert all(finding in project.prompts(run)["1-maker-1"] for finding in ("It races", "TZ is unset"))


def test_first_gets_fields_as_variables_and_the_maker_takes_what_it_cannot_do(user):
    project, odd = user.project(FILES), "$(touch ran) `touch ran`; '\""
    items = [{"id": name, "title": name, "new-version": odd} for name in ("easy", "fails", "red")]
    project.write({"items.json": json.dumps(items)})
    first = (
        'printf %s "$LOOPWRIGHT_ITEM_NEW_VERSION" > version; '
        "case $LOOPWRIGHT_ITEM_ID in fails) exit 1;; red) rm old.txt;; esac"
    )
    keys = {"checks": ["test -e old.txt"], "maker": "cmd:echo mended > old.txt", "parallel": 3}
    loop_file(project, "bump", autonomy="L2", discover={"command": "cat items.json"}, first=first, **keys)
    runs = {run["title"]: run for run in project.run("run", "--json").json}
    assert {title: (sorted(project.prompts(run)), project.changed(run)) for title, run in runs.items()} == {
        "easy": (["1-first-1"], ["version"]),
        "fails": (["1-first-1", "1-maker-1"], ["old.txt"]),
        "red": (["1-first-1", "2-maker-1"], ["old.txt", "version"]),
    }
    assert project.delivered(runs["easy"], "version") == odd
