"""Where the tasks are in a Markdown file: by its structure, so that examples and acceptance criteria are none."""

import re
import textwrap
from dataclasses import dataclass, field

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

BULLET = r"(?:[-*+]|\d+[.)])"
TICKS, OTHER_MARKS = "xX\uff58✓✔", "-~/>!?*"
BOX = re.compile(rf"\[\s*+([{re.escape(TICKS + OTHER_MARKS)}]?)\s*\](?!\((?!id:|after:)|\[)")
TASK_LIKE = re.compile(rf"\s*+(?:{BULLET}|[•・\u2013\u2014])?\s*{BOX.pattern}\s*\S")
FRONT_MATTER = re.compile(r"\A---\n\w+:.*\n(?:(?:\w+:| ).*\n)*---$", re.M)


@dataclass
class Entry:
    line: int
    mark: str
    text: str
    """Its first line, after the box."""
    below: list[tuple[int, str]]
    """Its other lines, with their numbers."""
    section: str


@dataclass
class Outline:
    entries: list[Entry] = field(default_factory=list)
    code: set[int] = field(default_factory=set)
    """The numbers of the lines in code fences, comments and quotations."""
    problems: list[tuple[int, str]] = field(default_factory=list)


def read(text: str) -> Outline:
    text = FRONT_MATTER.sub(lambda found: "\n" * found[0].count("\n"), text)
    lines, outline = text.split("\n"), Outline()
    root = SyntaxTreeNode(MarkdownIt().disable(["reference", "inline"]).parse(text))
    for node in root.walk(include_self=False):
        if node.type in ("fence", "blockquote") or (node.type == "html_block" and node.content.lstrip()[:4] == "<!--"):
            outline.code.update(_span(node))
        if node.type == "fence" and not node.level and len(_span(node)) - len(node.content.splitlines()) < 2:
            outline.problems.append((_span(node)[0], "this code fence is never closed, and would hide what follows."))
    headings: dict[str, str] = {}
    for node in root.children:
        if node.type == "heading":
            headings = {tag: title for tag, title in headings.items() if tag < node.tag}
            headings[node.tag] = node.children[0].content
        _collect(node, list(headings.values()), lines, outline)
    # What Markdown takes for prose, but its writer for a task, must not be dropped in silence.
    placed = {entry.line for entry in outline.entries}
    placed.update(number for entry in outline.entries for number, _ in entry.below if lines[number - 1][:1] in " \t")
    placed |= outline.code
    for number, line in enumerate(lines, 1):
        if number not in placed and TASK_LIKE.match(line):
            cause = "this looks like a task, but is no list item. Write `- [ ] ...`, unindented, after a blank line."
            outline.problems.append((number, cause))
    return outline


def _collect(node: SyntaxTreeNode, context: list[str], lines: list[str], outline: Outline) -> None:
    if node.type not in ("bullet_list", "ordered_list"):
        return
    for item in node.children:
        lead = item.children[0] if item.children and item.children[0].type in ("paragraph", "heading") else None
        text = lead.children[0].content.partition("\n")[0] if lead else ""
        if lead and (box := BOX.match(text)):
            first = _span(lead)[0]
            rest = textwrap.dedent("\n".join(line.expandtabs(4) for line in lines[first : _span(item)[-1]]))
            below = list(enumerate(rest.split("\n"), first + 1)) if rest.strip() else []
            outline.entries.append(Entry(first, box[1], text[box.end() :], below, " > ".join(filter(None, context))))
        else:  # a plain bullet groups the tasks below it, as a heading does
            for child in item.children:
                _collect(child, [*context, text], lines, outline)


def _span(node: SyntaxTreeNode) -> range:
    assert node.map
    return range(node.map[0] + 1, node.map[1] + 1)
