"""What a run needs from whatever executes its agent."""

from dataclasses import dataclass
from datetime import datetime
from typing import Protocol

from domain.events import Request
from domain.prompts import Assignment
from domain.waiting import AgentStatus


@dataclass(frozen=True)
class Checkout:
    """The commit that the agent works in."""

    url: str
    commit: str
    ref: str | None
    """Where a fork's commit can be fetched from."""
    returns_patch: bool


@dataclass(frozen=True)
class Job:
    request: Request
    title: str
    assignment: Assignment
    result_file: str
    checkout: Checkout | None


class Runtime(Protocol):
    @property
    def model(self) -> str | None: ...

    async def start(self, job: Job) -> str:
        """Start an agent and return its id. A transient error leaves open whether it started."""

    async def find(self, request: Request, since: datetime) -> list[str]:
        """Every agent started for this request, oldest first."""

    async def status(self, agent_id: str) -> AgentStatus: ...

    async def collect(self, handle: str, limit: int) -> bytes:
        """A file that the agent returned."""

    async def cancel(self, agent_id: str) -> None:
        """Succeeds too if the agent has ended."""
