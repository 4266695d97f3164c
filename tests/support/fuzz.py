"""Seeded property tests, and ways to spoil a sound input. FUZZ_SCALE=100 makes every such test that much longer."""

import copy
import json
import os
import re
import signal
import tempfile
from contextlib import contextmanager

from hypothesis import HealthCheck, Phase, settings
from hypothesis.configuration import set_hypothesis_home_dir

SCALE = int(os.environ.get("FUZZ_SCALE", "1"))
set_hypothesis_home_dir(os.path.join(tempfile.gettempdir(), f"hypothesis-{os.getuid()}"))  # its caches

ODD_VALUES = (None, True, 0, -1, 1.5, 10**400, 1e308, float("inf"), float("nan"), "", "x", "\ud800", "\0", [], {})
ODD_VALUES += ([None], [[]], ["ab"], [{}], {"x": None}, {"": []})
ODD_TEXT = (*" \t\n\r\0\x0c\x85\xa0\u2028\ufeff#-*[](){}<>:,.=\"'`\\/&!|?%@~$01²é", "\n\n", "    ", "---\n", "```")
ODD_TEXT += ("9" * 400, "9" * 5000, "[\n" * 2000, "1e999", "null", "!!set ", "!!bool ", "!!int ", "&a ", "*a ", "<<: ")
WORD = re.compile(r"\w+|\W")
LONG_RUN = 20_000


def seeded(examples, **more):
    return settings(
        max_examples=examples * SCALE,
        derandomize=True,
        database=None,
        deadline=None,
        suppress_health_check=list(HealthCheck),
        phases=[Phase.explicit, Phase.generate, Phase.shrink],
        **more,
    )


def spoiled_text(rng, sample):
    """A few words of the sample dropped, moved or replaced, and perhaps its end cut off."""
    words = WORD.findall(sample)
    for _ in range(rng.choice((1, 1, 2, 4))):
        place = rng.randrange(len(words))
        words[place : place + rng.randint(0, 2)] = [rng.choice(rng.choice((ODD_TEXT, words)))]
    return "".join(words[: rng.choice((None, None, None, rng.randrange(len(words))))])


def spoiled_json(rng, documents):
    """JSON lines, in which a few values are of another kind."""
    documents = copy.deepcopy(documents)
    for _ in range(rng.randint(1, 3)):
        holder, key = rng.choice(list(_places(documents)))
        holder[key] = copy.deepcopy(rng.choice(ODD_VALUES))
    return as_lines(documents)


def as_lines(documents):
    return "".join(json.dumps(document) + "\n" for document in documents)


def _places(node):
    for key in node if isinstance(node, dict) else range(len(node)) if isinstance(node, list) else ():
        yield node, key
        yield from _places(node[key])


def stretched(rng, sample):
    """A word or two of the sample, many times over: what makes a pattern backtrack."""
    words = WORD.findall(sample)
    place = rng.randrange(len(words))
    unit = rng.choice([" ", "\n", "1", "a", *("".join(words[place : place + n]) for n in (1, 2, 3))])
    return "".join(words[:place]) + unit * (LONG_RUN // len(unit)) + rng.choice(("", "!")) + "".join(words[place:])


class Hang(BaseException):
    pass


@contextmanager
def no_hang(cpu_seconds=5):
    """Counts this process's own time, which a busy machine does not stretch."""

    def give_up(*_):
        raise Hang

    earlier = signal.signal(signal.SIGVTALRM, give_up)
    signal.setitimer(signal.ITIMER_VIRTUAL, cpu_seconds)
    try:
        yield
    except Hang as hang:
        raise AssertionError("it does not end") from hang
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, earlier)
