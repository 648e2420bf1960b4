"""When a run in progress has lost its point."""

from domain.events import Event, Request, Role, Subject, Trigger
from domain.facts import Facts
from domain.journal import Outcome
from domain.lifecycle.vetting import text_digest
from domain.roles import ROLES
from domain.value import Value


class Stop(Value):
    outcome: Outcome
    reason: str


_SUPERSEDED = Stop(
    outcome=Outcome.SUPERSEDED,
    reason="A push replaced the commit that this run was reading, so it was stopped.",
)


_MERGED = Stop(
    outcome=Outcome.SUPERSEDED,
    reason="The pull request was merged, so this starts again from the default branch.",
)


def stop_for_event(event: Event, request: Request, head: str | None) -> Stop | None:
    concerns_it = event.subject.number in (request.subject.number, request.host)
    if event.trigger is Trigger.CLOSED and concerns_it and _is_older(request, event):
        return _closed(request, event.subject, merged=event.merged)
    # Matching the commit that the push left, not the one it made, keeps a late delivery harmless.
    if event.trigger is Trigger.PUSH and event.left_head == head and ROLES[request.role].follows_head:
        return _SUPERSEDED
    return None


def stop_for_state(facts: Facts, head: str | None) -> Stop | None:
    """The same question, asked of GitHub itself: a delivery may be late or lost."""
    request, pull = facts.request, facts.snapshot.pull
    if not facts.thread.is_open and (stop := _closed(request, request.subject)):
        return stop
    for host in facts.context.work.pulls:
        if host.number == request.host and not host.is_open:
            return _closed(request, request.recipient, merged=host.state == "MERGED")
    if pull and pull.head != head and ROLES[request.role].follows_head:
        return _SUPERSEDED
    return None


def stop_for_edit(facts: Facts, admitted_text: str | None) -> Stop | None:
    if admitted_text in (None, text_digest(facts)):
        return None
    return Stop(
        outcome=Outcome.SUPERSEDED, reason="The issue was edited just as this began, so it is read again."
    )


def _closed(request: Request, closed: Subject, *, merged: bool = False) -> Stop | None:
    if request.role is Role.TRIAGE and request.trigger.is_written:
        return None
    if merged and request.host:
        return _MERGED
    return Stop(outcome=Outcome.CANCELLED, reason=f"Cancelled, because the {closed.noun} was closed.")


def _is_older(request: Request, closing: Event) -> bool:
    if closing.at is None or request.at is None:
        return True
    # GitHub's clock shows whole seconds. A reopening that is spared wrongly still meets the closed state.
    return request.at < closing.at if request.trigger is Trigger.REOPENED else request.at <= closing.at
