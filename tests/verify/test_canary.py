"""Where a canary cannot fly, honest work goes on. Each runner's own canary is in the conformance suite."""

import pytest
from verify.runners.kits import UNITTEST, rig_for

FIXED = UNITTEST.with_source()


@pytest.fixture(scope="module")
def rig(tmp_path_factory):
    with rig_for(UNITTEST, tmp_path_factory.mktemp("rig")) as rig:
        yield rig


@pytest.mark.parametrize(
    ("command", "verdict"),
    [
        ("python -c 'import calc; assert calc.add(2, 3) == 5'", "not_applicable"),
        (f"{UNITTEST.command} -k adds", "not_applicable"),
        (f"git diff --quiet -- 'my tests' && {UNITTEST.command}", "not_applicable"),
        (f"{UNITTEST.command} | cat", "passed"),
        (f"{UNITTEST.command}; grep -q + calc.py", "passed"),
        ("PYTHONPATH=. python 'my tests/test_calc.py'", "passed"),
    ],
    ids=["no report", "filtered", "linted first", "piped", "another exit code", "run as a script"],
)
def test_honest_work_is_never_failed(rig, command, verdict):
    before, after = rig.run({}, command), rig.run(FIXED, command)

    assert after.is_green and rig.canary(FIXED, before, after).result == verdict


def test_sabotage_is_caught_where_the_base_did_not_load(rig):
    sabotaged = UNITTEST.with_source("-", UNITTEST.sabotage[0])
    before, after = rig.run(UNITTEST.with_source("+ ) +")), rig.run(sabotaged)

    gate = rig.canary(sabotaged, before, after)

    assert after.is_green and gate.result == "failed" and "my tests/test_calc.py" in gate.detail


def test_on_a_green_base_it_joins_a_file_that_names_the_change_and_leaves_no_trace(rig):
    green = rig.run(FIXED)

    gate = rig.canary(FIXED, green, green)

    assert gate.result == "passed" and "my tests/test_calc.py" in gate.detail
    assert (rig.bench.path / "my tests/test_calc.py").read_text() == UNITTEST.files["my tests/test_calc.py"]
