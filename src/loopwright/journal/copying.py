"""Copy one journal into another, whole or not at all."""

from collections.abc import Callable

from loopwright.core.errors import UsageError
from loopwright.journal.database import Database

ROWS_AT_ONCE = 200
AT_HOME = "at home"
"""The kind of document that marks a loop's run whose trees no other machine has been sent yet."""


def copy(source: Database, target: Database, renamed: Callable[[str], str]) -> dict[str, int]:
    """Returns the rows of each table. `renamed` gives a checkout's name in the target."""
    listed = source.execute("SELECT name FROM sqlite_master WHERE type = 'table' ORDER BY name != 'runs', name")
    copied = {}
    with source.transaction(), target.transaction():
        for (table,) in listed:
            if table != "leases" and target.execute(f"SELECT 1 FROM {table} LIMIT 1"):
                raise UsageError(f"The database already holds a journal (`{table}`).", "Copy into an empty one.")
        for (table,) in listed:
            last = copied[table] = 0
            query = f"SELECT rowid, * FROM {table} WHERE rowid > ? ORDER BY rowid LIMIT {ROWS_AT_ONCE}"
            while rows := source.execute(query, [last]):
                last, columns = rows[-1][0], list(rows[0].keys())[1:]
                values = [renamed(row[name]) if name == "repo" else row[name] for row in rows for name in columns]
                places = ", ".join([f"({', '.join('?' * len(columns))})"] * len(rows))
                target.execute(f"INSERT INTO {table} ({', '.join(columns)}) VALUES {places}", values)
                copied[table] += len(rows)
        marks = "INSERT INTO documents SELECT id, ?, 0, 'true' FROM runs WHERE item IS NOT NULL AND tree IS NOT NULL"
        target.execute(marks, [AT_HOME])
    return copied
