"""What to do about an agent's state, and how long to wait before asking again."""

from datetime import timedelta
from enum import StrEnum

from domain.value import Value


class Timings(Value):
    """Durations are inputs, so that a running workflow keeps the ones it started with."""

    deadline: timedelta = timedelta(hours=2)
    first_poll: timedelta = timedelta(seconds=5)
    slowest_poll: timedelta = timedelta(seconds=60)
    result_grace: timedelta = timedelta(seconds=30)
    """How long a result may lag behind its run's success, or GitHub's API behind a webhook."""
    dispatch_settle: timedelta = timedelta(seconds=5)
    """How long a run whose start went unanswered gets to appear in the runtime's list."""
    dispatch_patience: timedelta = timedelta(minutes=15)

    def poll_delay(self, polls: int) -> timedelta:
        return backoff(self.first_poll, polls, self.slowest_poll)

    def dispatch_delay(self, failures: int) -> timedelta:
        return backoff(self.dispatch_settle, failures, max(self.slowest_poll, self.dispatch_settle))


def backoff(first: timedelta, steps: int, longest: timedelta) -> timedelta:
    return min(first * (1 << min(steps, 20)), longest)


class Phase(StrEnum):
    WORKING = "working"
    SUCCEEDED = "succeeded"
    FAILED = "failed"
    BLOCKED = "blocked"
    CANCELLED = "cancelled"


class AgentStatus(Value):
    phase: Phase
    state: str
    """The runtime's own word."""
    cause: str = ""
    session: str | None = None
    conversation: str | None = None
    files: dict[str, str] = {}
    """The runtime's handle for each file that the agent returned, by name."""
    cost_usd: float | None = None


def spoken(duration: timedelta) -> str:
    seconds = round(duration.total_seconds())
    for unit, size in (("hours", 3600), ("minutes", 60)):
        if seconds >= 2 * size:
            return f"{seconds / size:.3g} {unit}"
    return f"{seconds} seconds"
