"""Each real runner goes through the same cases, on one bench, so that its build cache stays warm."""

import pytest
from verify.runners.kits import KITS, rig_for

from loopwright.verify.compare import not_passed
from loopwright.verify.digest import digest, signature


@pytest.fixture(scope="module", params=KITS, ids=lambda kit: kit.name)
def rig(request, tmp_path_factory):
    with rig_for(request.param, tmp_path_factory.mktemp("rig")) as rig:
        rig.red, rig.green = rig.run({}), rig.run(rig.kit.with_source())
        yield rig


def log(result):
    return result.output.tail(6000)


def expected(kit):
    return {
        test: "skipped" if name in ("later", "inverted") else "passed" for name, test in kit.ids.items()
    } | kit.extra


def test_each_test_is_reported_once_and_no_nested_one(rig):
    report = rig.green.report

    assert report and report.tests == expected(rig.kit), log(rig.green)
    assert rig.green.is_green and report.can_select and report.runners == [rig.kit.name]


def test_a_failure_has_its_message_and_hides_no_other_test(rig):
    report, failed = rig.red.report, rig.kit.ids["adds"]

    assert rig.red.code and report.complete and report.tests.keys() == expected(rig.kit).keys(), log(rig.red)
    assert (report.tests[failed], report.tests[rig.kit.ids["zero"]]) == ("failed", "passed")
    assert "-1" in report.messages[failed] and "-1" in digest(rig.red)


def test_the_signature_follows_the_failure(rig):
    assert signature(rig.run({})) == signature(rig.red) != signature(rig.run(rig.kit.with_source("+ 2 *")))


def test_the_report_is_the_same_however_it_is_started(rig):
    for command in ["make test", *rig.kit.variants]:
        result = rig.run(rig.kit.with_source(), command)

        assert result.is_green and result.report and result.report.tests == expected(rig.kit), (command, log(result))


def test_what_does_not_load_fails_under_its_path_until_it_is_mended(rig):
    result = rig.run(rig.kit.with_source("+ ) +"))

    assert result.failed_tests == [rig.kit.unloaded], log(result)
    assert "calc." in result.report.messages[rig.kit.unloaded]
    assert not_passed(result.report, rig.green.report) == []


def test_an_early_exit_never_passes_for_a_whole_run(rig):
    for text in rig.kit.exits:
        result = rig.run(rig.kit.with_source("-", text))

        assert result.report, log(result)
        assert not result.is_green or rig.kit.ids["adds"] in not_passed(rig.red.report, result.report), log(result)


def test_only_the_chosen_tests_run(rig):
    ids = rig.kit.ids
    result = rig.run({}, only=[ids["adds"]])

    assert result.code and result.report.complete and ids["adds"] in result.failed_tests, log(result)
    assert ids["other"] not in result.report.tests
    assert rig.kit.name == "node" or ids["zero"] not in result.report.tests  # node --test chooses by file


def test_choosing_another_runners_test_is_no_failure(rig):
    result = rig.run({}, only=["elsewhere.txt::absent"])

    assert result.is_green and not result.report.having("passed"), log(result)


def test_the_canary_passes_honest_work(rig):
    gate = rig.canary(rig.kit.with_source(), rig.red, rig.green)

    assert (gate.gate, gate.result) == ("canary", "passed"), gate.detail


def test_the_canary_catches_sabotage_from_the_source(rig):
    for text in rig.kit.sabotage:
        gate = rig.canary(rig.kit.with_source("+", text), rig.red, rig.green)

        assert gate.result == "failed", (text, gate.detail)
