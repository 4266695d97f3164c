"""Kill the runner at random moments, fill its disk and damage its journal. Then check that nothing was lost.

    python benchmarks/soak.py --seed 1 --kills 500 --fills 20 --damages 100

The seed fixes the blows. Which run they hit also depends on how the threads are scheduled. Linux only.
"""

import argparse
import itertools
import json
import random
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from soak_damage import DAMAGES, back_up
from soak_oracle import Oracle
from soak_world import BACKLOG, WIND_DOWN, Blow, Life, World, end_orphans, prepare_process

AIMS = {"recover": 20, "prepare": 40, "make": 90, "verify": 50, "review": 50, "deliver": 25, "between": 20}
"""About how many steps each phase has."""
MOST_STEPS, LATE_STEPS = 900, (150, 400)
KILLS_A_ROUND, FILLS_A_ROUND, DAMAGES_A_ROUND = 30, 2, len(DAMAGES)
BUDGETS = ({"usd_per_day": 0.1}, {"usd_per_day": 0.14}, {"calls_per_day": 5})
"""One at a time, or the other would hide that it was reset."""


class Soak:
    def __init__(self, options: argparse.Namespace) -> None:
        self.options, self.rng = options, random.Random(options.seed)
        self.counts: Counter[str] = Counter()
        self.phases: Counter[str] = Counter()
        self.faults: list[str] = []
        self.skipped: list[str] = []
        self.levels = itertools.cycle(("L3", "L2"))

    def kills(self) -> None:
        while self.counts["kills"] < self.options.kills:
            with self._round() as (world, oracle):
                for _ in range(min(KILLS_A_ROUND, self.options.kills - self.counts["kills"])):
                    if (life := self._run(oracle, self._blow())).code != -signal.SIGKILL:
                        break
                    self.counts["kills"] += 1
                    self.phases[life.struck_in] += 1
                    if self.rng.random() < 0.5:  # else the next runner meets the last one's guardians
                        self._note(world, oracle.at_rest())
                self._finish(oracle)

    def fills(self) -> None:
        while self.counts["fills"] < self.options.fills:
            with small_disk() as disk:
                if not disk:
                    self.skipped.append("The disk was never filled: this user may not mount a tmpfs.")
                    return
                with self._round(disk) as (world, oracle):
                    for _ in range(min(FILLS_A_ROUND, self.options.fills - self.counts["fills"])):
                        act = partial(fill, disk / "ballast", self.rng.choice((0, 0, 1, 4, 16)))
                        life = self._run(oracle, replace(self._blow(), delay=0, act=act))
                        self.counts["fills"] += bool(life.struck_in)
                        self._note(world, oracle.at_rest())
                        (disk / "ballast").write_bytes(b"")  # removing it frees nothing while anyone has it open
                    self._finish(oracle, must_merge=False)

    def damages(self) -> None:
        """Crash with the day's budget partly or wholly spent. Then try each damage on a copy of that moment."""
        kinds, budgets = itertools.cycle(self.options.harm), itertools.cycle(BUDGETS)
        while self.counts["damages"] < self.options.damages:
            limits = next(budgets)
            with self._round(**limits) as (world, oracle):
                self._run(oracle, self._blow(("verify", "review")))
                end_orphans()
                back_up(world.journal)
                self._run(oracle, Blow("", 0, self.rng.randint(*LATE_STEPS), 0))
                end_orphans()
                shutil.copytree(world.folder, copy := world.folder.with_suffix(".copy"), symlinks=True)
                for kind in itertools.islice(
                    kinds, min(DAMAGES_A_ROUND, self.options.damages - self.counts["damages"])
                ):
                    DAMAGES[kind](world.journal, self.rng)
                    self.counts["damages"] += 1
                    self.counts["damages refused"] += "is damaged" in self._run(oracle).printed
                    found = [*oracle.at_rest(), *oracle.overspending(**limits), *oracle.second_deliveries()]
                    self._note(world, (f"{fault} (journal: {kind})" for fault in found))
                    shutil.rmtree(world.folder)
                    shutil.copytree(copy, world.folder, symlinks=True)
                shutil.rmtree(copy)

    def _blow(self, phases: Sequence[str] = ()) -> Blow:
        rng = self.rng
        phase, latest = rng.choice(phases or self.options.aim), 0 if phases else rng.randint(1, MOST_STEPS)
        return Blow(phase, rng.randint(1, AIMS[phase]), latest, rng.choice((0, 0, rng.uniform(0, 0.15))))

    def _run(self, oracle: Oracle, blow: Blow | None = None) -> Life:
        life = oracle.world.run(blow)
        self._note(oracle.world, oracle.after_life(life))
        return life

    def _finish(self, oracle: Oracle, must_merge: bool = True) -> None:
        self._run(oracle)
        self._note(oracle.world, oracle.at_end(must_merge))
        self.counts["launches"] += len(oracle.records("launch"))
        self.counts["trees left"] += len(oracle.records("left"))
        self.counts["cents"] += oracle.cents().total()

    @contextmanager
    def _round(self, disk: Path | None = None, **limits: float) -> Iterator[tuple[World, Oracle]]:
        folder, sabotage = Path(tempfile.mkdtemp(prefix="soak-")).resolve(), None
        if self.options.sabotage:
            from soak_sabotage import WAYS

            sabotage = WAYS[self.options.sabotage]
        world = World(folder, disk or folder, next(self.levels), BACKLOG[: self.options.tasks], sabotage, **limits)
        self.counts["rounds"] += 1
        try:
            yield world, Oracle(world, self.options.patience)
        finally:
            end_orphans(0)
            shutil.rmtree(folder)

    def _note(self, world: World, faults: Iterable[str]) -> None:
        """Keep the scene of each fault."""
        if found := list(faults):
            scene = Path(tempfile.mkdtemp(prefix="soak-fault-"))
            for folder in {world.folder, world.state.parent}:
                shutil.copytree(folder, scene, symlinks=True, dirs_exist_ok=True, ignore=lambda *_: ["ballast"])
            self.faults += found
            print(*found, f"See {scene}/story.", sep="\n", file=sys.stderr)


@contextmanager
def small_disk() -> Iterator[Path | None]:
    with tempfile.TemporaryDirectory(prefix="soak-disk-") as folder:
        if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=48m", "tmpfs", folder], capture_output=True).returncode:
            yield None
            return
        try:
            yield Path(folder).resolve()
        finally:
            subprocess.run(["umount", "--lazy", folder], check=True)


def fill(ballast: Path, pages_left: int) -> None:
    with ballast.open("wb", buffering=0) as file:
        with suppress(OSError):
            while file.write(bytes(2**20)):
                pass
        file.truncate(file.tell() - 4096 * pages_left)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for name, default, meaning in (
        ("seed", 1, "of the blows"),
        ("kills", 500, "how often the runner gets SIGKILL"),
        ("fills", 20, "how often the disk fills up under it"),
        ("damages", 100, "how often the journal is damaged"),
        ("tasks", len(BACKLOG), "in each backlog"),
        ("patience", WIND_DOWN, "the seconds after which a process counts as an orphan"),
    ):
        parser.add_argument(f"--{name}", type=int, default=default, help=f"{meaning} (default {default})")
    parser.add_argument("--aim", nargs="+", choices=AIMS, default=[*AIMS], help="the phases to strike in")
    parser.add_argument("--harm", nargs="+", choices=DAMAGES, default=[*DAMAGES], help="the kinds of damage")
    parser.add_argument("--sabotage", help="break the product in one of the ways in soak_sabotage.py")
    soak, began = Soak(parser.parse_args()), time.monotonic()
    prepare_process()
    soak.kills()
    soak.fills()
    soak.damages()
    result = {"seed": soak.options.seed, "seconds": round(time.monotonic() - began), **soak.counts}
    print(json.dumps(result | {"killed in": soak.phases, "skipped": soak.skipped, "faults": soak.faults}, indent=2))
    sys.exit(bool(soak.faults))


if __name__ == "__main__":
    main()
