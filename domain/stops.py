"""When a run in progress has lost its point."""

from domain.decisions import GoAhead
from domain.events import Event, Request, Role, Subject, Trigger
from domain.facts import Facts
from domain.journal import Outcome
from domain.lifecycle.vetting import text_digest
from domain.names import has_label
from domain.roles import ROLES
from domain.text.compose import code_span
from domain.value import Value


class Stop(Value):
    outcome: Outcome
    reason: str
    is_final: bool = False
    """A person ended it, so the comment suggests no retry."""


_SUPERSEDED = Stop(
    outcome=Outcome.SUPERSEDED,
    reason="A push replaced the commit that this run was reading, so it was stopped.",
)


_MERGED = Stop(
    outcome=Outcome.SUPERSEDED,
    reason="The pull request was merged, so this starts again from the default branch.",
)


def stop_for_event(
    event: Event, request: Request, head: str | None, go_ahead: GoAhead | None = None
) -> Stop | None:
    concerns_it = event.subject.number in (request.subject.number, request.host)
    if event.trigger is Trigger.CLOSED and concerns_it and _is_older(request, event):
        return _closed(request, event.subject, merged=event.merged)
    if event.trigger is Trigger.WITHDRAWN and go_ahead and _is_older(request, event):
        depended = has_label(go_ahead.labels, event.label) if event.label else go_ahead.assigned
        return _withdrawn(event.label) if depended else None
    # Matching the commit that the push left, not the one it made, keeps a late delivery harmless.
    if event.trigger is Trigger.PUSH and event.left_head == head and ROLES[request.role].follows_head:
        return _SUPERSEDED
    return None


def stop_for_state(facts: Facts, head: str | None, go_ahead: GoAhead | None = None) -> Stop | None:
    """The same question, asked of GitHub itself: a delivery may be late or lost."""
    request, pull = facts.request, facts.snapshot.pull
    if not facts.thread.is_open and (
        stop := _closed(request, request.subject, merged=facts.thread.state == "MERGED")
    ):
        return stop
    for host in facts.context.work.pulls:
        if host.number == request.host and not host.is_open:
            return _closed(request, request.recipient, merged=host.state == "MERGED")
    if pull and pull.head != head and ROLES[request.role].follows_head:
        return _SUPERSEDED
    return _taken_back(go_ahead, facts) if go_ahead else None


def _taken_back(go_ahead: GoAhead, facts: Facts) -> Stop | None:
    present = facts.thread.label_names + [
        label.name
        for pull in facts.context.work.pulls
        if pull.number == go_ahead.approved_pull
        for label in pull.labels
    ]
    if gone := [label for label in go_ahead.labels if not has_label(present, label)]:
        return _withdrawn(gone[0])
    return _withdrawn(None) if go_ahead.assigned and not facts.is_assigned else None


def _withdrawn(label: str | None) -> Stop:
    what = f"{code_span(label)} was removed" if label else "the bot was unassigned"
    return Stop(
        outcome=Outcome.CANCELLED, reason=f"Cancelled, because {what}. Nothing was pushed.", is_final=True
    )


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
    how = "merged" if merged else "closed"
    return Stop(
        outcome=Outcome.CANCELLED, reason=f"Cancelled, because the {closed.noun} was {how}.", is_final=True
    )


def _is_older(request: Request, closing: Event) -> bool:
    if closing.at is None or request.at is None:
        return True
    # GitHub's clock shows whole seconds. A reopening that is spared wrongly still meets the closed state.
    return request.at < closing.at if request.trigger is Trigger.REOPENED else request.at <= closing.at
