"""When a run in progress has lost its point."""

from domain.events import Event, Request, Role, Trigger
from domain.facts import Snapshot
from domain.journal import Outcome
from domain.roles import ROLES
from domain.value import Value


class Stop(Value):
    outcome: Outcome
    reason: str


_SUPERSEDED = Stop(
    outcome=Outcome.SUPERSEDED,
    reason="A push replaced the commit that this run was reading, so it was stopped.",
)


def stop_for_event(event: Event, request: Request, head: str | None) -> Stop | None:
    if event.trigger is Trigger.CLOSED and _is_older(request, event):
        return _closed(request)
    # Matching the commit that the push left, not the one it made, keeps a late delivery harmless.
    if event.trigger is Trigger.PUSH and event.left_head == head and ROLES[request.role].follows_head:
        return _SUPERSEDED
    return None


def stop_for_state(snapshot: Snapshot, request: Request, head: str | None) -> Stop | None:
    """The same question, asked of GitHub itself: a delivery may be late or lost."""
    if not snapshot.thread.is_open and (stop := _closed(request)):
        return stop
    if snapshot.pull and snapshot.pull.head != head and ROLES[request.role].follows_head:
        return _SUPERSEDED
    return None


def _closed(request: Request) -> Stop | None:
    if request.role is Role.TRIAGE and request.trigger.is_written:
        return None
    return Stop(
        outcome=Outcome.CANCELLED, reason=f"Cancelled, because the {request.subject.noun} was closed."
    )


def _is_older(request: Request, closing: Event) -> bool:
    if closing.at is None or request.at is None:
        return True
    # GitHub's clock shows whole seconds. A reopening that is spared wrongly still meets the closed state.
    return request.at < closing.at if request.trigger is Trigger.REOPENED else request.at <= closing.at
