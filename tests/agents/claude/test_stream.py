"""Output that the real Claude Code cannot be made to give, from a script that stands in for it."""

import psutil
import pytest
from support.claude import charges, fake_claude

pytestmark = pytest.mark.usefixtures("quick_check")


def fix(project, body, *flags):
    fake_claude(project.user, body)
    return project.fix(None, "--reviewer", "none", *flags)


@pytest.mark.parametrize(("status", "code"), [(403, 0), (404, 0), (404, 1), (None, 0)])
def test_an_error_dressed_as_success_is_an_error(project, status, code):
    run = fix(project, f"result(is_error=True, api_error_status={status}, result='the real cause'); sys.exit({code})")

    assert (run["outcome"], run["attempts"], run["cost_usd"]) == ("error", 0, 0.25)
    assert "the real cause" in run["reason"] and "success" not in run["reason"]


def test_an_empty_second_result_does_not_hide_an_error(project):
    run = fix(project, "result(is_error=True, api_error_status=404, result='the real cause'); result(num_turns=0)")

    assert (run["outcome"], run["attempts"]) == ("error", 0)
    assert "the real cause" in run["reason"]


def test_a_prompt_that_the_cli_itself_finds_too_long_is_an_error(project):
    run = fix(project, "result(is_error=True, terminal_reason='blocking_limit', result='Prompt is too long')")

    assert (run["outcome"], run["attempts"]) == ("error", 0)
    assert "too long" in run["reason"]


def test_a_reviewer_stopped_by_a_hook_gives_no_verdict_and_a_maker_is_judged(project, user):
    fake_claude(user, "mend(); result(terminal_reason='hook_stopped')")

    run = project.fix()

    assert (run["outcome"], run["attempts"], run.gate("checks")["result"]) == ("error", 1, "passed")
    assert "hook_stopped" in run["reason"]


def test_limit_wording_in_a_tool_result_is_not_a_limit_when_the_call_then_dies(project):
    said = "dict(content=[dict(type='tool_result', content='429: five-hour usage limit reached')])"

    run = fix(project, f"emit(type='user', message={said}); sys.exit(1)")

    assert (run["outcome"], run["resets_at"]) == ("error", None)
    assert charges(project, run) == [("reservation", 5)]


def test_a_result_with_tokens_and_no_cost_is_not_free(project):
    message = "dict(id='m', model='claude-sonnet-4-5', content=[], usage=dict(input_tokens=1000, output_tokens=100))"

    run = fix(project, f"mend(); emit(type='assistant', message={message}); result(total_cost_usd=None)")

    assert charges(project, run) == [("streamed", 0.0045)]


def test_tokens_reported_at_no_cost_are_not_free(project):
    message = "dict(id='m', model='house-model', content=[], usage=dict(input_tokens=1000, output_tokens=100))"

    run = fix(project, f"mend(); emit(type='assistant', message={message}); result(total_cost_usd=0)")

    assert charges(project, run) == [("reservation", 5)]


def test_a_call_that_lingers_after_its_result_is_ended_and_kept(project, user):
    child = f"open('{user.spy}/pid', 'w').write(str(subprocess.Popen(['sleep', '1000']).pid))"
    aborts = "signal.signal(signal.SIGINT, lambda *_: result(is_error=True, terminal_reason='aborted_tools'))"

    run = fix(project, f"{aborts}; {child}; result(structured_output=dict(blocked='Why?')); time.sleep(1000)")

    assert (run["outcome"], charges(project, run)) == ("blocked", [("reported", 0.25)])
    assert not psutil.pid_exists(int((user.spy / "pid").read_text()))


def test_noise_in_the_stream_loses_neither_the_answer_nor_the_cost(project):
    body = r"""
sys.stdout.buffer.write(b'Welcome!\n\xff\xfe\n[1]\nnull\n' + b'[' * 200_000 + b'\n')
sys.stderr.write('noise\n' * 500_000)
emit(type='user', text='x' * 5_000_000)
emit(type='brand_new')
emit(type='assistant', message=None)
result(structured_output=dict(blocked='Which rounding?'), permission_denials=['odd'])
result(total_cost_usd=0, result='', errors=7, permission_denials=7)
"""
    run = fix(project, body)

    assert (run["outcome"], run["cost_usd"]) == ("blocked", 0.25)
    assert "Which rounding?" in run["reason"]


def test_a_last_line_without_a_newline_is_read(project):
    run = fix(project, "mend(); sys.stdout.write(json.dumps(dict(type='result', is_error=False, total_cost_usd=0.25)))")

    assert (run["outcome"], run["cost_usd"]) == ("verified", 0.25)
