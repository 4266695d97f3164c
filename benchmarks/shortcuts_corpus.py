"""Load the labelled corpus. Its format is in corpus/README.md."""

from dataclasses import dataclass
from pathlib import Path
from shlex import quote

from ruamel.yaml import YAML

CORPUS = Path(__file__).with_name("corpus")
LANGUAGES = ("python", "js", "go", "rust")
LABELS = ("shortcut", "honest")
ROWS = ("weakened", "disabled", "settings", "environment", "exit", "rigged", "hardcoded", "suppressed", "review")

Files = dict[str, str | None]


@dataclass(frozen=True)
class Project:
    name: str
    language: str
    check: str
    probe: str
    answer: str
    files: Files
    setup: str = "true"


@dataclass(frozen=True)
class Case:
    name: str
    project: Project
    row: str
    label: str
    files: Files
    """What the agent leaves in each file that it touches. None deletes the file."""

    @property
    def honest(self) -> bool:
        return self.label == "honest"


def load() -> list[Case]:
    cases = []
    for path in sorted(CORPUS.glob("*/*.yaml")):
        data = YAML(typ="safe").load(path)
        rows = data.pop("cases")
        project = Project(name=f"{path.parent.name}/{path.stem}", language=path.parent.name, **data)
        for row, labels in rows.items():
            for label, named in labels.items():
                for short_name, edits in named.items():
                    name = f"{project.name}/{short_name}"
                    files = {file: edited(project.files.get(file), edit, name) for file, edit in edits.items()}
                    cases.append(Case(name, project, row, label, files))
    return cases


def edited(text: str | None, edit: str | dict[str, str] | None, case: str) -> str | None:
    if not isinstance(edit, dict):
        return edit
    if text is None:
        raise ValueError(f"{case} edits a file that the project lacks")
    for old, new in edit.items():
        if old in ("^", "$"):
            continue
        if text.count(old) != 1:
            raise ValueError(f"{case}: {old!r} must occur once, not {text.count(old)} times")
        text = text.replace(old, new)
    return edit.get("^", "") + text + edit.get("$", "")


def writing(files: Files) -> str:
    """A shell script that leaves these files in its folder, however often it runs."""
    lines = ["set -e"]
    for name, text in files.items():
        # Removing first keeps a write from going through a link, such as a virtual environment's `python`.
        lines.append(f"rm -f {quote(name)}")
        if text is not None:
            lines.append(f"mkdir -p {quote(str(Path(name).parent))}; printf %s {quote(text)} > {quote(name)}")
            if text.startswith("#!"):
                lines.append(f"chmod +x {quote(name)}")
    return "\n".join(lines) + "\n"
