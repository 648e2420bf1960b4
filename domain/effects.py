"""Everything that ozflow can do to a repository. Each effect has exactly one idempotent applier."""

from typing import Annotated, Literal

from pydantic import Field

from domain.comments import Result
from domain.diffs import Anchor
from domain.facts import Label
from domain.text.compose import Markdown
from domain.value import Value


class ShowStatus(Value):
    """Say in the run's comment what is happening, or why it ended without a result."""

    kind: Literal["status"] = "status"
    text: Markdown


class ShowResult(Value):
    kind: Literal["result"] = "result"
    result: Result


class Notice(Value):
    """A comment that belongs to no run, such as a refusal."""

    kind: Literal["notice"] = "notice"
    text: Markdown


class ChangeLabels(Value):
    kind: Literal["labels"] = "labels"
    thread_node_id: str
    add: list[Label]
    remove: list[Label]


class InlineComment(Value):
    anchor: Anchor
    body: Markdown


class PostReview(Value):
    kind: Literal["review"] = "review"
    commit: str
    blocking: bool
    body: Markdown
    comments: list[InlineComment]
    body_alone: Markdown
    """The body with every finding in it, for when GitHub refuses an anchor without saying which."""


class DismissReview(Value):
    kind: Literal["dismissal"] = "dismissal"
    review_id: int
    message: Markdown


class RequestReviewer(Value):
    kind: Literal["reviewer"] = "reviewer"
    owner: str
    """A login, or `organization/team`."""


class CheckRun(Value):
    kind: Literal["check"] = "check"
    name: str
    commit: str
    conclusion: Literal["success", "neutral", "failure"]
    title: str
    summary: Markdown


Effect = Annotated[
    ShowStatus | ShowResult | Notice | ChangeLabels | PostReview | DismissReview | RequestReviewer | CheckRun,
    Field(discriminator="kind"),
]
