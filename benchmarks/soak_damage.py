"""Ways to damage a SQLite journal. Most of them leave a file that SQLite reads without complaint."""

import os
import random
import shutil
import sqlite3
import struct
from contextlib import closing
from pathlib import Path

PAGE = 4096
BACKUP = "journal.backup"


def close(journal: Path) -> None:
    """As a clean exit does. Otherwise the log's newer pages hide most damage to the main file."""
    with closing(sqlite3.connect(journal)) as connection:
        connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")


def back_up(journal: Path) -> None:
    close(journal)
    shutil.copy(journal, journal.with_name(BACKUP))


def restore(journal: Path, rng: random.Random) -> None:
    lose_log(journal, rng)
    shutil.copy(journal.with_name(BACKUP), journal)


def flip_bits(file: Path, rng: random.Random) -> None:
    data = bytearray(file.read_bytes())
    in_use = [at for at, byte in enumerate(data) if byte]
    for at in rng.sample(in_use, min(len(in_use), rng.choice((1, 5, 20)))):
        data[at] ^= 1 << rng.randrange(8)
    file.write_bytes(data)


def shrink_cost(journal: Path, rng: random.Random) -> None:
    """One bit of the exponent, wherever that amount is stored."""
    with closing(sqlite3.connect(journal)) as connection:
        costs = connection.execute("SELECT cost_usd FROM calls WHERE cost_usd > 0 ORDER BY 1").fetchall()
    stored = struct.pack(">d", *rng.choice(costs or [(0.03,)]))
    journal.write_bytes(journal.read_bytes().replace(stored, bytes([stored[0] & ~1]) + stored[1:]))


def zero_pages(file: Path, rng: random.Random) -> None:
    with file.open("r+b") as opened:
        opened.seek(rng.randrange(max(1, file.stat().st_size // PAGE)) * PAGE)
        opened.write(bytes(PAGE * rng.choice((1, 1, 3))))


def lose_log(journal: Path, _: random.Random) -> None:
    for file in journal.parent.glob("journal.db-*"):
        file.unlink()


def truncate(file: Path, rng: random.Random) -> None:
    size = file.stat().st_size
    os.truncate(file, rng.choice((rng.randint(0, size), max(0, size - rng.randint(1, PAGE)))))


def closed(harm):
    return lambda journal, rng: (close(journal), harm(journal, rng))


def in_files(pattern: str, harm):
    return lambda journal, rng: [harm(file, rng) for file in journal.parent.glob(pattern)]


DAMAGES = {
    "older-copy": restore,
    "deleted": lambda journal, _: journal.unlink(),
    "cost-flipped": shrink_cost,
    "log-deleted": lose_log,
    "truncated": closed(truncate),
    "pages-zeroed": closed(zero_pages),
    "emptied": lambda journal, _: os.truncate(journal, 0),
    "bits-flipped": closed(flip_bits),
    "log-truncated": in_files("*-wal", truncate),
    "log-flipped": in_files("*-wal", flip_bits),
    "tally-truncated": in_files("tally/*", truncate),
}
