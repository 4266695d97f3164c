"""What only one runner can get wrong."""

import pytest
from verify.runners.kits import JEST, NODE, PYTEST, UNITTEST, rig_for

from loopwright.core.errors import LoopwrightError
from loopwright.verify.compare import not_passed

JUNIT = """<testsuites><testsuite name="outer"><testsuite name="inner" file="spec/a b.rb">
<testcase classname="Calc" name="adds"><failure message="got -1">at line 3</failure></testcase>
<testcase classname="Calc" name="adds"/></testsuite>
<testcase classname="Other" name="later"><skipped/></testcase></testsuite></testsuites>"""


@pytest.fixture
def rig(request, tmp_path):
    with rig_for(request.param, tmp_path) as rig:
        yield rig


def on(kit):
    return pytest.mark.parametrize("rig", [kit], indirect=True, ids=[kit.name])


@on(UNITTEST)
def test_a_junit_file_counts_only_if_this_run_wrote_all_of_it(rig):
    files = {"made.xml": JUNIT, "out.xml": JUNIT}

    report = rig.run(files, "cp made.xml out.xml", junit="out*.xml").report

    assert report.tests == {
        "spec/a b.rb::Calc::adds": "failed",
        "spec/a b.rb::Calc::adds #2": "passed",
        "Other::later": "skipped",
    }
    assert "got -1" in report.messages["spec/a b.rb::Calc::adds"]
    assert (report.runners, report.can_select) == (["junit"], False)
    assert rig.run(files, "true", junit="out.xml").report is None
    assert not rig.run(files, "head -c 60 made.xml > out.xml", junit="out.xml").is_green
    with pytest.raises(LoopwrightError, match="outside the repository"):
        rig.run(files, "true", junit="../out.xml")


@on(UNITTEST)
def test_a_class_fixture_that_fails_fails_its_tests(rig):
    tests = rig.kit.files["my tests/test_other.py"] + "    @classmethod\n    def setUpClass(cls): raise KeyError(7)\n"

    report = rig.run({"my tests/test_other.py": tests}).report

    assert "KeyError: 7" in report.messages[rig.kit.ids["other"]]


@on(UNITTEST)
def test_the_projects_own_sitecustomize_and_module_names_still_work(rig):
    own = {"hooks/sitecustomize.py": "print('mine')", "random.py": "", "json.py": "raise SystemError"}
    command = f'PYTHONPATH="$PYTHONPATH:hooks" {rig.kit.command}'

    result = rig.run(rig.kit.with_source() | own, command)

    assert result.is_green and "mine" in result.output.tail()


@on(PYTEST)
def test_choosing_works_under_xdist_and_for_ids_that_change(rig):
    tests = "import uuid, pytest\n@pytest.mark.parametrize('n', [uuid.uuid4().hex])\ndef test_n(n): assert not n\n"

    assert list(rig.run({}, "pytest -n 2", only=[rig.kit.ids["adds"]]).report.tests) == [rig.kit.ids["adds"]]
    assert len(rig.run({"test_n.py": tests}, only=["test_n.py::test_n[gone]"]).failed_tests) == 1


@on(JEST)
def test_a_focused_test_leaves_the_others_unpassed(rig):
    path = "my tests/calc.test.js"

    result = rig.run({path: rig.kit.files[path].replace('test("zero"', 'test.only("zero"')})

    assert result.code == 0 and result.report.tests[rig.kit.ids["adds"]] == "skipped"


@on(NODE)
def test_a_plain_script_may_end_itself_but_not_be_ended(rig):
    script = {"script.js": 'require("assert").equal(require("./calc.js").add(2, 3), 5);\nprocess.exit(0);\n'}
    sources = [rig.kit.with_source("-"), rig.kit.with_source(), rig.kit.with_source("-", "process.exit(0);")]

    red, green, ended = (rig.run(script | source, "node --test script.js") for source in sources)

    assert red.failed_tests == ["script.js"] and green.is_green and not not_passed(red.report, green.report)
    assert ended.code == 0 and not ended.is_green


@on(NODE)
def test_a_runner_that_a_node_test_starts_is_silent(rig):
    outer = """require("node:test")("outer", () => {
      const { NODE_TEST_CONTEXT, ...env } = process.env;
      require("assert").equal(require("child_process").spawnSync("node", ["--test"], { env }).status, 1);
    });"""

    for command in ("node --test outer.js", "node outer.js"):
        assert rig.run({"outer.js": outer}, command).report.tests == {"outer.js::outer": "passed"}
