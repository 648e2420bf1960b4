"""The few webhook fields that routing reads. A field that nobody reads must not be able to lose an event."""

from typing import Annotated, Any

from pydantic import AwareDatetime, BeforeValidator

from domain.people import GHOST, Account, Actor
from domain.value import Value

Text = Annotated[str, BeforeValidator(lambda value: value or "")]


class Identified(Value):
    id: int


class RepositoryPayload(Identified):
    full_name: str


class LabelPayload(Value):
    name: str


class HeadPayload(Value):
    sha: str | None = None
    ref: Text = ""


class ThreadPayload(Value):
    number: int
    state: str = "open"
    body: Text = ""
    draft: bool | None = False
    merged: bool | None = False
    head: HeadPayload = HeadPayload()
    user: Account = GHOST
    labels: list[LabelPayload] | None = None
    assignees: list[Account] | None = None
    updated_at: AwareDatetime | None = None
    pull_request: dict[str, Any] | None = None

    @property
    def label_names(self) -> list[str]:
        return [label.name for label in self.labels or ()]


class CommentPayload(Identified):
    node_id: str = ""
    body: Text = ""
    user: Account = GHOST
    created_at: AwareDatetime | None = None
    pull_request_review_id: int | None = None


class Payload(Value):
    action: Text = ""
    installation: Identified | None = None
    repository: RepositoryPayload | None = None
    sender: Account = GHOST
    issue: ThreadPayload | None = None
    pull_request: ThreadPayload | None = None
    comment: CommentPayload | None = None
    review: CommentPayload | None = None
    label: LabelPayload | None = None
    assignee: Actor | None = None
    requested_reviewer: Actor | None = None
    before: str | None = None
    changes: dict[str, Any] | None = None

    @property
    def former_body(self) -> str:
        change = (self.changes or {}).get("body")
        return str(change.get("from") or "") if isinstance(change, dict) else ""
