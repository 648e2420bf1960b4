"""What a turn needs from the module that speaks to its CLI."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

from harness.budgets import Allowance
from harness.sandbox.launching import Cli
from harness.turn import Failure, HarnessError, Json, Limit, Listener, Turn


@dataclass(frozen=True, kw_only=True)
class Launch:
    turn: Turn
    schema: Json | None
    """The result's schema as the vendor takes it."""
    resumes: str | None
    launcher: Path
    config_dir: Path
    relay_url: str
    relay_token: str
    retries: int
    is_sandboxed: bool
    allowance: Allowance
    started: Callable[[str], None]
    """Call this with the session's id before the model is called."""
    emit: Listener
    stopping: asyncio.Event


@dataclass(frozen=True, kw_only=True)
class Ending:
    text: str = ""
    result: Any = None
    limit: Limit | None = None
    failure: Failure | None = None
    price: float | None = None
    """The model's dearest rate, if the CLI knows it."""


class SessionLostError(HarnessError):
    def __init__(self) -> None:
        super().__init__("The session is missing or damaged, so the work must start afresh.", transient=True)


class Driver(Protocol):
    def cli(self) -> Cli: ...

    def fit_schema(self, schema: Json) -> Json: ...

    def environment(self, launch: Launch) -> dict[str, str]: ...

    async def converse(self, launch: Launch) -> Ending:
        """Interrupts the CLI once `launch.stopping` is set, and ends when the CLI dies."""
