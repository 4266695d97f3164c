"""OpenTelemetry spans. Unless an endpoint is set, nothing is imported and nothing is sent."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from loopwright.core import machine

if TYPE_CHECKING:
    from opentelemetry.trace import Tracer

ENDPOINTS = ("OTEL_EXPORTER_OTLP_ENDPOINT", "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT")

_innermost: dict[str, Any] = {}
"""By run, for its agent calls, which may be made in other threads."""


@contextmanager
def span(name: str, run: str, is_leaf: bool = False) -> Iterator[dict[str, Any]]:
    """Yields its attributes, for the caller to fill: ids, outcomes and numbers, never text from agents or tasks."""
    attributes: dict[str, Any] = {"run": run}
    if not any(map(machine.setting, ENDPOINTS)) or not _is_installed():
        yield attributes
        return
    tracer, outer = _tracer(), _innermost.get(run)
    from opentelemetry import trace

    # A run is one trace, whichever machines work on it.
    digest = int(hashlib.sha256(f"loopwright {run}".encode()).hexdigest(), 16)
    whole = trace.SpanContext(digest >> 128, digest % 2**64, True, trace.TraceFlags(trace.TraceFlags.SAMPLED))
    started = tracer.start_span(name, trace.set_span_in_context(outer or trace.NonRecordingSpan(whole)))
    if not is_leaf:
        _innermost[run] = started
    try:
        yield attributes
    except BaseException as error:
        started.set_status(trace.StatusCode.ERROR, type(error).__name__)
        raise
    finally:
        if outer:
            _innermost[run] = outer
        else:
            _innermost.pop(run, None)
        started.set_attributes({f"loopwright.{key}": value for key, value in attributes.items() if value is not None})
        started.end()


@cache
def _is_installed() -> bool:
    """The variables are common ones, and may be set for another program."""
    try:
        return bool(find_spec("opentelemetry.exporter.otlp.proto.http"))
    except ModuleNotFoundError:
        return False


@cache
def _tracer() -> "Tracer":
    """A provider of its own, which leaves that of a program that embeds Loopwright alone."""
    from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
    from opentelemetry.sdk.resources import Resource
    from opentelemetry.sdk.trace import TracerProvider
    from opentelemetry.sdk.trace.export import BatchSpanProcessor

    provider = TracerProvider(
        resource=Resource.create({"service.name": machine.setting("OTEL_SERVICE_NAME") or "loopwright"})
    )
    provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
    return provider.get_tracer("loopwright")
