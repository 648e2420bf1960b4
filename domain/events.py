"""What the gateway tells an issue's or pull request's workflow: ids, never bodies."""

from datetime import datetime
from enum import StrEnum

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
}


class Trigger(StrEnum):
    OPENED = "opened"
    REOPENED = "reopened"
    READY = "ready for review"
    REPLY = "reporter's reply"
    PUSH = "push"
    CLOSED = "closed"
    LABEL = "label"
    ASSIGNMENT = "assignment"
    REVIEW_REQUEST = "review request"
    COMMAND = "command"
    MENTION = "mention"

    @property
    def is_written(self) -> bool:
        """Somebody typed it, so its text may ask for something of its own."""
        return self in (Trigger.COMMAND, Trigger.MENTION)

    @property
    def is_entitled(self) -> bool:
        """GitHub itself limits who can do it."""
        return self in (Trigger.LABEL, Trigger.ASSIGNMENT, Trigger.REVIEW_REQUEST)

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


class Event(Value):
    subject: Subject
    delivery: str
    trigger: Trigger
    sender: Actor
    at: datetime | None = None
    source: Source | None = None
    left_head: str | None = None

    @property
    def cause(self) -> str:
        """The same for every delivery of one happening."""
        if self.source:
            return f"{self.source.surface}-{self.source.id}"
        return "opened" if self.trigger is Trigger.OPENED else f"delivery-{self.delivery}"


class Request(Event):
    """An event that asks for a role."""

    role: Role
    restarts: int = 0

    @property
    def run_id(self) -> str:
        first = f"{self.role}-{self.subject.repo_id}-{self.subject.number}-{self.cause}"
        return f"{first}-restart-{self.restarts}" if self.restarts else first
