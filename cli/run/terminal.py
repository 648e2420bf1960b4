"""What a run by hand tells its operator, on standard error."""

import logging
import re
import sys

import structlog
from structlog.typing import EventDict, WrappedLogger
from temporalio.runtime import Runtime, TelemetryConfig

from cli.logs import configure_logs
from domain.events import Request
from domain.text.compose import one_line
from harness.turn import Blocked, Event, Said, UsedTool

_ESCAPES = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def inert(text: str) -> str:
    """Strangers' text must not command the terminal."""
    return _ESCAPES.sub("\N{REPLACEMENT CHARACTER}", text.replace("\r\n", "\n"))


def tell(line: str) -> None:
    sys.stderr.write(f"{inert(line)}\n")


def narrate(_: Request, event: Event) -> None:
    match event:
        case Said(text):
            tell(f"  {one_line(text)[:200]}")
        case UsedTool(name, detail):
            tell(f"  {name}: {one_line(detail)[:160]}")
        case Blocked(reason):
            tell(f"  blocked: {reason}")


def log_plainly() -> None:
    configure_logs("text", quiet=True)
    # Temporal's core would report each attempt to reconnect, on standard output.
    Runtime.set_default(Runtime(telemetry=TelemetryConfig(logging=None)))
    structlog.configure(
        processors=[structlog.processors.format_exc_info, _as_sentence],
        wrapper_class=structlog.make_filtering_bound_logger(logging.INFO),
    )


def _as_sentence(_: WrappedLogger, level: str, entry: EventDict) -> str:
    event = entry.pop("event")
    # Installing can take minutes. A final failure is told once, as the run's outcome.
    if entry.get("final") or (level == "info" and not event.startswith("Installing")):
        raise structlog.DropEvent
    if event == "activity failed":
        return inert(f"  will try again: {entry['cause']}")
    return inert(": ".join([event, *map(str, entry.values())]))
