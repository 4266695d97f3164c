"""Put the kit into a checkout, and take it out. Every change is worked out before the first is written."""

import hashlib
import json
import os
import shutil
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path

from loopwright.api import conversations
from loopwright.claude_code import guard, merging
from loopwright.claude_code.merging import SCRIPT, SETTINGS
from loopwright.core import kit
from loopwright.core.errors import UsageError
from loopwright.hooks import command_for

TEMPLATES = Path(__file__).with_name("kit")
RECEIPT, LOCAL = ".claude/loopwright/installed.json", ".claude/loopwright/local"
PROTOCOL, IMPORT = "protocol", "@AGENTS.md\n\n"
NOTES = ("CLAUDE.md", ".claude/CLAUDE.md")
FILES = {
    SCRIPT: "hook.sh",
    ".claude/loopwright/.gitignore": "gitignore",
    ".claude/loopwright/.gitattributes": "gitattributes",
    ".claude/agents/fixer.md": "fixer.md",
    ".claude/agents/reviewer.md": "reviewer.md",
    ".claude/skills/daily-triage/SKILL.md": "daily-triage.md",
    ".claude/loop.md": "loop.md",
}


@dataclass
class Receipt:
    """Shared through git, so that a teammate's `remove` is exact too."""

    files: dict[str, str] = field(default_factory=dict)
    """The checksum of each file that the kit wrote whole, and of its part of CLAUDE.md."""
    made: list[str] = field(default_factory=list)
    """The folders, and the CLAUDE.md, that were not there."""
    settings: merging.Before = field(default_factory=dict)


@dataclass(frozen=True)
class Edit:
    path: str
    old: str | None
    new: str | None


@dataclass
class Plan:
    root: Path
    edits: list[Edit] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    emptied: list[str] = field(default_factory=list)
    """Folders to remove, if nothing is left in them."""

    def read(self, name: str) -> str | None:
        path = self.root / name
        if not path.exists():
            return None
        if b"\0" in (content := path.read_bytes()):
            raise UsageError(f"{name} is not UTF-8 text.", "Save it as UTF-8. Nothing was changed.")
        return content.decode(errors="surrogateescape")

    def holds(self, name: str) -> bool:
        return (self.root / name).resolve().is_relative_to(self.root)

    def set(self, name: str, new: str | None) -> None:
        if (old := self.read(name)) == new:
            return
        if not self.holds(name):
            raise UsageError(f"{name} leads out of this repository through a link.", "Nothing was changed.")
        path = (self.root / name).resolve()
        folder = next(folder for folder in path.parents if folder.exists())
        if not folder.is_dir() or not os.access(folder, os.W_OK) or not (old is None or os.access(path, os.W_OK)):
            raise UsageError(f"{name} cannot be written.", "Check its folder and permissions. Nothing was changed.")
        self.edits.append(Edit(name, old, new))

    def carry_out(self) -> None:
        for edit in self.edits:
            path = (self.root / edit.path).resolve()  # a link stays a link
            if edit.new is None:
                path.unlink()
                continue
            path.parent.mkdir(parents=True, exist_ok=True)
            (draft := path.with_name(f"{path.name}.{os.getpid()}")).write_bytes(
                edit.new.encode(errors="surrogateescape")
            )
            if edit.old is not None:
                shutil.copymode(path, draft)
            draft.replace(path)
        for folder in sorted(self.emptied, reverse=True):
            with suppress(OSError):
                (self.root / folder).rmdir()


def plan_install(root: Path) -> Plan:
    plan = Plan(root)
    receipt = _receipt(plan)
    for name, template in FILES.items():
        wanted, present = (TEMPLATES / template).read_text("utf-8"), plan.read(name)
        if present is None or _checksum(present) == receipt.files.get(name):
            receipt.files[name] = _checksum(wanted)
            if present is None or _checksum(present) != _checksum(wanted):
                plan.set(name, wanted)
        elif _checksum(present) != _checksum(wanted):
            plan.notes.append(f"{name} is yours, and was left as it is. Delete it to get the kit's.")
    plan.set(LOCAL, _local())
    notes = _notes_file(plan)
    protocol = (TEMPLATES / "protocol.md").read_text("utf-8")
    if (text := plan.read(notes)) is None:
        receipt.made.append(notes)
    if notes in receipt.made and notes == NOTES[0] and (root / "AGENTS.md").exists():
        protocol = IMPORT + protocol  # a new CLAUDE.md would hide it
    if _has_edited_protocol(text or "", receipt):
        plan.notes.append(f"The protocol in {notes} holds edits of yours, and was left. Delete it to get the kit's.")
    else:
        plan.set(notes, merged := merging.with_protocol(text, protocol))
        receipt.files[PROTOCOL] = _checksum(merging.protocol_in(merged))
    plan.set(SETTINGS, merging.with_hooks(plan.read(SETTINGS), receipt.settings))
    folders = {str(folder) for edit in plan.edits for folder in Path(edit.path).parents if not (root / folder).exists()}
    receipt.made = sorted({*receipt.made, *folders})
    if receipt != _receipt(plan):
        plan.set(RECEIPT, json.dumps(asdict(receipt), indent=2) + "\n")
        plan.edits.insert(0, plan.edits.pop())  # first, so that an install that is cut short can be removed
    for name in (SETTINGS, ".claude/settings.local.json"):
        with suppress(UsageError):
            if merging.parse_settings(plan.read(name) or "{}").get("disableAllHooks"):
                plan.notes.append(f"{name} sets `disableAllHooks`, so none of the guards will run.")
    return plan


def plan_remove(root: Path) -> Plan:
    plan = Plan(root)
    receipt = _receipt(plan)
    if (settings := plan.read(SETTINGS)) is not None:
        plan.set(SETTINGS, merging.without_hooks(settings, receipt.settings))
    if (text := plan.read(notes := _notes_file(plan))) is not None:
        if _has_edited_protocol(text, receipt):
            plan.notes.append(f"The protocol in {notes} holds edits of yours, so only its markers were removed.")
            rest = merging.without_markers(text)
        else:
            rest = merging.without_protocol(text)
        plan.set(notes, None if not rest and notes in receipt.made else rest)
    for name in FILES:
        if name in receipt.files and (present := plan.read(name)) is not None:
            if _checksum(present) == receipt.files[name]:
                plan.set(name, None)
            else:
                plan.notes.append(f"{name} holds edits of yours, and was kept.")
    plan.set(LOCAL, None)
    plan.set(RECEIPT, None)
    plan.emptied = [folder for folder in receipt.made if plan.holds(folder)]
    return plan


def plan_link(root: Path) -> Plan:
    plan = Plan(root)
    plan.set(LOCAL, _local())
    return plan


def _local() -> str:
    """The one file with this machine's paths. Git ignores it, and `hook.sh` reads it."""
    python, _, start, _ = command_for(guard.__name__)
    return f"{python}\n{start}\n{conversations.home()}\n"


def _notes_file(plan: Plan) -> str:
    """A CLAUDE.md that links out of the repository is shared with other projects."""
    texts = {name: plan.read(name) for name in NOTES if plan.holds(name)}
    for name, text in texts.items():
        merging.check_markers(name, text or "")
    return min(texts, key=lambda name: (kit.BEGIN not in (texts[name] or ""), texts[name] is None), default=NOTES[0])


def _has_edited_protocol(text: str, receipt: Receipt) -> bool:
    found = merging.protocol_in(text).replace("\r\n", "\n")
    as_shipped = found.removeprefix(IMPORT) in ("", (TEMPLATES / "protocol.md").read_text("utf-8"))
    return not as_shipped and _checksum(found) != receipt.files.get(PROTOCOL)


def _receipt(plan: Plan) -> Receipt:
    try:
        return Receipt(**json.loads(plan.read(RECEIPT) or "{}"))
    except (ValueError, TypeError):
        raise UsageError(f"{RECEIPT} is damaged.", "Restore it with git, or delete it. Nothing was changed.") from None


def _checksum(text: str) -> str:
    """The same under either line ending, which git may convert."""
    return hashlib.sha256(text.replace("\r\n", "\n").encode(errors="surrogateescape")).hexdigest()[:16]
