"""Which role a request on an issue means, going by the issue as it is now."""

from domain.comments import marked_role, oz_marker, tag
from domain.decisions import Act, Decision, GoAhead, Refuse
from domain.effects import Notice
from domain.events import Role, Trigger
from domain.facts import Facts, LabelChange
from domain.lifecycle.intents import intent, objects
from domain.names import RESERVED_LABEL, has_label
from domain.routing import ready_role
from domain.specs import is_spec_for
from domain.text.compose import code_span, compose

ENGAGED = "engaged"
LIFECYCLE_ROLES = (Role.SPEC, Role.IMPLEMENT, Role.ANNOUNCE)


def resolve(facts: Facts) -> Act | Refuse | None:
    """`None` if the request already names the right role."""
    request = facts.request
    if request.trigger is Trigger.MENTION:
        wanted = _for_mention(facts)
    elif request.role not in LIFECYCLE_ROLES or request.manual:
        return None
    elif request.trigger is Trigger.OPENED:
        # An issue template can apply the label for anybody.
        is_meant = facts.trusted and has_label(facts.thread.label_names, facts.names.labels.auto_implement)
        wanted = Role.IMPLEMENT if is_meant else Role.TRIAGE
    else:
        wanted = _for_label_or_assignment(facts)
    if isinstance(wanted, Refuse):
        return wanted
    if wanted is not request.role:
        return Act(reason=f"this means {wanted}", then=[request.passed_on(role=wanted)])
    return Refuse(reason="A run has served this since.") if _was_overtaken(facts) else None


def was_just_said(decision: Decision, facts: Facts) -> bool:
    """A label and an assignment often come together, and one answer does for both."""
    request, comments = facts.request, facts.thread.comments
    if request.role not in LIFECYCLE_ROLES or request.trigger.is_written or not isinstance(decision, Refuse):
        return False
    return any(
        facts.names.is_app(last.author) and compose(decision.reason) in last.body for last in comments[-1:]
    )


def ready_label(role: Role, facts: Facts) -> str:
    return facts.names.labels.ready_to_spec if role is Role.SPEC else facts.names.labels.ready_to_implement


def last_labelling(history: list[LabelChange], label: str) -> LabelChange | None:
    return next(
        (change for change in reversed(history) if change.added and has_label([change.label], label)), None
    )


def is_engaged(facts: Facts) -> bool:
    """An App cannot be assigned, so our answer to a maintainer's request for work counts as an assignment."""
    if facts.is_assigned:
        return True
    work = facts.context.work
    sent_away = [each.at for each in work.unassignments if facts.names.is_us(each.assignee)]
    return any(
        tag(ENGAGED) in comment.body
        or marked_role(comment.body) in (Role.SPEC.long_name, Role.IMPLEMENT.long_name)
        for comment in work.our_comments
        if not sent_away or comment.created_at > max(sent_away)
    )


def go_ahead(facts: Facts) -> GoAhead | None:
    request, spec, names = facts.request, facts.context.spec, facts.names.labels
    if request.role not in (Role.SPEC, Role.IMPLEMENT) or request.manual:
        return None
    present = [
        each
        for each in (ready_label(request.role, facts), names.auto_implement)
        if has_label(facts.thread.label_names, each)
    ]
    approved = spec.pull if spec and request.role is Role.IMPLEMENT else None
    return GoAhead(
        labels=[*present[:1], *([names.plan_approved] if approved else [])],
        assigned=facts.is_assigned,
        approved_pull=approved,
    )


def announce(facts: Facts) -> Act | Refuse:
    stage = _stage(facts) or Role.SPEC
    label, work = ready_label(stage, facts), facts.context.work
    labelled = last_labelling(facts.snapshot.label_history, label)
    for comment in work.our_comments:
        # An announcement by oz-for-oss names no stage, so its time tells which one it was for.
        is_inherited = (
            marked_role(comment.body) == Role.ANNOUNCE.long_name and "<!-- ozflow:" not in comment.body
        )
        is_since = labelled is None or labelled.at is None or comment.created_at >= labelled.at
        if tag(f"announced {stage}") in comment.body or (is_inherited and is_since):
            return Refuse(reason="This stage has been announced before.")

    number = facts.thread.number
    wanted = (
        f"a pull request with a spec under `specs/GH{number}/`" if stage is Role.SPEC else "a pull request"
    )
    under_way = [
        f"#{pull.number}"
        for pull in work.pulls
        if pull.is_open and (is_spec_for(pull, number) if stage is Role.SPEC else pull.closes_issue)
    ]
    invitation = (
        f"Work is under way in {', '.join(under_way)}." if under_way else f"Anyone may open {wanted}."
    )
    if has_label(facts.thread.label_names, RESERVED_LABEL):
        invitation = "The maintainers have reserved it for themselves."
    text = compose(
        f"This issue is {code_span(label)}. {invitation} "
        f"A maintainer can hand it to an agent by mentioning `@{facts.names.handle}`."
    )
    marker = f"{tag(f'announced {stage}')}\n{oz_marker(Role.ANNOUNCE, number)}"
    return Act(reason=f"announced {label}", effects=[Notice(text=text, marker=marker, addressed=False)])


def _for_mention(facts: Facts) -> Role | Refuse:
    labels, source = facts.thread.label_names, facts.snapshot.source
    body, handles = source.body if source else "", facts.names.handles
    asked, ready = intent(body, handles), ready_role(labels, facts.names)
    if ready and objects(body, handles):
        reason = "Nothing new was started. To cancel a run, remove the issue's ready label."
        return Refuse(reason=reason, topic="objection")
    if asked is Role.TRIAGE:
        return asked
    if asked is None or not facts.trusted:
        return ready or Role.TRIAGE
    is_automatic = asked is Role.IMPLEMENT and has_label(labels, facts.names.labels.auto_implement)
    if is_automatic or has_label(labels, ready_label(asked, facts)):
        return asked
    if ready is not Role.SPEC:
        return _not_ready(code_span(ready_label(asked, facts)))
    # A spec is the first step of implementing an issue that is ready for one. Then its approval decides.
    has_spec = any(
        pull.is_open and is_spec_for(pull, facts.thread.number) for pull in facts.context.work.pulls
    )
    return asked if has_spec else ready


def _for_label_or_assignment(facts: Facts) -> Role | Refuse:
    stage = _stage(facts)
    if not facts.trusted:
        return Refuse(reason="The issue's template did this, not a maintainer.")
    if facts.request.trigger is Trigger.ASSIGNMENT:
        if not facts.is_assigned:
            return Refuse(reason="The assignment has been undone.", doubtful=True)
        either = " or ".join(code_span(ready_label(role, facts)) for role in (Role.SPEC, Role.IMPLEMENT))
        is_automatic = has_label(facts.thread.label_names, facts.names.labels.auto_implement)
        return stage or (Role.IMPLEMENT if is_automatic else _not_ready(either))
    if stage is None:
        return Refuse(reason="The label has been removed.", doubtful=True)
    return stage if is_engaged(facts) else Role.ANNOUNCE


def _was_overtaken(facts: Facts) -> bool:
    """A delivery can come days late, or reach another workflow than the one whose journal has the run."""
    request = facts.request
    if request.trigger.is_written or request.at is None or request.restarts:
        return False
    return request.role in (Role.SPEC, Role.IMPLEMENT) and any(
        marked_role(comment.body) == request.role.long_name and comment.created_at > request.at
        for comment in facts.context.work.our_comments
    )


def _stage(facts: Facts) -> Role | None:
    """The stage that the triggering label names, if it is still there; without one, the furthest stage."""
    label, present = facts.request.label, facts.thread.label_names
    return ready_role([each for each in present if label is None or has_label([each], label)], facts.names)


def _not_ready(label: str) -> Refuse:
    return Refuse(
        reason=f"Work on this starts as soon as the issue is labelled {label}.", topic="label", tags=[ENGAGED]
    )
