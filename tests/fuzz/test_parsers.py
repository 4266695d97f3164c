"""Whatever a parser is given, it ends soon, with a sound result or a message for a person."""

import random

import pytest
from support import code_readers  # noqa: F401 (adds to READERS)
from support.fuzz import SCALE, as_lines, no_hang, spoiled_json, spoiled_text, stretched
from support.readers import READERS

from loopwright.core.errors import LoopwrightError

SPOILED, STRETCHED = 60, 1


def inputs(name):
    """Not from Hypothesis, whose draws depend on which modules other tests have imported."""
    rng, sample = random.Random(name), READERS[name][0]
    text = sample if isinstance(sample, str) else as_lines(sample)
    yield text
    for _ in range(SCALE):
        for number in range(SPOILED):
            yield spoiled_json(rng, sample) if sample is not text and number % 3 else spoiled_text(rng, text)
        yield from (stretched(rng, text) for _ in range(STRETCHED))


@pytest.mark.parametrize("name", READERS)
def test_spoiled_input_is_read_or_explained(name, tmp_path):
    for number, text in enumerate(inputs(name)):
        try:
            with no_hang():
                READERS[name][1](text, tmp_path)
        except LoopwrightError as error:
            assert error.message and number, "the sample itself is sound"
        except Exception as error:
            error.add_note(f"Input {number}: {text[:2000]!r}")
            raise
