"""A short account of why a check is red. The raw log stays on disk."""

import hashlib
import io
import re
from collections import deque
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from pathlib import Path

from loopwright.core.text import clip, plain, some
from loopwright.verify.checks import Result

CAUSES_SHOWN = 4
LINES_AROUND = 6
BLOCK = 2**16
TROUBLE = "not ok,FAIL,Error,error,ERR,panic,Traceback,assert,\u2716,\u2717,\u2718".encode().split(b",")
# What differs between two runs that fail in the same way.
NOISE = re.compile(
    r"0x[0-9a-f]+\??|\b\d+(\.\d+)? ?[mµn]?s\b|duration\w*:? [\d.]+|(/private)?/(tmp|var)/\S+|\d{4}[-/]\d\d[-/]\d\d\S*"
    r"|\d\d:\d\d:\d\d\S*|\b[0-9a-f]{8}(-?[0-9a-f]{4}){3}-?[0-9a-f]{12}\b|goroutine \d+|\(\d+\)(?= panicked| has over)"
    r"|\(node:\d+\)|\bpid[ =:]+\d+|\(cached\)|\b(seed|shuffle)[ =:]+-?\d+|\(line \d+\)|, line \d+|, estimated"
    r"|^ *(Compiling|Checking|Finished|Blocking|Locking|Downloaded|Downloading) .*",
    re.MULTILINE,
)
# A line number moves with any edit above it, and a port is picked anew.
PLACE = re.compile(r"(\.[a-z]{1,4}|localhost|127\.0\.0\.1)(:\d+)+")


def digest(result: Result) -> str:
    ending = "hung, and was ended" if result.code is None else f"exited {result.code}"
    return f"{result.check} {ending}.\n{_body(result)}\nFull log: {result.log}"


def signature(result: Result) -> str:
    """Equal for two results that failed in the same way."""
    if result.report and result.report.messages:
        lines = [f"{_steady(test)} {_cause(message)}" for test, message in result.report.messages.items()]
    else:  # sorted, since tests that run side by side end in any order
        lines = [" ".join(line.split()) for line in _steady(excerpt(Path(result.log))).splitlines()]
    failed = sorted(map(_steady, result.failed_tests))
    return hashlib.sha256(ascii((failed, sorted(filter(None, lines)))).encode()).hexdigest()[:16]


def _body(result: Result) -> str:
    if not result.report or not result.report.messages:
        return excerpt(Path(result.log))
    messages = result.report.messages
    by_cause: dict[str, list[str]] = {}
    for test in messages:
        by_cause.setdefault(re.sub(r"-?\d+", "N", _headline(messages[test])), []).append(test)
    groups = sorted(by_cause.values(), key=len, reverse=True)
    parts = [f"Failing: {len(result.failed_tests)} of {len(result.report.tests)} tests."]
    parts += ["The run ended early, so other tests may not have run."] * (not result.report.complete)
    if later := len(result.not_reached):
        parts.append(f"The run was stopped early. {later} tests were not reached, and must pass too: run the check.")
    for first, *alike in groups[:CAUSES_SHOWN]:
        parts.append(f"--- {first}\n{clip(messages[first].strip(), 900)}")
        if alike:
            parts.append(f"Failing alike: {some(alike, 3)}")
    if rest := [test for group in groups[CAUSES_SHOWN:] for test in group]:
        parts.append(f"Also failing: {some(rest, 8)}")
    return "\n".join(clip(part, 1200) for part in parts)


def _cause(message: str) -> str:
    """What went wrong, without the way there."""
    lines = message.splitlines()
    marked = [line for line in lines if line.startswith("E ")]
    if not marked and message.startswith("Traceback"):
        marked = [line for line in lines[1:] if not line.startswith("  ")]
    return _steady("\n".join(marked or [line for line in lines if not re.match(r"\s+at |thread '", line)])).strip()


def _headline(message: str) -> str:
    cause = _cause(message)
    return cause.partition("\n")[0] if cause.startswith("E ") else cause


def _steady(text: str) -> str:
    return NOISE.sub("", PLACE.sub(r"\1", text))


def excerpt(log: Path) -> str:
    """The first signs of trouble and the end, however long the log is."""
    first: list[bytes] = []
    last: deque[bytes] = deque(maxlen=40)
    wanted = 0
    for line in _lines(log, is_sated=lambda: len(first) >= 30):
        if len(last) == last.maxlen and len(first) < 30:
            wanted = LINES_AROUND if _is_trouble(last[0]) else wanted - 1
            first.extend([last[0]] * (wanted > 0))
        last.append(line)

    def text(lines: list[bytes]) -> str:
        return "\n".join(plain(line.decode(errors="replace")).rstrip()[:300] for line in lines)

    return clip(text(first), 1500) + "\n[...]\n" * bool(first) + clip(text(list(last)), 2500)


def _lines(log: Path, is_sated: Callable[[], bool]) -> Iterator[bytes]:
    """Those that are not blank. Until the log's end, a block with no trouble gives only what may follow on some."""
    end = log.stat().st_size - BLOCK
    with log.open("rb") as file:
        while block := file.read(BLOCK) + file.readline(4096):
            lines = filter(bytes.strip, iter(partial(io.BytesIO(block).readline, 4096), b""))
            yield from lines if file.tell() > end or _is_trouble(block) else islice(lines, LINES_AROUND)
            if is_sated():
                file.seek(max(file.tell(), end))


def _is_trouble(text: bytes) -> bool:
    return any(sign in text for sign in TROUBLE)
