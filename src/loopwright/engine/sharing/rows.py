"""A loop's rows as the files of its folder on the state branch, and back. Every column travels."""

import hashlib
import json
import re
import time
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from loopwright.core import codec
from loopwright.core.loop import Loop
from loopwright.core.records import Event
from loopwright.engine import ownership, settle
from loopwright.engine.sharing import scrub, work
from loopwright.journal.shared import Files
from loopwright.journal.store import Journal
from loopwright.workspace.repo import Repo

LOOP, ITEMS, OUTBOX = "loop.json", "items.json", "outbox.json"
KEPT_FOR = 62 * 86400
"""Longer than any cap looks back."""
MOST_OUTCOMES = 10
LOCAL_DOCUMENTS = ("baseline", "seen", "desk")
AS_JSON = {"runs": "evidence", "calls": "reply", "items": "body", "documents": "body", "loops": "told"}
CALL_KEY = ("attempt", "role", "name", "launch")
OF_LOOP = "repo = :repo AND loop = :loop"
LISTED = f"{OF_LOOP} AND COALESCE(gone_at, :since) >= :since"
KEPT = (
    f"{OF_LOOP} AND (created >= :since OR id IN (SELECT run FROM items WHERE {LISTED})"
    " OR outcome IN ('needs_approval', 'blocked')"
    " OR (outcome = 'verified' AND is_read = 0 AND merged IS NULL AND pull_request IS NULL))"
)
Row = dict[str, Any]


class Rows:
    def __init__(self, journal: Journal, repo: Repo, loop: Loop) -> None:
        self.journal, self.database, self.repo, self.loop = journal, journal.database, repo, loop
        self.own = {"repo": repo.key, "loop": loop.name}
        self.scrubbed = scrub.Scrubber(repo)
        self._settings: dict[bool, Row] = {}

    def read(self, agreed: Files) -> Files:
        """A column that only a newer Loopwright knows keeps its value from `agreed`."""
        files: Files = {ITEMS: {}, OUTBOX: {}}
        for row in self._select("loops", "repo = :repo AND name = :loop"):
            files[LOOP] = agreed.get(LOOP, {}) | row | {"last_note": scrub.first_line(row["last_note"])}
        for row in self._select("items", LISTED):
            row |= {"body": scrub.item(row["body"]), "run": row["run"] and _shared_id(row["run"])}
            files[ITEMS][row["key"]] = agreed.get(ITEMS, {}).get(row["key"], {}) | row
        for row in self._select("outbox", f"{OF_LOOP} AND sent_at IS NULL AND created >= :since"):
            files[OUTBOX][f"{row['key']} {row['target']}"] = row
        files = {path: self.scrubbed(file) for path, file in files.items()}
        refs = work.refs_by_run(self.repo)
        for run, file in self._runs().items():
            old = agreed.get(path := f"runs/{_shared_id(run)}.json", {})
            file["run"] = old.get("run", {}) | file["run"]
            file["calls"] = {key: old.get("calls", {}).get(key, {}) | row for key, row in file["calls"].items()}
            files[path] = work.with_refs(self.repo, run, self.scrubbed(file), refs[run], old)
        return files

    def write(self, old: Files, new: Files) -> None:
        """Only what differs, so that what was scrubbed from `old` stays in the journal. No run is deleted."""
        if LOOP in new:
            self._put("loops", {"repo": self.own["repo"], "name": self.loop.name}, old.get(LOOP, {}), new[LOOP])
        for path, table, key in ((ITEMS, "items", ("key",)), (OUTBOX, "outbox", ("key", "target"))):
            for name in old[path].keys() | new.get(path, {}).keys():
                was, row = old[path].get(name, {}), new.get(path, {}).get(name)
                where = self.own | {column: (row or was)[column] for column in key}
                if row is None:
                    self.database.execute(f"DELETE FROM {table} WHERE {_matching(where)}", where)
                elif row != was:
                    self._put(table, where, was, row | ({"run": self._local_id(row["run"])} if row.get("run") else {}))
        changed = {path: file for path, file in new.items() if path.startswith("runs/") and file != old.get(path)}
        if not changed:
            return
        listed = self.repo.git("for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads/loopwright/")
        branches, commands = set(listed.split()), list[str]()
        for path, file in changed.items():
            run = self._local_id(path.removeprefix("runs/").removesuffix(".json"))
            self._write_run(run, old.get(path, {}), file)
            commands += work.restoring(run, old.get(path, {}), file, branches)
        self.repo.git("update-ref", "--stdin", stdin="".join(commands).encode())

    def withdraw_claims(self, agreed: Files) -> None:
        """A claim that never reached the remote is none. Its run has called nothing, and goes with it."""
        unbegun = "item IS NOT NULL AND phase = 'prepare' AND id NOT IN (SELECT run FROM calls)"
        for row in self._select("runs", f"{OF_LOOP} AND {unbegun}"):
            if f"runs/{_shared_id(run := row['id'])}.json" not in agreed and not ownership.is_live(run):
                was = agreed.get(ITEMS, {}).get(row["item"], {})
                values = [was.get("handled", ""), was.get("run") and self._local_id(was["run"]), run]
                self.database.execute("UPDATE items SET handled = ?, run = ? WHERE run = ?", values)
                for table, column in (("events", "run"), ("documents", "run"), ("runs", "id")):
                    self.database.execute(f"DELETE FROM {table} WHERE {column} = ?", [run])
                self.repo.git("update-ref", "-d", f"{work.PREFIX}{run}/base")

    def _runs(self) -> Files:
        files: Files = defaultdict(lambda: {"calls": {}, "documents": {}, "outcomes": []})
        of_kept = f"run IN (SELECT id FROM runs WHERE {KEPT})"
        for row in self._select("runs", KEPT):
            row["reason"] = scrub.first_line(row["reason"]) if row["outcome"] == "error" else row["reason"]
            files[row.pop("id")]["run"] = row
        for row in self._select("calls", of_kept):
            row["reply"] = row["reply"] and scrub.reply(row["reply"])
            files[row.pop("run")]["calls"]["-".join(str(row[column]) for column in CALL_KEY)] = row
        for row in self._select("documents", f"{of_kept} AND kind NOT IN {LOCAL_DOCUMENTS}"):
            files[row["run"]]["documents"][f"{row['kind']}/{row['number']}"] = scrub.document(row["kind"], row["body"])
        for row in self._select("events", f"{of_kept} AND kind = 'outcome' ORDER BY at"):
            file = files[row["run"]]
            file["outcomes"] = [*file["outcomes"], [row["at"], scrub.first_line(row["text"])]][-MOST_OUTCOMES:]
        return files

    def _write_run(self, run: str, old: Row, new: Row) -> None:
        self._put("runs", self.own | {"id": run}, old.get("run", {}), new["run"])
        for name, row in new["calls"].items():
            where = {"run": run} | {column: row[column] for column in CALL_KEY}
            self._put("calls", where, old.get("calls", {}).get(name, {}), row)
        for name, body in new["documents"].items():
            kind, number = name.split("/")
            if body != old.get("documents", {}).get(name) and kind not in LOCAL_DOCUMENTS:
                whole = self._settings_for(run, body) | scrub.document(kind, body) if kind == "loop" else body
                self.journal.put(run, kind, whole, int(number))
        if new["outcomes"] != old.get("outcomes", []):
            known = {event.at for event in self.journal.events(run)}
            for at, text in new["outcomes"]:
                if at not in known:
                    self.journal.log(Event(run, at, "outcome", text))

    def _settings_for(self, run: str, policy: Row) -> Row:
        """The run's own where it began here, and else those of this checkout's loop file."""
        if stored := self.database.execute("SELECT body FROM documents WHERE run = ? AND kind = 'loop'", [run]):
            return dict(json.loads(stored[0][0]))
        if (reports := policy["autonomy"] == "L1") not in self._settings:
            root = self.repo.root
            loop = settle.with_agents(replace(self.loop, billing=None, notify=()), root, reports)  # it needs no key yet
            loop = settle.with_checks(loop, self.repo, self.repo.tree_of("HEAD"), root) if not reports else loop
            loop = replace(loop, billing=self.loop.billing or loop.billing, checks=loop.checks or ())
            self._settings[reports] = json.loads(codec.dump(loop))
        return self._settings[reports]

    def _local_id(self, run: str) -> str:
        """Ids are short, so another checkout's run in this journal may have the same."""
        if not re.fullmatch(r"[a-z0-9]+", run):
            raise ValueError(f"{run!r} is no run")
        is_taken = self.database.execute(
            f"SELECT 1 FROM runs WHERE id = :id AND NOT ({OF_LOOP})", self.own | {"id": run}
        )
        return f"{run}-{hashlib.sha256(ascii(self.own).encode()).hexdigest()[:3]}" if is_taken else run

    def _select(self, table: str, where: str) -> list[Row]:
        found = self.database.execute(f"SELECT * FROM {table} WHERE {where}", self.own | {"since": _since()})
        rows = [{column: value for column, value in dict(row).items() if column not in self.own} for row in found]
        if column := AS_JSON.get(table):
            for row in rows:
                row[column] = row[column] and json.loads(row[column])
        return rows

    def _put(self, table: str, where: Mapping[str, Any], old: Row, new: Row) -> None:
        if new == old:
            return
        known = {row["name"] for row in self.database.execute(f"PRAGMA table_info({table})")}
        row = {column: value for column, value in new.items() if column in known} | dict(where)
        if row.get(column := AS_JSON.get(table, "")) not in (None, ""):
            row[column] = json.dumps(row[column])
        changed: Sequence[str] = [column for column in row if column not in old or old[column] != new.get(column)]
        self.database.execute(
            f"INSERT INTO {table} ({', '.join(row)}) VALUES (:{', :'.join(row)})"
            f" ON CONFLICT DO UPDATE SET {', '.join(f'{column} = excluded.{column}' for column in changed)}",
            row,
        )


def _since() -> float:
    return time.time() - KEPT_FOR


def _shared_id(run: str) -> str:
    return run.partition("-")[0]


def _matching(values: Mapping[str, Any]) -> str:
    return " AND ".join(f"{column} = :{column}" for column in values)
