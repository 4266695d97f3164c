from hypothesis import given
from hypothesis import strategies as st
from support.fuzz import seeded

from loopwright.core.records import Attempt, Evidence
from loopwright.engine.stop_rules import Stop, next_move

MOST = 9
# What an agent does at each attempt: the tree that it leaves, and how that fails.
SCRIPTS = st.lists(st.tuples(st.sampled_from("abcdef"), st.sampled_from("xyz")), min_size=MOST, max_size=MOST)
ALLOWED = st.integers(1, MOST)


def play(script, allowed):
    history = []
    while not isinstance(move := next_move(history, allowed), Stop):
        assert len(history) < allowed
        tree, failure = script[len(history)]
        history.append(Attempt(len(history) + 1, move, tree, evidence=Evidence(tree, signature=failure)))
    return history, move


@seeded(100)
@given(SCRIPTS, ALLOWED)
def test_a_run_stops_within_its_attempts_and_says_truly_whether_more_would_help(script, allowed):
    history, stop = play(script, allowed)
    longer, _ = play([*script, ("new", "new")], allowed + 1)

    assert history and longer[: len(history)] == history
    assert stop.more_would_help == (len(longer) > len(history))


@seeded(100)
@given(SCRIPTS, ALLOWED)
def test_the_fixer_takes_over_at_the_first_repeated_failure_and_no_run_circles(script, allowed):
    history, _ = play(script, allowed)
    failures, trees = [each.signature for each in history], [each.tree for each in history]
    repeats = [at for at in range(1, len(history)) if failures[at] == failures[at - 1]]

    makers = repeats[0] + 1 if repeats else len(history)
    assert [each.role for each in history] == ["maker"] * makers + ["fixer"] * (len(history) - makers)
    assert repeats[1:] in ([], [len(history) - 1])
    assert all(trees[at] == trees[at - 1] or trees[at] not in trees[:at] for at in range(1, len(history) - 1))


@seeded(10)
@given(ALLOWED)
def test_a_run_that_makes_progress_gets_every_attempt(allowed):
    assert len(play([(str(n), str(n)) for n in range(MOST)], allowed)[0]) == allowed
