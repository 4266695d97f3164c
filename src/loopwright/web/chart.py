"""The geometry of the spend chart. Lengths are percentages, so its text keeps its size at any width."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from loopwright.api.costs import Line

COLOURS = 5
OTHERS = "other loops"
LABELS = 5


@dataclass(frozen=True)
class Series:
    name: str
    colour: int
    is_subscription: bool
    usd: dict[str, float]

    @property
    def label(self) -> str:
        return self.name + " (subscription)" * self.is_subscription


@dataclass(frozen=True)
class Box:
    series: Series
    day: str
    x: float
    y: float
    height: float


@dataclass(frozen=True)
class Chart:
    days: Sequence[str]
    series: list[Series]
    boxes: list[Box]
    width: float
    levels: list[tuple[float, str]]
    labels: list[tuple[float, str]]


def draw(days: Sequence[str], lines: Sequence[Line]) -> Chart | None:
    """None where no call has a known cost."""
    series = _series([line for line in lines if line.usd and line.basis != "reserved"])
    if not series:
        return None
    tallest = max(sum(each.usd.get(day, 0) for each in series) for day in days)
    step, slot, boxes = _step(tallest), 100 / len(days), []
    steps = math.ceil(tallest / step)
    for column, day in enumerate(days):
        y = 100.0
        for each in series:
            if height := each.usd.get(day, 0) / (steps * step) * 100:
                y -= height
                boxes.append(Box(each, day, round((column + 0.16) * slot, 3), round(y, 3), round(height, 3)))
    digits = 0 if step >= 1 else max(2, -math.floor(math.log10(step)))
    levels = [(round(100 - n / steps * 100, 3), f"${n * step:,.{digits}f}") for n in range(steps + 1)]
    labelled = range(len(days) - 1, -1, -math.ceil(len(days) / LABELS))
    labels = [(round((column + 0.5) * slot, 3), days[column]) for column in labelled]
    return Chart(days, series, boxes, round(slot * 0.68, 3), levels, labels)


def _series(lines: Sequence[Line]) -> list[Series]:
    spent: dict[str, float] = defaultdict(float)
    for line in lines:
        spent[line.loop] += line.usd
    # Colours go by name, so that a loop keeps its own from one period to the next.
    named = sorted(sorted(spent, key=lambda loop: -spent[loop])[:COLOURS])
    parts: dict[tuple[int, bool], dict[str, float]] = defaultdict(lambda: defaultdict(float))
    for line in lines:
        colour = named.index(line.loop) if line.loop in named else COLOURS
        parts[colour, line.basis == "subscription"][line.day] += line.usd
    return [Series([*named, OTHERS][key[0]], *key, dict(parts[key])) for key in sorted(parts)]


def _step(tallest: float) -> float:
    """A round amount, of which at most four reach the top."""
    unit = 10.0 ** math.floor(math.log10(tallest / 4))
    return next(unit * times for times in (1, 2, 5, 10, 20) if unit * times * 4 >= tallest)
