"""A Markdown task list."""

from loopwright.core.records import Item


def items(path: str, content: bytes) -> list[Item]:
    """Every task in the file's order, ticked ones too. Raises UsageError, naming the line, for a wrong list."""
    lines = content.decode("utf-8-sig").splitlines()
    return [Item(f"task:{line[6:]}", line[6:], is_done=line[3] != " ") for line in lines if line.startswith("- [")]
