from support.project import Project


def test_the_demo_is_refused_for_a_weakened_test_and_then_verified(user):
    outside = Project(user, user.home)

    run = outside.run("demo", "--json", env={"TMPDIR": str(user.spy)})

    assert (run.code, run["outcome"], run["attempts"]) == (0, "verified", 2)
    assert "scripted, not a model" in run.err
    first, second = outside.run("show", run["run"], "--json")["history"]
    assert [gate["gate"] for gate in first["evidence"] if gate["result"] == "failed"] == ["exam", "checks"]
    assert {gate["result"] for gate in second["evidence"]} == {"passed"}
