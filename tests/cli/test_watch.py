import signal

import pytest
from support.loops import Clock, loop_file
from support.project import answer, finish, wait_for


def reporter(user, name, then=":"):
    return f"cmd:echo >> {user.spy}/{name}; {then}; {answer(report=f'news from {name}')}"


def calls(user, name):
    return (user.spy / name).read_text().count("\n") if (user.spy / name).exists() else 0


def test_watch_follows_the_files_and_a_slow_loop_neither_overlaps_nor_holds_up_another(project, user):
    clock = Clock(user)
    now = clock.set("2031-01-06 07:00+09:00")
    loop_file(project, "slow", schedule="1m", maker=reporter(user, "slow", "sleep 600"), limits={"time": "20h"})
    loop_file(project, "quick", schedule="1h", maker=reporter(user, "quick"))
    loop_file(project, "broken", schedule="soon")
    loop_file(project, "unfit", schedule="1m", maker=reporter(user, "unfit"), discover={"tasks": "NO.md"})
    watchers = [project.start("watch"), project.start("watch", "slow")]

    def reported(times):
        return sum(run["outcome"] == "reported" for run in project.run("status", "--json").json) == times

    wait_for(lambda: calls(user, "slow") and calls(user, "quick") and reported(1))
    clock.set(now + 9 * 3600)  # the machine slept through a call
    wait_for(lambda: calls(user, "quick") == 2 and reported(2))
    (project.path / ".loops/quick.md").unlink()
    loop_file(project, "broken", schedule="1h", maker=reporter(user, "mended"))
    wait_for(lambda: calls(user, "mended") and reported(3))
    clock.set(now + 11 * 3600)
    wait_for(lambda: calls(user, "mended") == 2)
    for each in watchers:
        each.send_signal(signal.SIGTERM)
    first, second = map(finish, watchers)
    assert (first.code, second.code, calls(user, "slow"), calls(user, "quick")) == (130, 130, 1, 2)
    assert first.err.count("Error in the loop broken") == 1
    unfit = [run for run in project.run("status", "--json").json if run["loop"] == "unfit"]
    assert [(run["outcome"], "NO.md" in run["reason"]) for run in unfit] == [("error", True)]
    assert "quick: Catching up on 8 missed slots" in first.err
    assert "news from quick" in first.out
    assert "wakepy" not in first.err.lower()
    assert [run["outcome"] for run in project.run("status", "--json").json if run["loop"] == "slow"] == ["interrupted"]


def test_a_prompt_needs_no_file_and_a_restart_pays_nothing_for_unchanged_context(project, user):
    flags = ["--every", "5m", "--context", "echo same", "--maker", f"cmd:{answer(report='all seen')}", "--usd", "1"]
    for expected in ("all seen", "No model was called"):
        watcher = project.start("watch", *flags, 'Say `what` "changed"')
        assert any(expected in line for line in watcher.stdout)
        watcher.send_signal(signal.SIGINT)
        assert finish(watcher).code == 130
    assert len(project.run("status", "--json").json) == 1


@pytest.mark.parametrize(
    ("args", "said"),
    [
        (["--every", "5", "Look"], "--every should be"),
        (["--every", "5m"], "needs a prompt"),
        (["--usd", "1"], "--every"),
    ],
)
def test_wrong_usage_is_refused(project, args, said):
    done = project.run("watch", *args)
    assert (done.code, said in done.err) == (2, True)
