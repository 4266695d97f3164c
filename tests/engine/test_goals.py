from engine.scenes import APPROVE, held, hold, kill_and_outlive, release, reviewer
from support.project import answer, by_attempt

FILES = {"a.txt": "a\n"}


def goal(project, text, maker, *flags):
    return "goal", text, "--json", "--sandbox", f"write={project.user.spy}", "--maker", f"cmd:{maker}", *flags


def test_a_spec_is_judged_by_reviewers_alone_and_survives_a_crash(user):
    project = user.project(FILES | {"spec[1].md": "Write about owls.\n", "empty.md": ""})
    assert "nothing could judge" in project.run(*goal(project, "Write", "true", "--check", "none")).err
    assert project.run(*goal(project, "empty.md", "true", "--check", "true")).code == 2
    maker = by_attempt("echo cats > 'spec[1].md'; echo owls > article.txt", hold(user))
    runner = project.start(*goal(project, "spec[1].md", maker, "--check", "none", *reviewer()))
    held(user)
    kill_and_outlive(runner)
    release(user)
    run = project.run("resume", "--json")[0]
    assert (run["outcome"], run["attempts"], project.changed(run)) == ("verified", 2, ["article.txt"])
    assert any("reviewers alone" in gate["detail"] for gate in run["evidence"])
    assert "Write about owls." in project.prompts(run)["2-reviewer-1-1"]


def test_a_missing_spec_is_drafted_and_built_only_once_it_is_answered(user):
    project = user.project(FILES)
    draft = "echo 'Owls hoot.' > spec.md; echo early > early.txt"
    maker = by_attempt(draft, "true", "echo Mine > spec.md; echo hoot > owl.txt", "true")
    drafted = project.run(*goal(project, "spec.md", maker, "--check", "true"))
    assert (drafted.code, drafted["outcome"]) == (3, "blocked")
    run = project.run("answer", drafted["run"], "Go ahead", "--json")
    assert (run["outcome"], run["attempts"]) == ("verified", 4)  # neither doing nothing nor editing the spec passed
    assert "Owls hoot." in project.prompts(run)["2-maker-1"]
    assert project.run("apply", run["run"], "--json")["applied"] == ["owl.txt", "spec.md"]
    assert (project.path / "spec.md").read_text() == "Owls hoot.\n"


def test_memory_reaches_everyone_and_lessons_only_makers(user):
    project = user.project(FILES)
    project.write({".loops/MEMORY.md": b"Use tabs \xff.\n" + b"filler\n" * 9000})
    taught = f"echo b > b.txt; {answer(lesson='Mind the gap' + '!' * 900)}"
    assert project.run(*goal(project, "Add b", taught, "--check", "true", "--apply"))["applied"] == ["b.txt"]
    project.run(*goal(project, "Fail", answer(lesson="Wrong lesson", blocked="Why?"), "--check", "none", *reviewer()))
    run = project.run(*goal(project, "Add c", "echo c > c.txt", "--check", "none", *reviewer(APPROVE)))
    maker, review = (project.prompts(run)[name] for name in ("1-maker-1", "1-reviewer-1-1"))
    assert all("Use tabs" in prompt and len(prompt) < 11_000 for prompt in (maker, review))
    assert "Mind the gap" in maker and "!" * 300 not in maker and "Wrong lesson" not in maker
    assert "Mind the gap" not in review


def test_a_draft_can_be_sent_back_and_the_persons_own_spec_wins(user):
    project = user.project(FILES)
    maker = by_attempt("echo one > spec.md", "echo two >> spec.md", "cp spec.md built.txt")
    run = project.run(*goal(project, "spec.md", maker, "--check", "true"))["run"]
    again = project.run("retry", run, "Say more", "--json")
    assert again["outcome"] == "blocked" and "Say more" in project.prompts(again)["2-maker-1"]
    project.write({"spec.md": "mine\n"})
    assert project.delivered(project.run("answer", run, "Go", "--json"), "built.txt") == "mine"
    assert project.run("apply", run, "--json")["applied"] == ["built.txt"]
