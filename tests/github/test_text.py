import pytest

from loopwright.github.text import quoted, seen


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("a<!-- b\n```\nc\n```\n-->d", "ad"),
        ("a\n[//]: # (b)\nc\U000e0041\u200b", "a\n\nc"),
        ("\\`<!-- b -->\\`", "\\`\\`"),
        ("`<!--` breaks it:\n```html\n<!-- a -->\n```\nb", "`<!--` breaks it:\n```html\n<!-- a -->\n```\nb"),
    ],
)
def test_only_what_a_page_hides_is_removed(text, shown):
    assert seen(text) == shown


def test_no_line_break_ends_a_quotation():
    assert quoted("Log", "a\r\nb\u2028c\x1b[31m\n\nd").splitlines()[1:] == ["> a", "> b", "> c", ">", "> d"]
