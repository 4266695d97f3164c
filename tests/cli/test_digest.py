import time

import pytest
from markdown_it import MarkdownIt
from support.history import DAY, GATES, add_run, as_user, change, typed
from support.loops import loop_file

from loopwright.core.records import Attempt, Event, Evidence, Gate
from loopwright.journal.loops import LoopBook

PULL = "https://example.com/shop/pull/7"


@pytest.fixture
def journal(project):
    with as_user(project) as journal:
        yield journal


def ids(digest, section):
    return [entry["run"] for entry in digest[section]]


def test_it_says_what_changed_what_was_refused_and_what_to_read_first(project, journal):
    def add(run, files, **fields):
        add_run(journal, project.path, run, time.time() - 60, **{"branch": "b"} | change(project, files) | fields)

    refused = Attempt(1, "maker", "", evidence=Evidence("", [Gate("exam", "failed", "it skips test_add")]))
    add("plain", {"a.py": "1\n"}, pull_request=PULL)
    add("tests", {"tests/test_calc.py": "\n"}, attempts=[refused, Attempt(2, "maker", "", "The sign was wrong.")])
    add("auth", {"auth.py": "1\n" * 300}, evidence=GATES[:1])
    add("held", {"b.py": "1\n"}, outcome="needs_approval", branch=None)
    add("gone", {"c.py": "1\n"}, tree="1" * 40)
    add("lost", {"d.py": "1\n"}, outcome="failed", reason="Out of attempts.", branch=None)

    digest, text = typed("digest", "--json", "--peek").json, typed("digest").out

    assert digest["outcomes"] == {"verified": 4, "needs_approval": 1, "failed": 1}
    assert (ids(digest, "to_read"), ids(digest, "waiting")) == (["held", "tests", "auth"], ["held"])
    assert digest["to_read"][2]["why"] == [
        "It touches auth.py.",
        "It is large: 300 lines in 1 file.",
        "No reviewer read it.",
    ]
    assert {entry["run"]: entry["why"] for entry in digest["refused"]} == {
        "lost": ["Out of attempts."],
        "tests": ["Attempt 1, by exam: it skips test_add"],
    }
    assert ids(digest, "changed") == ["gone", "auth", "tests", "plain"]
    assert "The sign was wrong." in text and text.splitlines()[-1] == "Next: loopwright diff held"
    assert all(PULL in view for view in (text, typed("status").out, typed("show", "plain").out))


def test_a_look_is_remembered_and_an_old_run_that_ends_is_news(project, journal):
    for run, age in (("old", 9 * DAY), ("new", 60), ("newer", 30)):
        add_run(journal, project.path, run, time.time() - age, branch="b")

    def changed(*flags):
        return ids(typed("digest", "--json", *flags).json, "changed")

    assert changed("--since", "10d") == changed("--since", "2020-01-01") == ["newer", "new", "old"]
    assert "The earliest 1 are counted" in typed("digest", "--peek", "-n", "1").out
    assert (changed(), changed(), changed("--again")) == (["newer", "new"], [], ["newer", "new"])
    journal.log(Event("old", time.time(), "outcome", "verified"))
    assert (changed(), changed()) == (["old"], [])


def test_reports_and_a_schedule_that_has_stopped_are_told(project, journal):
    add_run(journal, project.path, "a", time.time(), outcome="reported", report="line\n\n" * 8)
    for name, age in (("stalled", 3 * DAY), ("sound", 60)):
        loop_file(project, name, schedule="1h")
        LoopBook(journal.database, str(project.path), name).set(last_pass=time.time() - age)

    digest = typed("digest", "--json").json

    assert (digest["reports"][0]["why"], digest["next"]) == ([*["line"] * 6, "(and 2 more lines)"], "loopwright show a")
    assert [(each["loop"], "due since" in each["note"]) for each in digest["loops"]] == [("stalled", True)]


def test_an_agents_words_stay_text(project, journal):
    words = "**b** ![i](x.png) <b>t</b> `c` \x1b[2Jhttps://example.com/x @someone\n# h\n1. [l](y) &amp;"
    said = [Attempt(1, "maker", "", words)]
    add_run(
        journal, project.path, "a", time.time(), attempts=said, title=words, branch="b", pull_request="data:,>[x](y)"
    )
    add_run(journal, project.path, "b", time.time(), outcome="blocked", reason="1. # > no list")

    html = MarkdownIt().render(typed("digest", "--markdown", "--peek").out)

    assert not any(tag in html for tag in ("<img", "<a ", "<b>", "<strong>b", "<blockquote", "<ol"))
    assert html.count("<h1>") == 1 and "@someone" not in html and "**b** ![i](x.png) &lt;b&gt;" in html
    assert "[2J" not in typed("digest").out
