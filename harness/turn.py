"""What goes into a turn, and what comes out."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from domain.agents import AgentConfig

Json = dict[str, Any]
Limit = Literal["turns", "budget", "timeout"]


@dataclass(frozen=True, kw_only=True)
class Turn:
    config: AgentConfig
    prompt: str
    workspace: Path
    attachments: Path | None = None
    """A folder outside the workspace, which the agent may read at its resolved path."""
    result_schema: Json | None = None
    session_key: str | None = None
    """Without a key, nothing is kept."""
    resume: bool = False
    """Without it, a session under the same key is replaced."""


@dataclass(frozen=True)
class Failure:
    message: str
    transient: bool = False


class HarnessError(Exception):
    """The message is for the operator and needs no traceback."""

    def __init__(self, message: str, transient: bool = False) -> None:
        super().__init__(message)
        self.failure = Failure(message, transient)


@dataclass(frozen=True)
class Cost:
    usd: float | None = 0
    """None for a model without a price, whose budget was given in tokens."""
    input_tokens: int = 0
    cached_tokens: int = 0
    output_tokens: int = 0


@dataclass(frozen=True, kw_only=True)
class Outcome:
    """A turn succeeded if it has neither a limit nor a failure. The cost is this turn's alone."""

    text: str = ""
    result: Json | None = None
    limit: Limit | None = None
    failure: Failure | None = None
    cost: Cost = Cost()


@dataclass(frozen=True)
class Started:
    """The session is on disk, and the model has not been called yet."""

    session_id: str


@dataclass(frozen=True)
class Said:
    text: str


@dataclass(frozen=True)
class UsedTool:
    name: str
    detail: str


@dataclass(frozen=True)
class Spent:
    """The turn's cost so far, which is all that a caller who cancels will learn."""

    cost: Cost


@dataclass(frozen=True)
class Blocked:
    """The relay refused a request from the sandbox."""

    reason: str


Event = Started | Said | UsedTool | Spent | Blocked
Listener = Callable[[Event], None]
