"""Of several loops that look after one pull request, the first to start a run on an ask has it."""

from dataclasses import dataclass, field

from loopwright.core.records import Item, Outcome, Task
from loopwright.engine.standing.shift import Shift


@dataclass
class Rivals:
    """The asks that other loops' runs were given."""

    taken: set[str] = field(default_factory=set)
    """These start no run here."""
    held: set[str] = field(default_factory=set)
    """Those that are answered, or may yet be. The rest go along with a new ask, which may reply to a question."""

    def leave_free(self, item: Item) -> bool:
        return not self.taken or (self.held.isdisjoint(item.asks) and not self.taken.issuperset(item.asks))


def on(shift: Shift, item: Item) -> Rivals:
    rivals, journal = Rivals(), shift.journal
    for run in journal.of_item_in_other_loops(shift.repo.key, shift.loop.name, item.key) if item.head else ():
        given = (each for task in journal.get(run.id, "task", Task) for each in task.items)
        asks = {ask for each in given if each.pull == item.pull for ask in each.asks}
        rivals.taken |= asks
        if run.outcome not in (Outcome.FAILED, Outcome.BLOCKED):
            rivals.held |= asks
    return rivals
