"""What a workflow remembers of its issue or pull request."""

from datetime import datetime, timedelta
from enum import StrEnum

from pydantic import BaseModel, Field

from domain.events import Event, Request, Role, Session, Trigger
from domain.value import Value

DAY = timedelta(days=1)
_KEPT_DECISIONS = 30
_KEPT_RUNS = 200
# Runs that delivered nothing are not the requester's fault, but they cost money too.
_FORGIVEN_RUNS = 5


class Outcome(StrEnum):
    RUNNING = "running"
    DELIVERED = "delivered"
    DIVERTED = "diverted"
    """The agent's change could not go to its branch, and was offered another way."""
    FAILED = "failed"
    CANCELLED = "cancelled"
    SUPERSEDED = "superseded"


class RunRecord(Value):
    run_id: str
    role: Role
    trigger: Trigger
    trusted: bool
    started: datetime
    ended: datetime
    outcome: Outcome
    spec: str | None = None
    cost_usd: float | None = None


class Decision(Value):
    at: datetime
    delivery: str
    trigger: Trigger
    sender: str
    text: str
    leads_to: str | None = None
    """The workflow that this started, or passed the request to."""


class Gated(Value):
    """A review that the ready-issue gate holds back."""

    request: Request
    since: datetime

    def next_look(self, now: datetime) -> timedelta | None:
        """GitHub indexes links late and sends no event for one made in the sidebar, so we keep looking."""
        waited = now - self.since
        return min(max(waited, timedelta(seconds=10)), timedelta(hours=6)) if waited < 30 * DAY else None


class Journal(BaseModel):
    runs: list[RunRecord] = Field(default_factory=list)
    decisions: list[Decision] = Field(default_factory=list)
    notices: dict[str, datetime] = Field(default_factory=dict)
    sessions: dict[str, Session | None] = Field(default_factory=dict)
    blocking: bool = False
    awaits_plan: bool = False
    head: str | None = None
    head_since: datetime | None = None
    """The last head that we heard of, and when it was pushed, unless the pull request opened with it."""
    host: int | None = None
    """The pull request that this issue's work was last passed to."""
    gated: Gated | None = None

    def note(self, event: Event, text: str, now: datetime, leads_to: str | None = None) -> None:
        decision = Decision(
            at=now,
            delivery=event.delivery,
            trigger=event.trigger,
            sender=event.sender.login,
            text=text[:500],
            leads_to=leads_to,
        )
        self.decisions = [*self.decisions, decision][-_KEPT_DECISIONS:]

    def remember(self, request: Request, now: datetime, *, gated: bool, refused: bool = False) -> None:
        """Keep track of what the workflow should stay up for. Turning somebody else away ends no wait."""
        if request.trigger is Trigger.OPENED and self.head is None:
            self.head = request.head
        if refused and request.trigger is not Trigger.RECHECK:
            return
        if request.role is Role.REVIEW:
            self.gated = (self.gated or Gated(request=request, since=now)) if gated else None
        if request.role in (Role.SPEC, Role.IMPLEMENT, Role.APPROVE_PLAN) and request.host is None:
            self.awaits_plan = request.role is Role.SPEC

    def had_head(self, head: str, request: Request) -> bool:
        """Whether `head` is known to have been there when the request was made."""
        return head == self.head and not (self.head_since and request.at and self.head_since > request.at)

    def record(self, run: RunRecord) -> None:
        self.runs = [kept for kept in [*self.runs, run] if kept.started >= run.started - DAY][-_KEPT_RUNS:]

    def charged_runs(self, role: Role, now: datetime) -> list[RunRecord]:
        """The last day's runs that count against a daily limit, oldest first."""
        recent = [run for run in self.runs if run.role is role and run.started > now - DAY]
        forgiven = [run for run in recent if run.outcome is not Outcome.DELIVERED][:_FORGIVEN_RUNS]
        return [run for run in recent if run not in forgiven]

    def noticed_today(self, topic: str, now: datetime) -> bool:
        return topic in self.notices and self.notices[topic] > now - DAY

    def run_that_served(self, request: Request, received: datetime) -> RunRecord | None:
        """An earlier run that already did what a wordless request asks for."""
        if request.trigger.is_written or request.trigger is Trigger.APPROVAL:
            return None
        # A label and an assignment that come together are one request, however its run ends.
        is_work = request.role in (Role.SPEC, Role.IMPLEMENT) and not request.restarts
        ends = (Outcome.DELIVERED, Outcome.DIVERTED, Outcome.FAILED) if is_work else (Outcome.DELIVERED,)
        for run in self.runs:
            if run.role is not request.role or run.outcome not in ends:
                continue
            # Only a reply or a push brings something that a run already under way has not seen.
            if request.trigger not in (Trigger.REPLY, Trigger.PUSH) and run.ended >= received:
                return run
            if (run.role is Role.REVIEW or not run.trigger.is_written) and run.started >= received:
                return run
        return None
