"""Run coding agents in unattended loops. The names in `__all__` are the Python API; all else may change."""

# Hooks import this package on every tool call, so nothing is loaded until it is asked for. Types: __init__.pyi.
_HOMES = {
    "Call": "api.function",
    "Event": "core.records",
    "Gate": "core.records",
    "Goal": "api.results",
    "Job": "api.job",
    "Loop": "api.loop",
    "LoopwrightError": "core.errors",
    "Outcome": "core.records",
    "Pass": "api.results",
    "Project": "api.project",
    "Run": "core.records",
    "UsageError": "core.errors",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'loopwright' has no attribute {name!r}")
    from importlib import import_module

    return getattr(import_module(f"loopwright.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
