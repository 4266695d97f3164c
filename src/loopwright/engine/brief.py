"""What a team leaves for the maker. It is stored with the run."""

from dataclasses import dataclass, field


@dataclass
class Brief:
    tree: str
    said: dict[str, str] = field(default_factory=dict)
    trees: dict[str, str] = field(default_factory=dict)
    """Each builder's own result."""
    conflicts: list[str] = field(default_factory=list)
    blocked: str = ""
    lesson: str = ""
