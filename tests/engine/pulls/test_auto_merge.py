import json

from engine.standing.crew import query


def bumps(desk, **kinds):
    lines = (json.dumps({"id": name, "title": f"Bump {name}", "bump": bump}) for name, bump in kinds.items())
    (desk.spy / "items").write_text("\n".join(lines))
    rules = {"when": {"bump": "patch"}, "require_ci": ["test"], "mended": False}
    first = 'echo "$LOOPWRIGHT_ITEM_TITLE" >> work'
    desk.loop(autonomy="L3", discover={"command": f"cat {desk.spy}/items"}, first=first, auto_merge=rules)


def test_only_named_checks_that_are_green_on_the_verified_head_merge(desk):
    github = desk.github
    bumps(desk, a="patch", b="major")
    base = github.tip("main")
    assert desk.outcomes() == ["verified", "verified"]
    head = github.head_of(1)
    github.check(github.head_of(2), "test")
    assert "is missing" in desk.status(1) and "auto\\_merge.when" in desk.status(2)

    github.check(base, "test")
    github.check(head, "lint")
    github.check(head, "test", None)
    assert desk.outcomes() == [] and "is pending" in desk.status(1)

    github.check(head, "test")
    github.when("GET", "pulls/1/comments", lambda: github.label(1, "do not merge"), nth=2)
    assert desk.outcomes() == [] and "marked do not merge" in desk.status(1)

    github.unlabel(1, "do not merge")
    github.review(1, "CHANGES_REQUESTED")
    assert desk.outcomes() == [] and "writer asked for changes" in desk.status(1)

    github.review(1, "APPROVED")
    github.when("PUT", "pulls/1/merge", lambda: github.push(github[1].head, {"late": "x\n"}))
    assert desk.outcomes() == [] and github.tip("main") == base
    github.check(github.head_of(1), "test")
    assert desk.outcomes() == [] and "not the commit that was verified" in desk.status(1)

    github.git("update-ref", f"refs/heads/{github[1].head}", head)
    [run] = desk.run().json
    assert run["merged"] == github.tip("main") and github.git("rev-parse", "main^{tree}") == run["tree"]
    assert github[2].state == "open" and desk.calls == 0
    assert desk.project.git("rev-parse", "main") == base


def test_a_conflicting_bump_is_redone_with_no_model_and_a_mended_one_waits(desk):
    github = desk.github
    bumps(desk, a="patch", b="patch", c="patch")
    desk.run()
    for number in (1, 2):
        github.check(github.head_of(number), "test")
    github.check(github.head_of(3), "test", "failure")
    desk.tell("echo mended > code; git checkout -q HEAD~1 -- work || echo start > work")
    desk.run()
    assert [pull.state for pull in github.pulls.values()] == ["closed", "open", "open"]

    desk.run()
    assert desk.file(2, "work") == "start\nBump a\nBump b" and desk.calls == 1
    for number in (2, 3):
        github.check(github.head_of(number), "test")
    desk.run()
    assert github[2].merge_commit and github[3].state == "open" and "did not do it alone" in desk.status(3)

    github.push("main", {"work": "start\nBump a\n"}, f"Revert\n\nThis reverts commit {github[2].merge_commit}.")
    desk.run()
    assert desk.project.run("status", "--loops", "--json").json[0]["level"] == "L2"


def test_green_alone_and_red_together_is_not_merged(desk):
    github = desk.github
    bumps(desk, a="patch")
    text = (desk.project.path / ".loops/work.md").read_text()
    desk.project.write({".loops/work.md": text.replace("test ! -e broken", "! test -e rival || ! grep -q Bump work")})
    desk.run()
    github.check(github.head_of(1), "test")
    github.push("main", {"rival": "\n"})
    assert desk.outcomes() == [] and "red together" in desk.status(1) and github[1].state == "open"
    github.push("main", {"rival": None, "harmless": "\n"})
    assert desk.run().json[0]["merged"] == github.tip("main")


def test_redoing_a_bump_uses_up_no_round_and_a_rejected_one_is_never_merged(desk):
    github = desk.github
    bumps(desk, a="patch")
    [first] = desk.run().json
    github.push("main", {"work": "start\nanother bump\n"})
    assert desk.outcomes() == ["verified"]
    assert [json.loads(thread)["rounds"] for (thread,) in query(desk.project.user, "SELECT thread FROM items")] == [0]
    desk.project.run("reject", first["run"])
    github.check(github.head_of(1), "test")
    assert desk.outcomes() == [] and f"a person rejected run {first['run']}" in desk.status(1) and desk.calls == 0
