"""What the gateway tells an issue's or pull request's workflow: ids, never bodies."""

from datetime import datetime
from enum import StrEnum

from pydantic import Field, ValidationError

from domain.jobs import JobChoice
from domain.people import Actor
from domain.value import Value


class Role(StrEnum):
    TRIAGE = "triage"
    SPEC = "spec"
    IMPLEMENT = "implement"
    REVIEW = "review"
    RESPOND = "respond"
    VERIFY = "verify"
    ANNOUNCE = "announce"
    APPROVE_PLAN = "approve-plan"
    HINT = "hint"

    @property
    def long_name(self) -> str:
        """oz-for-oss's name, which markers and the gateway's answer use."""
        return _LONG_NAMES[self]


_LONG_NAMES = {
    Role.TRIAGE: "triage-new-issues",
    Role.SPEC: "create-spec-from-issue",
    Role.IMPLEMENT: "create-implementation-from-issue",
    Role.REVIEW: "review-pull-request",
    Role.RESPOND: "respond-to-pr-comment",
    Role.VERIFY: "verify-pr-comment",
    Role.ANNOUNCE: "announce-ready-issue",
    Role.APPROVE_PLAN: "plan-approved",
    Role.HINT: "acknowledge-unknown-mention",
}


class Trigger(StrEnum):
    OPENED = "opened"
    REOPENED = "reopened"
    READY = "ready for review"
    REPLY = "reporter's reply"
    PUSH = "push"
    EDITED = "edited"
    RECHECK = "recheck"
    CLOSED = "closed"
    WITHDRAWN = "withdrawal"
    APPROVAL = "plan approval"
    LABEL = "label"
    ASSIGNMENT = "assignment"
    REVIEW_REQUEST = "review request"
    COMMAND = "command"
    MENTION = "mention"
    MANUAL = "run by hand"

    @property
    def is_written(self) -> bool:
        """Somebody typed it, so its text may ask for something of its own."""
        return self in (Trigger.COMMAND, Trigger.MENTION, Trigger.MANUAL)

    @property
    def is_entitled(self) -> bool:
        """GitHub itself limits who can do it."""
        return self in (Trigger.LABEL, Trigger.ASSIGNMENT, Trigger.REVIEW_REQUEST, Trigger.APPROVAL)

    @property
    def is_automatic(self) -> bool:
        return not (self.is_written or self.is_entitled)


class Subject(Value):
    """An issue or pull request."""

    installation_id: int
    repo_id: int
    repo: str
    number: int
    is_pull: bool

    @property
    def workflow_id(self) -> str:
        return f"{'pr' if self.is_pull else 'issue'}-{self.repo_id}-{self.number}"

    @property
    def noun(self) -> str:
        return "pull request" if self.is_pull else "issue"

    def other(self, number: int, *, is_pull: bool) -> "Subject":
        return self.model_copy(update={"number": number, "is_pull": is_pull})

    def __str__(self) -> str:
        return f"{self.repo}#{self.number}"


class Surface(StrEnum):
    CONVERSATION = "comment"
    INLINE = "inline-comment"
    REVIEW = "review"


class Source(Value):
    """The comment or review that caused an event."""

    surface: Surface
    id: int
    node_id: str
    review_id: int | None = None
    """Everything in one review is one request."""


class Event(Value):
    subject: Subject
    delivery: str
    trigger: Trigger
    sender: Actor
    at: datetime | None = None
    source: Source | None = None
    label: str | None = None
    head: str | None = None
    left_head: str | None = None
    merged: bool = False
    host: int | None = None
    """A pull request whose workflow takes this event about an issue, since it writes to that branch."""
    likely_issue: int | None = None
    """A guess that lets the first query bring the spec along."""

    @property
    def cause(self) -> str:
        """The same for every delivery of one happening."""
        if self.source and self.source.review_id:
            return f"review-{self.source.review_id}"
        if self.source:
            return f"{self.source.surface}-{self.source.id}"
        if self.trigger in (Trigger.APPROVAL, Trigger.RECHECK):
            return self.delivery
        return "opened" if self.trigger is Trigger.OPENED else f"delivery-{self.delivery}"

    @property
    def key(self) -> str:
        """What a workflow remembers in order to know a repeat."""
        return self.cause

    @property
    def recipient(self) -> Subject:
        return self.subject.other(self.host, is_pull=True) if self.host else self.subject


class Manual(Value):
    """What the operator gave to `ozflow run`."""

    job: JobChoice = JobChoice()
    words: str = ""
    dry_run: bool = False


class Session(Value):
    """What a follow-up needs to know of the run before it. A local harness keeps the rest on its disk."""

    commit: str | None = None
    skill_hash: str | None = None
    conversation: str | None = None


class Request(Event):
    """An event that asks for a role."""

    role: Role
    restarts: int = 0
    hops: int = 0
    spec_pull: int | None = None
    manual: Manual | None = None
    session: Session | None = None
    """Travels with a request that is passed to a pull request's workflow."""
    overtaken_by: frozenset[str] = frozenset()
    """Who has pushed since the request was made."""

    @property
    def run_id(self) -> str:
        first = f"{self.role}-{self.subject.repo_id}-{self.subject.number}-{self.cause}"
        return f"{first}-restart-{self.restarts}" if self.restarts else first

    @property
    def key(self) -> str:
        return f"{self.role}/{self.hops}/{self.subject.number}/{self.cause}"

    @property
    def session_key(self) -> str:
        return f"{self.role}-{self.subject.repo_id}-{self.subject.number}"

    @property
    def is_dry_run(self) -> bool:
        return self.manual is not None and self.manual.dry_run

    def passed_on(self, **changes: object) -> "Request":
        return self.model_copy(update={**changes, "hops": self.hops + 1})

    def after(self, push: Event) -> "Request":
        if push.at is not None and self.at is not None and push.at < self.at:
            return self
        # A comment's head follows only an unbroken line of pushes, so that one which we never heard of shows.
        head = push.head if self.trigger.is_written and self.head in (None, push.left_head) else self.head
        return self.model_copy(update={"overtaken_by": self.overtaken_by | {push.sender.key}, "head": head})


class PlanApproval(Value):
    """The `plan_approved` signal. It only says where to look: GitHub's label is the approval."""

    pull: int | None = Field(default=None, gt=0, lt=2**31)
    commit: str | None = None
    """The pull request's head when it was labelled."""
    delivery: str | None = None

    @classmethod
    def read(cls, arguments: tuple[object, ...]) -> "PlanApproval | None":
        """`None` if the arguments make no sense."""
        given, *more = arguments or (None,)
        try:
            return None if more else cls.model_validate(given if isinstance(given, dict) else {"pull": given})
        except ValidationError:
            return None
