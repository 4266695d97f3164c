"""A Markdown task list, as items with stable keys and an order."""

import difflib
import graphlib
import hashlib
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from loopwright.core.documents import Mistake, refuse, text_of
from loopwright.core.errors import UsageError
from loopwright.core.records import Item
from loopwright.core.text import one_line, plain
from loopwright.discover import task_outline
from loopwright.discover.task_outline import BOX, BULLET, OTHER_MARKS, Entry

LARGEST_LIST = 5_000_000
MOST_TASKS = 10_000
LONGEST_TITLE = 300
# Japanese input methods type the full-width forms of brackets, colons and commas.
NOTE = re.compile(r"`[^`]*`|[(\uff08](id|after)[:\uff1a]((?:[^()\uff08\uff09]|\([^()]*\))*)[)\uff09]", re.I)
LABELLED = re.compile(rf"\s*(?:{BULLET}\s+)?(after|before)[:\uff1a](.*)", re.I)
COMMA = re.compile("[,\uff0c、]")
MARKERS = re.compile(rf"^[^\S\n]*{BULLET}\s+(?:{BOX.pattern})?", re.M)
Problems = Iterator[tuple[int, str]]


@dataclass
class _Task:
    entry: Entry
    title: str = ""
    body: str = ""
    id: str = ""
    key: str = ""
    wanted: list[tuple[int, str]] = field(default_factory=list)
    """Each `after` as it is written, with its line."""
    after: list[str] = field(default_factory=list)

    @property
    def version(self) -> str:
        """Ticking a criterion, renumbering or moving the task is no reason to do it again."""
        return _digest(self.title, MARKERS.sub("", self.body).split())


def items(path: str, content: bytes) -> list[Item]:
    """Every task in the file's order, ticked ones too. Raises UsageError, naming the line, for a wrong list."""
    text = plain(text_of(path, content, LARGEST_LIST)).replace("\xa0", " ")  # as pasted from a web page
    outline = task_outline.read(unicodedata.normalize("NFC", text))
    if (number := len(outline.entries)) > MOST_TASKS:
        raise UsageError(
            f"{path} has {number:,} tasks, over the limit of {MOST_TASKS:,}.", "Move some to another file."
        )
    tasks = [task for entry in outline.entries if (task := _read(entry, outline.code)).title or task.body]
    _give_keys(tasks)
    problems = [*outline.problems, *_malformed(tasks), *_link(tasks), *_cycles(tasks)]
    refuse(Mistake(path, line, cause) for line, cause in problems)
    return [_item(task) for task in tasks]


def _item(task: _Task) -> Item:
    fields = {name: value for name, value in (("id", task.id), ("section", one_line(task.entry.section))) if value}
    return Item(task.key, task.title, task.body, fields, task.after, bool(task.entry.mark), task.version)


def _read(entry: Entry, code: set[int]) -> _Task:
    task = _Task(entry)

    def without_notes(number: int, text: str) -> str:
        for kind, value in NOTE.findall(text):
            if kind.lower() == "id":
                task.id = one_line(value)
            elif kind:
                task.wanted.append((number, value))
        return NOTE.sub(lambda found: "" if found[1] else found[0], text)

    title = " ".join(without_notes(entry.line, entry.text).split())
    title = re.sub(r"^~~(.*)~~$", r"\1", title)
    labels = {number: found for number, line in entry.below if number not in code and (found := LABELLED.match(line))}
    if any(found[1].lower() == "before" for found in labels.values()):
        labels = {}  # "Before: ... After: ..." describes the change
    task.wanted += [(number, found[2]) for number, found in labels.items()]
    body, is_wrapped_title = [title] * (len(title) > LONGEST_TITLE), True
    for number, line in entry.below:
        is_wrapped_title &= bool(line.strip()) and number not in code and not MARKERS.match(line)
        if number not in labels:
            body.append((without_notes(number, line) if is_wrapped_title else line).rstrip())
    task.title, task.body = one_line(title, LONGEST_TITLE), "\n".join(body).strip("\n")
    return task


def _give_keys(tasks: list[_Task]) -> None:
    """The id or the title. Namesakes differ by section, then by text, and only exact copies by their order."""
    for task in tasks:
        task.key = f"task:{task.id or task.title}"
    for task in _namesakes(tasks):
        task.key += f" ({one_line(task.entry.section)})" * bool(task.entry.section)
    for task in _namesakes(tasks):
        task.key += f" #{task.version[:6]}"
    seen: Counter[str] = Counter()
    for task in _namesakes(tasks):
        seen[task.key] += 1
        task.key += f"-{seen[task.key]}"


def _namesakes(tasks: list[_Task]) -> list[_Task]:
    uses = Counter(task.key for task in tasks)
    return [task for task in tasks if uses[task.key] > 1 and not task.id]


def _malformed(tasks: list[_Task]) -> Problems:
    first_use: dict[str, int] = {}
    for task in tasks:
        line, mark = task.entry.line, task.entry.mark
        if mark and mark in OTHER_MARKS:
            yield line, f"`[{mark}]` is neither open nor done. Write `[ ]` or `[x]`."
        if not task.title:
            yield line, "this task has no title. Write it after the box."
        if COMMA.search(task.id):
            yield line, "an id cannot hold a comma. Write `(id: x) (after: y)`."
        if task.id and first_use.setdefault(_folded(task.id), line) != line:
            yield line, f"the id `{task.id}` is already used on line {first_use[_folded(task.id)]}."


def _link(tasks: list[_Task]) -> Problems:
    by_title = defaultdict(list)
    for task in tasks:
        by_title[_folded(task.title)].append(task)
    named = dict(by_title) | {_folded(task.id): [task] for task in tasks if task.id}
    for task in tasks:
        for line, written in task.wanted:
            parts = [part for part in COMMA.split(written) if part.strip()]
            if not parts:
                yield line, "`after` names no task. Put ids or titles on this line, with commas between them."
            while parts:
                # A title may hold commas, so the longest name that exists wins.
                size = next((n for n in range(min(len(parts), 20), 1, -1) if _folded(",".join(parts[:n])) in named), 1)
                name, parts = ",".join(parts[:size]).strip(), parts[size:]
                found = named.get(_folded(name), [])
                if not found:
                    near = [named[n][0] for n in difflib.get_close_matches(_folded(name), named, n=1)]
                    hint = f"Did you mean `{near[0].id or near[0].title}`?" if near else "Give an id or a whole title."
                    yield line, f"`after` names `{name}`, which is no task. {hint}"
                elif len(found) > 1:
                    lines = " and ".join(str(other.entry.line) for other in found)
                    yield line, f"`after` names `{name}`, the title on lines {lines}. Give one an `(id: x)`."
                elif found[0].key not in task.after:
                    task.after.append(found[0].key)


def _cycles(tasks: list[_Task]) -> Problems:
    left = {task.key: task for task in tasks}
    while True:
        try:
            graphlib.TopologicalSorter({key: task.after for key, task in left.items()}).prepare()
            return
        except graphlib.CycleError as error:
            ring = [left[key] for key in reversed(error.args[1])]
        chain = " after ".join(f"`{task.id or task.title}`" for task in ring)
        yield ring[0].entry.line, f"these tasks wait for each other: {chain}. Remove one `after`."
        for task in ring[1:]:
            del left[task.key]


def _folded(name: str) -> str:
    words = COMMA.sub(" , ", unicodedata.normalize("NFKC", name)).casefold().split()
    return re.sub("[`\"'*]", "", " ".join(words)).rstrip(".。")


def _digest(*parts: object) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:16]
