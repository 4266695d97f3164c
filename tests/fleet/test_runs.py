from engine.standing.crew import agent, calls, listing, outcomes, work_loop
from support.fleet import Worker
from support.project import answer


def test_the_same_commands_work_on_what_workers_did(user, project):
    workers = [Worker(user, name) for name in "ab"]
    found = listing(project, "a", "b", "ask", b=["a"])
    maker = agent(user, ask=f"[ -e {user.spy}/told ] || {answer(blocked='Which one?')}")
    work_loop(project, discover=found, maker=maker, parallel=3)
    typed = project.run("run", "--json")
    assert outcomes(typed) == {"a": "verified", "b": "verified", "ask": "blocked"}, (
        typed.out + workers[0].log.read_text()
    )
    runs = {run["title"][4:]: run for run in typed.json}
    assert project.git("-C", project.remote, "ls-tree", "--name-only", runs["b"]["branch"]).split() == [
        "README.md",
        "a",
        "b",
    ]
    assert not list(user.state.glob("runs/*/calls"))

    assert [run["run"] for run in project.run("inbox", "--json").json] == [runs["ask"]["run"]]
    assert len(project.run("status", "--json").json) == 3
    assert "the maker is working" in project.run("logs", runs["a"]["run"]).out
    assert "+done" in project.run("diff", runs["a"]["run"]).out
    (user.spy / "told").touch()
    assert project.run("answer", runs["ask"]["run"], "That one.", "--json")["outcome"] == "verified"
    assert project.run("apply", "--all").code == 0 and (project.path / "b").exists()
    assert project.run("run", "--json").json == [] and sorted(calls(user)) == ["a", "ask", "ask", "b"]
    for worker in workers:
        worker.drain()
