import pytest
from support.loops import loop_file

from loopwright.core.errors import UsageError
from loopwright.discover import tasks

LIST = """# Plan
- [2031-01-06] Kick-off
- [x](docs/x.md) is a link

```markdown
- [ ] An example
```
<!--
- [ ] Commented out
-->
> - [ ] Quoted

## API
- [ ] Add the schema (id: schema)
  - [ ] It has a version
  ```
  after: nothing
  ```
- [x] Parse, then print
- [ ] Write tests (after: schema, parse, then print)

## UI
- Forms
  - [ ] ログイン画面を直す
    - after: Add the schema
- [ ] Write tests
"""


def read(text):
    return tasks.items("TASKS.md", text.encode())


def identities(text):
    return {item.key: item.fingerprint for item in read(text)}


def test_tasks_are_found_by_structure():
    found = read(LIST)

    assert [(item.key, item.is_done, item.after) for item in found] == [
        ("task:schema", False, []),
        ("task:Parse, then print", True, []),
        ("task:Write tests (Plan > API)", False, ["task:schema", "task:Parse, then print"]),
        ("task:ログイン画面を直す", False, ["task:schema"]),
        ("task:Write tests (Plan > UI)", False, []),
    ]
    assert (found[0].title, found[0].body) == ("Add the schema", "- [ ] It has a version\n```\nafter: nothing\n```")
    assert (found[3].fields, found[3].body) == ({"section": "Plan > UI > Forms"}, "")


@pytest.mark.parametrize(
    "change",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace("- ", "* "),
        lambda text: text.replace("- ", "+ "),
        lambda text: text.replace(" ", "\xa0"),
        lambda text: text.replace("\n  ", "\n   ").replace("\n     ", "\n      ").replace("\n- ", "\n1. "),
        lambda text: text.replace("[ ]", "[X]"),
        lambda text: text.replace("[ ]", "[\u3000]").replace("(id: schema)", "\uff08id\uff1aschema\uff09"),
        lambda text: text.replace("- [x] Parse, then print\n", "") + "- [x] ~~Parse, then print~~\n- [ ]\n",
        lambda text: "---\ntitle: Tasks\n---\n" + text,
    ],
)
def test_saving_ticking_and_moving_change_no_task(change):
    assert identities(change(LIST)) == identities(LIST)


def test_an_edited_body_is_a_change_to_the_same_task():
    before, after = identities(LIST), identities(LIST.replace("a version", "two versions"))

    assert before.keys() == after.keys()
    assert [key for key in before if before[key] != after[key]] == ["task:schema"]


def test_namesakes_in_one_section_keep_their_keys_when_reordered():
    entries = ["- [ ] Fix it\n  in a.py\n", "- [ ] Fix it\n  in b.py\n", "- [ ] Fix it\n", "- [ ] Fix it\n"]

    assert len(identities("".join(entries))) == 4
    assert identities("".join(entries)) == identities("".join(reversed(entries)))


def test_before_and_after_in_a_description_is_no_order():
    assert read("- [ ] Speed up\n  Before: 3 s\n  After: 1 s\n")[0].body == "Before: 3 s\nAfter: 1 s"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("- [ ] schema\n- [ ] b\n  after: shema", ":3: `after` names `shema`, which is no task. Did you mean `schema`"),
        ("- [ ] c\n- [ ] a (after: b)\n- [ ] b (after: a)", ":2: these tasks wait for each other: `a` after `b`"),
        ("- [ ] a (after: a)", ":1: these tasks wait for each other"),
        ("- [ ] a\n- [ ] a\n- [ ] b (after: a)", ":3: `after` names `a`, the title on lines 1 and 2"),
        ("- [ ] a (id: x)\n- [ ] b (id: X)", ":2: the id `X` is already used on line 1"),
        ("- [ ] a\n- [-] b", ":2: `[-]` is neither open nor done"),
        ("- [ ] a\n-[ ] b", ":2: this looks like a task"),
        ("# A\n    - [ ] a", ":2: this looks like a task"),
        ("<details>\n- [ ] a\n</details>", ":2: this looks like a task"),
        ("- [ ] a\n```\n- [ ] b\n", ":2: this code fence is never closed"),
        pytest.param("- [ ] a\n" * 10_001, "over the limit of 10,000", id="many"),
        pytest.param("a" * 5_000_001, "over the limit of 5,000,000", id="large"),
    ],
)
def test_a_wrong_list_names_the_line_and_the_cause(text, expected):
    with pytest.raises(UsageError) as caught:
        read(text)

    assert expected in str(caught.value)


def test_a_list_with_no_task_is_said_to_have_none(user):
    project = user.project({"TASKS.md": "- Add the schema\n```\n- [ ] An example\n```\n"})
    loop_file(project, "work", autonomy="L2", discover={"tasks": "TASKS.md"}, checks=["true"], maker="cmd:false")

    done = project.run("run")

    assert done.code == 0 and "TASKS.md holds no task" in done.err
