"""Commands that a loop file names. They are the user's own, so they run unconfined, in the checkout."""

import json
import os
import tempfile
from collections.abc import Callable
from pathlib import Path

from loopwright.core.errors import Interrupted, LoopwrightError
from loopwright.core.records import Item
from loopwright.core.text import one_line, plain
from loopwright.process import launch
from loopwright.process.launch import Launch, Output
from loopwright.workspace.repo import Repo

DEADLINE = 300
LARGEST_OUTPUT = 20 * 2**20


def output_of(command: str, repo: Repo, loop: str, base: str, should_stop: Callable[[], bool]) -> str:
    """What it prints. A command that fails has read nothing, whatever it printed first."""
    env = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    env |= {"LOOPWRIGHT_LOOP": loop, "LOOPWRIGHT_BASE": base, "GIT_TERMINAL_PROMPT": "0"}
    asked = Launch(launch.shell(command), env, split_stderr=True)
    repo.state.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=repo.state) as folder:
        output = Output(Path(folder))
        ended = launch.run(
            asked,
            output,
            cwd=repo.root,
            rules=None,
            census_folder=output.folder,
            seconds=DEADLINE,
            should_stop=should_stop,
        )
        if ended.why == "stopped":
            raise Interrupted
        if ended.why != "exited" or ended.code:
            how = f"exited {ended.code}" if ended.why == "exited" else f"did not finish in {DEADLINE} s"
            raise LoopwrightError(f"`{command}` {how}: {one_line(output.tail(300), 400) or 'it printed nothing'}.")
        if output.log.stat().st_size > LARGEST_OUTPUT:
            raise LoopwrightError(f"`{command}` printed more than {LARGEST_OUTPUT >> 20} MB.")
        return output.log.read_text("utf-8-sig")


def items(command: str, printed: str) -> list[Item]:
    """JSON lines, or one JSON list, of `id`, `title`, `body` and any other fields."""
    lines = [printed] if printed.lstrip().startswith("[") else printed.split("\n")
    found: dict[str, Item] = {}
    for number, line in enumerate(lines, 1):
        try:
            parsed = json.loads(line) if line.strip() else []
            for fields in map(dict, parsed if isinstance(parsed, list) else [parsed]):
                if (name := fields.pop("id", None)) in (None, ""):
                    raise ValueError("it has no `id`")
                title, body = str(fields.pop("title", None) or name), str(fields.pop("body", None) or "")
                after = fields.pop("after", None) or []
                earlier = [f"command:{other}" for other in (after if isinstance(after, list) else [after])]
                item = Item(f"command:{name}", one_line(title, 500), plain(body), {"id": name, **fields}, earlier)
                "".join([item.key, *earlier]).encode()  # the journal takes no half of a character
                if found.setdefault(item.key, item) != item:
                    raise ValueError(f"the id {name!r} is given twice")
        except (ValueError, TypeError, RecursionError) as error:
            raise LoopwrightError(
                f"Line {number} of what `{command}` printed is no item ({error}): {one_line(line, 100)}.",
                'Print one JSON object a line, such as {"id": "7", "title": "...", "body": "..."}.',
            ) from None
    return list(found.values())
