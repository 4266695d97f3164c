import pytest

from loopwright.verify.digest import BLOCK, excerpt

QUIET = "all is well\n"


@pytest.mark.parametrize("lines_before", [3 * BLOCK, *(BLOCK // len(QUIET) + n for n in (-3, -1, 0, 1))])
def test_trouble_deep_in_a_long_log_is_shown_with_what_follows_it_and_the_end(tmp_path, lines_before):
    log = tmp_path / "output.log"
    log.write_text(QUIET * lines_before + "Error: no disk\n\n one\n two\n three\n" + QUIET * BLOCK + "the end\n")

    first, _, last = excerpt(log).partition("\n[...]\n")

    assert first.splitlines() == ["Error: no disk", " one", " two", " three", "all is well", "all is well"]
    assert last.splitlines() == ["all is well"] * 39 + ["the end"]
