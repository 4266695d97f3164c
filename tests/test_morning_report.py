"""Weekdays at 07:00 Tokyo, look over the repository and say what needs its owner."""

import os

from support.loops import Clock, Webhook, loop_file
from support.project import answer
from support.timers import System, env_file


def test_a_week_of_mornings(project, user):
    system, clock, calls, issues = System(user, "cron"), Clock(user), user.spy / "calls", user.spy / "issues"
    maker = f"cmd:echo >> {calls}; {answer(report='The login page needs you')}"
    when = {"schedule": "0 7 * * 1-5", "timezone": "Asia/Tokyo"}
    loop_file(project, "morning", **when, discover={"command": f"cat {issues}"}, maker=maker, notify=["$SLACK_URL"])
    sunday = clock.set("2031-01-05 12:00+09:00")
    os.utime(project.path / ".loops/morning.md", (sunday, sunday))
    calls.touch()
    issues.write_text('{"id": "1", "title": "Login fails"}\n')

    def tick(day_and_time):
        """The model calls and the messages so far."""
        clock.set(f"2031-01-{day_and_time}+09:00")
        system.tick()
        return calls.read_text().count("\n"), len(hook.received)

    with Webhook() as hook:
        env_file(user, SLACK_URL=hook.url)
        assert project.run("schedule", "install").code == 0
        assert tick("06 06:55") == (0, 0)
        assert tick("06 07:00") == (1, 1)
        assert "The login page needs you" in hook.received[-1]["message"]
        assert tick("07 07:00") == (1, 1)  # nothing has changed

        issues.write_text('{"id": "1", "title": "Login fails"}\n{"id": "2", "title": "Logout fails"}\n')
        hook.status = 500
        assert tick("08 09:30") == (2, 1)  # the laptop was shut at 07:00, and the network is not up yet
        hook.status = 200
        assert tick("08 09:35") == (2, 2)

        issues.unlink()
        assert tick("09 07:00") == (2, 3)
        assert "nothing is known" in hook.received[-1]["message"]
        assert "resolved" not in str(hook.received[-1])

        assert tick("09 07:16") == (2, 3)  # it fails again, which is no news
        issues.write_text('{"id": "3", "title": "Search fails"}\n')
        assert tick("09 07:20") == (2, 3)
        assert tick("09 07:35") == (3, 4)  # the day is not lost
        assert tick("09 12:00") == (3, 4)
        issues.unlink()
        assert tick("10 07:00") == (3, 5)

    (row,) = project.run("schedule", "list", "--json").json
    assert row["missed"] == 1 and row["last_success"] < row["last_pass"]
    assert hook.url not in system.log.read_text() + system.crontab.read_text()
