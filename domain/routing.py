"""From a webhook to a candidate role. Admission, which knows the repository and the sender, decides."""

from collections.abc import Callable
from dataclasses import dataclass

from domain.commands import Heard, hear
from domain.events import Event, Request, Role, Source, Subject, Surface, Trigger
from domain.names import Names, has_label
from domain.payloads import CommentPayload, Payload, ThreadPayload
from domain.specs import likely_issue


@dataclass(frozen=True)
class Route:
    reason: str
    event: Event | None = None
    only_explains: bool = False
    """Nothing is expected to run; the workflow is told so that it can say why."""

    @property
    def workflow(self) -> str | None:
        if isinstance(self.event, Request) and not self.only_explains:
            return self.event.role.long_name
        if self.event and self.event.trigger is Trigger.CLOSED and self.event.subject.is_pull:
            return "cancel-review-runs"
        return None


@dataclass(frozen=True)
class _Match:
    reason: str
    trigger: Trigger | None = None
    role: Role | None = None
    only_explains: bool = False


_SURFACES = {
    "issue_comment": Surface.CONVERSATION,
    "pull_request_review_comment": Surface.INLINE,
    "pull_request_review": Surface.REVIEW,
}
_NEAR_MISSES = tuple(
    f"{first}{joint}{second}"
    for first in ("oz", "warp")
    for joint in ("", "-", "_")
    for second in ("agent", "bot", "ai")
)
ROUTED_EVENTS = frozenset({"issues", "pull_request", *_SURFACES})


def route(name: str, delivery: str, payload: Payload, names: Names) -> Route:
    if name not in ROUTED_EVENTS:
        return Route("this kind of event starts nothing")
    thread = payload.issue or payload.pull_request
    if thread is None or payload.repository is None:
        return Route("the payload names no issue or pull request")
    is_pull = payload.issue is None or thread.pull_request is not None
    surface = _SURFACES.get(name)
    comment = (payload.comment or payload.review) if surface else None

    if surface and comment:
        match = _written(surface, payload, comment, thread, is_pull, names)
    elif surface:
        match = _Match("the payload holds no comment")
    elif name == "pull_request":
        match = _pull_request(payload, thread, names)
    else:
        match = _Match("the issue is a pull request") if is_pull else _issue(payload, thread, names)

    if match.trigger is None:
        return Route(match.reason)
    if payload.installation is None:
        return Route("the payload names no installation; the webhook must be the App's own")
    event = Event(
        subject=Subject(
            installation_id=payload.installation.id,
            repo_id=payload.repository.id,
            repo=payload.repository.full_name,
            number=thread.number,
            is_pull=is_pull,
        ),
        delivery=delivery,
        trigger=match.trigger,
        sender=comment.user if comment else payload.sender,
        at=(comment and comment.created_at) or thread.updated_at,
        source=_source(surface, comment) if surface and comment else None,
        label=payload.label.name if payload.label else None,
        head=thread.head.sha,
        merged=bool(thread.merged),
        likely_issue=likely_issue(thread.head.ref, thread.body) if is_pull else None,
        left_head=payload.before,
    )
    return Route(
        match.reason, Request(**dict(event), role=match.role) if match.role else event, match.only_explains
    )


def _source(surface: Surface, comment: CommentPayload) -> Source:
    review = comment.id if surface is Surface.REVIEW else comment.pull_request_review_id
    return Source(surface=surface, id=comment.id, node_id=comment.node_id, review_id=review)


def ready_role(labels: list[str], names: Names) -> Role | None:
    """The role that an issue's lifecycle labels make it ready for."""
    if has_label(labels, names.labels.ready_to_implement):
        return Role.IMPLEMENT
    return Role.SPEC if has_label(labels, names.labels.ready_to_spec) else None


def _issue(payload: Payload, issue: ThreadPayload, names: Names) -> _Match:
    rules: dict[str, Callable[[Payload, ThreadPayload, Names], _Match]] = {
        "opened": _issue_opened,
        "assigned": _issue_assigned,
        "labeled": _issue_labeled,
        "unlabeled": _withdrawal,
        "unassigned": _withdrawal,
    }
    if payload.action == "closed":
        return _Match("the issue was closed; its runs are cancelled", Trigger.CLOSED)
    if rule := rules.get(payload.action):
        return rule(payload, issue, names)
    return _Match("this action on an issue starts nothing")


def _issue_opened(_: Payload, issue: ThreadPayload, names: Names) -> _Match:
    if names.is_app(issue.user):
        return _Match("we opened this issue ourselves")
    if has_label(issue.label_names, names.labels.auto_implement):
        return _Match(f"opened with {names.labels.auto_implement}", Trigger.OPENED, Role.IMPLEMENT)
    return _Match("a new issue", Trigger.OPENED, Role.TRIAGE)


def _issue_assigned(payload: Payload, issue: ThreadPayload, names: Names) -> _Match:
    if payload.assignee is None or not names.is_us(payload.assignee):
        return _Match(f"the assignee is not {names.handle}")
    if payload.sender.is_bot or names.is_us(payload.sender):
        return _Match("a bot made the assignment")
    if role := ready_role(issue.label_names, names):
        return _Match(f"{names.handle} was assigned to a ready issue", Trigger.ASSIGNMENT, role)
    return _Match("the issue has no ready label", Trigger.ASSIGNMENT, Role.SPEC, only_explains=True)


def _issue_labeled(payload: Payload, issue: ThreadPayload, names: Names) -> _Match:
    role = ready_role([payload.label.name] if payload.label else [], names)
    if role is None:
        return _Match("this label starts nothing")
    if names.is_app(payload.sender):
        return _Match("we set this label ourselves")
    if any(names.is_us(assignee) for assignee in issue.assignees or ()):
        return _Match(f"a ready label, with {names.handle} assigned", Trigger.LABEL, role)
    return _Match(f"a ready label, without {names.handle} assigned", Trigger.LABEL, Role.ANNOUNCE)


def _withdrawal(payload: Payload, _: ThreadPayload, names: Names) -> _Match:
    is_ours = (
        names.labels.is_control(payload.label.name)
        if payload.label
        else payload.assignee and names.is_us(payload.assignee)
    )
    if not is_ours or names.is_app(payload.sender):
        return _Match("this removal starts nothing")
    return _Match("a removal starts nothing; work that depended on it is cancelled", Trigger.WITHDRAWN)


def _pull_request(payload: Payload, pull: ThreadPayload, names: Names) -> _Match:
    match payload.action:
        case "closed":
            return _Match("the pull request was closed", Trigger.CLOSED)
        case "labeled":
            return _pull_request_labeled(payload, pull, names)
        case "unlabeled":
            return _withdrawal(payload, pull, names)
    return (
        _open_pull_request(payload, pull, names)
        if pull.state == "open"
        else _Match("the pull request is not open")
    )


def _open_pull_request(payload: Payload, pull: ThreadPayload, names: Names) -> _Match:
    reviewer = payload.requested_reviewer
    match payload.action:
        case "opened" | "reopened" if pull.draft:
            return _Match("a draft is reviewed once it is ready")
        case "opened" | "reopened":
            return _Match(f"the pull request was {payload.action}", Trigger(payload.action), Role.REVIEW)
        case "ready_for_review":
            return _Match("the pull request is ready for review", Trigger.READY, Role.REVIEW)
        case "review_requested" if reviewer and names.is_us(reviewer) and not names.is_app(payload.sender):
            return _Match(f"a review was requested from {names.handle}", Trigger.REVIEW_REQUEST, Role.REVIEW)
        case "edited" if {"body", "base"} & (payload.changes or {}).keys():
            return _Match("an edit starts nothing, unless a review waits for a linked issue", Trigger.EDITED)
        case "synchronize":
            return _Match("a push starts no review; one in progress moves to the new head", Trigger.PUSH)
    return _Match("this action on a pull request starts nothing")


def _pull_request_labeled(payload: Payload, pull: ThreadPayload, names: Names) -> _Match:
    added = [payload.label.name] if payload.label else []
    # People often merge a spec first and approve it afterwards.
    if pull.state != "open" and not (pull.merged and has_label(added, names.labels.plan_approved)):
        return _Match("the pull request is not open")
    if names.is_app(payload.sender):
        return _Match("we set this label ourselves")
    for label, role in ((names.labels.review, Role.REVIEW), (names.labels.plan_approved, Role.APPROVE_PLAN)):
        if has_label(added, label):
            return _Match(f"labelled {label}", Trigger.LABEL, role)
    return _Match("this label starts nothing")


def _written(
    surface: Surface,
    payload: Payload,
    comment: CommentPayload,
    thread: ThreadPayload,
    is_pull: bool,
    names: Names,
) -> _Match:
    if payload.action not in (("submitted", "edited") if surface is Surface.REVIEW else ("created",)):
        return _Match("only new comments and reviews are read")
    if names.is_us(comment.user):
        return _Match("we wrote this ourselves")
    if comment.user.is_bot and not names.is_allowed_bot(comment.user):
        return _Match("a bot wrote this")
    heard = hear(comment.body, names.handles)
    if payload.former_body and hear(payload.former_body, names.handles) == heard:
        return _Match("the edit adds no command or mention")

    if is_pull:
        return _written_on_pull_request(surface, heard, comment)
    if heard.mention:
        return _Match(
            "a mention on an issue", Trigger.MENTION, ready_role(thread.label_names, names) or Role.TRIAGE
        )
    if has_label(thread.label_names, names.labels.needs_info) and comment.user.is_same(thread.user):
        return _Match(
            f"the reporter replied on a {names.labels.needs_info} issue", Trigger.REPLY, Role.TRIAGE
        )
    if heard.review or heard.verify:
        return _Match("no command applies to an issue", Trigger.COMMAND, Role.HINT, only_explains=True)
    return _Match("no command or mention")


def _written_on_pull_request(surface: Surface, heard: Heard, comment: CommentPayload) -> _Match:
    commands = [(heard.verify, Role.VERIFY), (heard.review, Role.REVIEW)]
    for was_heard, role in commands if surface is Surface.CONVERSATION else reversed(commands):
        if was_heard:
            return _Match(f"a {role} command", Trigger.COMMAND, role)
    if heard.mention:
        return _Match("a mention on a pull request", Trigger.MENTION, Role.RESPOND)
    if "@" in comment.body and hear(comment.body, _NEAR_MISSES).mention:
        return _Match("a mention that only resembles ours", Trigger.MENTION, Role.HINT, only_explains=True)
    return _Match("no command or mention")
