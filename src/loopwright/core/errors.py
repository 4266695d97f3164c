"""Failures that a person can act on. Each says what went wrong and what to do about it."""


class LoopwrightError(Exception):
    """Something that a run needs could not work."""

    exit_code = 5

    def __init__(self, message: str, remedy: str = "") -> None:
        super().__init__(message)
        self.message = message
        self.remedy = remedy

    def __str__(self) -> str:
        return f"{self.message} {self.remedy}".strip()


class UsageError(LoopwrightError):
    """The request itself is wrong. Nothing ran."""

    exit_code = 2


def missing_extra(extra: str, needed_by: str) -> UsageError:
    return UsageError(
        f"{needed_by} needs the `{extra}` extra, which is not installed.",
        f"In Loopwright's source folder, with the pip that installed it, run `pip install '.[{extra}]'`.",
    )


class ConflictError(LoopwrightError):
    """A change cannot be written without losing someone's edit."""

    exit_code = 1

    def __init__(self, message: str, remedy: str = "", paths: list[str] | None = None) -> None:
        super().__init__(message, remedy)
        self.paths = paths or []


class DamagedRecord(LoopwrightError, ValueError):
    """What was stored cannot be read back."""

    def __init__(self, what: str) -> None:
        super().__init__(f"A stored {what} is damaged and cannot be read.", "Restore the journal from a backup.")


class LimitReached(LoopwrightError):
    """Money, time or a provider's usage window ran out."""

    exit_code = 4

    def __init__(self, message: str, remedy: str = "", resets_at: float | None = None) -> None:
        super().__init__(message, remedy)
        self.resets_at = resets_at


class OutOfTime(LimitReached):
    """The run's time limit passed."""


class Lost(Exception):
    """This process no longer speaks for its work: its lease was taken, or the journal is gone. No run's error."""


class Undone(Lost):
    """The connection broke in a transaction, which took effect whole or not at all."""


class Interrupted(Exception):
    """A signal or `loopwright stop` asked the run to stop."""
