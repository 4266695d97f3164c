"""The state branch as git holds it. Nothing here touches the checkout."""

import json
import tempfile
from collections.abc import Iterable, Mapping
from pathlib import Path
from urllib.parse import quote

from loopwright.core.errors import LoopwrightError
from loopwright.journal.shared import Files
from loopwright.workspace.listing import Entry, Listing
from loopwright.workspace.remote import Remote
from loopwright.workspace.repo import Repo

DEFAULT, NAMED_IN = "loopwright-state", ".loops/state-branch"
FORMAT, FORMAT_FILE, PAGE = 1, "loopwright.json", "STATE.md"
MOST_COMMITS = 200
AUTHOR = {
    f"GIT_{who}_{key}": value
    for who in ("AUTHOR", "COMMITTER")
    for key, value in (("NAME", "Loopwright"), ("EMAIL", "loopwright@localhost"))
}


def name_in(checkout: Path) -> str:
    path = checkout / NAMED_IN
    return (path.read_text("utf-8-sig").strip() if path.is_file() else "") or DEFAULT


class StateBranch:
    """As the remote has it at this moment."""

    def __init__(self, repo: Repo, loop: str) -> None:
        self.repo, self.remote, self.name = repo, Remote(repo), name_in(repo.root)
        self.loop, self.folder = loop, f"loops/{quote(loop, safe='')}/"
        self.tip = self.remote.tip(self.name)
        # A branch of another name starts as a copy of the default one.
        self.source = self.tip or (self.remote.tip(DEFAULT) if self.name != DEFAULT else None)
        self.entries: Mapping[str, Entry] = Listing.read(repo.git, self.source) if self.source else {}
        if self.source and FORMAT_FILE not in self.entries:
            raise LoopwrightError(
                f"The branch {self.name} on origin is not a state branch, and was left alone.",
                f"Put another name in {NAMED_IN}.",
            )
        self.about = self._json([FORMAT_FILE])[FORMAT_FILE] if self.source else {"format": FORMAT, "commits": 0}
        if self.about.get("format") != FORMAT:
            raise LoopwrightError(f"A newer Loopwright wrote the branch {self.name}.", "Upgrade Loopwright.")
        own = self._json([path for path in self.entries if path.startswith(self.folder)])
        self.files: Files = {path.removeprefix(self.folder): value for path, value in own.items()}

    def damaged(self, cause: object) -> LoopwrightError:
        return LoopwrightError(
            f"The state branch {self.name} is damaged ({cause}), so today's spending is unknown and nothing runs.",
            "Revert the commit that changed it by hand.",
        )

    def replace(self, files: Files, section: str) -> bool:
        """False if another machine has pushed since this was read."""
        is_fresh = not self.source or self.about["commits"] >= MOST_COMMITS
        changed = {self.folder + path: value for path, value in files.items() if value != self.files.get(path)}
        changed[FORMAT_FILE] = {"format": FORMAT, "commits": 1 if is_fresh else self.about["commits"] + 1}
        texts = {path: json.dumps(value, indent=1, sort_keys=True) + "\n" for path, value in changed.items()}
        edits = {self.folder + path: None for path in self.files.keys() - files.keys()}
        empty = self.source or self.repo.git("mktree")
        tree = self.repo.edited(empty, {**edits, **self._stored(texts | {PAGE: self._page(section)})})
        # Runs' commits are parents, so that one push of one branch carries them, and a fresh start drops the old.
        work, message = _commits(files), f"Record the state of {self.loop} [skip ci]\n"
        if is_fresh:
            work |= _commits(self._json(p for p in self.entries if "/runs/" in p and not p.startswith(self.folder)))
        else:
            work -= _commits(self.files)
        commit = self.repo.commit(tree, None, message) if is_fresh else str(self.source)
        if work or not is_fresh:
            parents = [word for each in (commit, *sorted(work)) for word in ("-p", each)]
            commit = self.repo.git.using(**AUTHOR)("commit-tree", "--no-gpg-sign", *parents, "-m", message, tree)
        return self.remote.swap(commit, self.name, self.tip)

    def _page(self, section: str) -> str:
        """Each loop has a section, which only a machine that knows the loop rewrites."""
        old = self.repo.read([self.entries.get(PAGE)])[0].decode(errors="replace")
        parts = [*old.split("\n## ")[1:], section.removeprefix("\n## ")]
        by_loop = {part.partition("\n")[0]: part for part in parts}
        return "\n## ".join(["# State\n", *(by_loop[name] for name in sorted(by_loop))])

    def _json(self, paths: Iterable[str]) -> Files:
        found, paths = {}, list(paths)
        for path, content in zip(paths, self.repo.read([self.entries[path] for path in paths]), strict=True):
            try:
                found[path] = {**json.loads(content)}
            except (ValueError, TypeError):
                raise self.damaged(f"{path} is not a JSON object") from None
        return found

    def _stored(self, texts: Mapping[str, str]) -> dict[str, Entry]:
        with tempfile.TemporaryDirectory() as folder:
            names = [Path(folder, str(number)) for number in range(len(texts))]
            for name, text in zip(names, texts.values(), strict=True):
                name.write_text(text, "utf-8", errors="replace")
            asked = "\n".join(map(str, names)).encode()
            blobs = self.repo.git("hash-object", "-w", "--no-filters", "--stdin-paths", stdin=asked).split()
        return {path: Entry("100644", blob) for path, blob in zip(texts, blobs, strict=True)}


def _commits(files: Files) -> set[str]:
    return {commit for path, file in files.items() if "runs/" in path for commit in file.get("refs", {}).values()}
