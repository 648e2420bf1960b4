"""The ready-issue gate: an outsider's pull request is reviewed once it belongs to an issue that is ready."""

from domain.comments import oz_marker
from domain.decisions import Act, Refuse
from domain.effects import Effect, Notice, RemoveComment
from domain.events import Request, Role, Trigger
from domain.facts import Facts, ThreadComment
from domain.journal import Journal
from domain.names import RESERVED_LABEL, has_label
from domain.specs import is_spec_only
from domain.text.compose import code_span, compose


def may_apply(facts: Facts) -> bool:
    """A maintainer's own request for a review always passes."""
    is_on = facts.files.config.review.require_ready_issue
    return is_on and facts.request.role is Role.REVIEW and not (facts.trusted or facts.thread.author.is_bot)


def needless_recheck(facts: Facts, journal: Journal) -> Refuse | None:
    """The comment outlasts the journal, and the journal a deleted comment."""
    is_needless = facts.request.trigger is Trigger.RECHECK and not (journal.gated or _comment(facts))
    return Refuse(reason="No review waits for its issue.") if is_needless else None


def hold(facts: Facts) -> Act | None:
    existing = _comment(facts)
    reason = _objection(facts) if may_apply(facts) and not facts.context.author_trusted else None
    if reason is None:
        return None
    text = compose(f"{reason} The review starts by itself once that changes.")
    notice = Notice(text=text, marker=_marker(facts), replaces=existing.id if existing else None)
    # A comment that a person has deleted does not come back by itself.
    is_said = text in existing.body if existing else facts.request.trigger is Trigger.RECHECK
    return Act(reason=reason, gated=True, effects=[] if is_said else [notice])


def lift(facts: Facts) -> list[Effect]:
    existing = _comment(facts) if facts.request.role is Role.REVIEW else None
    return [RemoveComment(comment_id=existing.id)] if existing else []


def rechecks(facts: Facts) -> list[Request]:
    """After an issue has become ready, its pull requests' workflows look again."""
    request = facts.request
    if not facts.files.config.review.require_ready_issue:
        return []
    return [
        Request(
            subject=request.subject.other(pull.number, is_pull=True),
            delivery=f"recheck-{request.delivery}",
            trigger=Trigger.RECHECK,
            sender=pull.author,
            role=Role.REVIEW,
        )
        for pull in facts.context.work.pulls
        if pull.is_open and not pull.author.is_bot
    ]


def _objection(facts: Facts) -> str | None:
    is_spec, names = is_spec_only(facts.context.changes), facts.names.labels
    # A document that is no spec, such as a README, may equally belong to an issue that is ready to implement.
    wanted = [names.ready_to_spec, names.ready_to_implement] if is_spec else [names.ready_to_implement]
    closes = {issue.number for issue in facts.pull.closes}
    linked = {
        f"#{issue.number}": [label.name for label in issue.labels]
        for issue in facts.context.links
        if is_spec or issue.number in closes
    }
    if not linked:
        example = "Related issue: #123" if is_spec else "Closes #123"
        return (
            f"This repository reviews outside pull requests for issues labelled {code_span(wanted[0])}, "
            f"and this one links none. Add a line such as `{example}` to its description."
        )
    if reserved := [issue for issue, labels in linked.items() if has_label(labels, RESERVED_LABEL)]:
        return f"The maintainers have reserved {', '.join(reserved)} for themselves."
    if any(has_label(labels, label) for labels in linked.values() for label in wanted):
        return None
    return f"No maintainer has labelled {', '.join(linked)} {code_span(wanted[0])} yet."


def _marker(facts: Facts) -> str:
    return oz_marker(Role.REVIEW, facts.thread.number, run_id="pr-issue-state-enforcement")


def _comment(facts: Facts) -> ThreadComment | None:
    ours = (comment for comment in facts.thread.comments if facts.names.is_app(comment.author))
    return next((comment for comment in ours if comment.body.rstrip().endswith(_marker(facts))), None)
