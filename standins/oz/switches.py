"""How a test bends runs and API calls. Tests share one stand-in, so each switch has a scope."""

import asyncio
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Generic, Literal, TypeVar

from standins.agent.task import Agent, Files

ActiveState = Literal["QUEUED", "PENDING", "CLAIMED", "INPROGRESS"]
Operation = Literal["create", "retrieve", "list", "list_by_metadata", "cancel", "artifact", "download"]


@dataclass(frozen=True, kw_only=True)
class Script:
    """The course of a run. One that does not end in SUCCEEDED calls only an agent named here."""

    hold_in: ActiveState | None = None
    """Stay in this state until `Run.release()`."""
    agent: Agent | None = None
    files: Files | None = None
    """Publish these instead of calling any agent."""
    ends_in: str = "SUCCEEDED"
    message: str | None = None
    error_code: str | None = None
    retryable: bool | None = None
    late_artifacts: bool = False
    """List no artifact until `Run.publish_artifacts()`."""
    listed_late: bool = False
    """Stay out of every list until `Run.reveal()`."""
    frozen_updated_at: bool = False
    first_link_expired: bool = False


@dataclass(frozen=True)
class Fault:
    """An error answer. With `applied`, the call takes effect first, as when a proxy loses the reply."""

    status: int
    code: str | None = None
    retryable: bool | None = None
    retry_after: int | None = None
    applied: bool = False


@dataclass(frozen=True)
class HeldReply:
    """The call takes effect, and its reply waits for `release()`."""

    arrived: asyncio.Event = field(default_factory=asyncio.Event)
    released: asyncio.Event = field(default_factory=asyncio.Event)

    def release(self) -> None:
        self.released.set()


Behaviour = TypeVar("Behaviour")


@dataclass
class Switch(Generic[Behaviour]):
    match: str
    behaviour: Behaviour
    times: int | None
    uses: int = 0

    def turn_off(self) -> None:
        self.times = self.uses


def use_first(switches: Iterable[Switch[Behaviour]], texts: list[str]) -> Behaviour | None:
    """Spend one use of the oldest switch that has any left and whose scope occurs in a text."""
    for switch in switches:
        if switch.uses != switch.times and any(switch.match in text for text in texts):
            switch.uses += 1
            return switch.behaviour
    return None
