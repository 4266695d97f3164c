from collections import Counter
from datetime import datetime

from engine.standing.crew import FILES, agent, calls, query, work_loop
from support.loops import Clock, Webhook
from support.project import answer, wait_for

NAMES = [f"t{number:02}" for number in range(1, 31)]
RESET = datetime.fromisoformat("2031-01-07 02:30+09:00").timestamp()


def test_thirty_tasks_survive_a_night_and_are_not_repeated(user):
    project, clock, spy = user.project(FILES), Clock(user), user.spy

    def once(mark, script):
        return f"if mkdir {spy}/{mark}; then until [ -e {spy}/{mark}/go ]; do sleep 0.1; done; {script}; fi"

    maker = agent(
        user,
        t05="touch broken",
        t09=answer(blocked="Which currency?"),
        t14=once("limit", answer(usage_limit={"resets_at": RESET})),
        t22=once("crash", "true"),
    )
    project.commit({"TASKS.md": "".join(f"- [ ] job-{name}\n" for name in NAMES)})
    with Webhook() as hook:
        user.env["HOOK"] = hook.url
        keys = {"timezone": "Asia/Tokyo", "parallel": 2, "limits": {"attempts": 2, "open": 30}, "notify": ["$HOOK"]}
        work_loop(project, discover={"tasks": "TASKS.md"}, maker=maker, **keys)
        clock.set("2031-01-06 23:00+09:00")
        night = project.start("run", "work", "--wait")

        def until(condition):
            wait_for(lambda: condition() or night.poll() is not None, 600)
            assert night.poll() is None, night.communicate()

        until((spy / "limit").exists)
        clock.set("2031-01-07 01:00+09:00")
        (spy / "limit/go").touch()
        until(lambda: query(user, "SELECT wake_at FROM loops") == [(RESET,)])
        assert "t22" not in calls(user)
        clock.set(RESET)

        until((spy / "crash").exists)
        clock.set("2031-01-07 03:00+09:00")
        night.kill()
        night.wait()
        assert project.run("run", "work").code == 0

        runs = query(user, "SELECT title, outcome, attempts, branch FROM runs ORDER BY title")
        odd = {"t05": ("failed", 2), "t09": ("blocked", 1)}
        assert [run[:3] for run in runs] == [(f"job-{name}", *odd.get(name, ("verified", 1))) for name in NAMES]
        assert len(project.git("branch", "--list", "loopwright/*").splitlines()) == 28
        assert project.git("diff", "--name-only", "main", runs[21][3]) == "t22"
        again = {name for name, times in Counter(calls(user)).items() if times > 1}
        assert len(again - {"t05", "t14", "t22"}) <= 1  # the one that was at work beside t22

        paid, told = calls(user), len(hook.received)
        clock.set("2031-01-07 08:00+09:00")
        morning = project.run("run", "work", "--json")
        assert (morning.code, morning.json, calls(user), len(hook.received)) == (0, [], paid, told)

        digest = hook.received[-1]["message"]
        assert [name for name in NAMES if f"job-{name}" not in digest] == []
        assert "Which currency?" in digest
