"""Everything that ozflow can do to a repository. Each effect has exactly one idempotent applier."""

from typing import Annotated, ClassVar, Literal, Self

from pydantic import Field

from domain.comments import Result
from domain.diffs import Anchor
from domain.facts import Label, Target
from domain.text.compose import Markdown, compose
from domain.value import Value


class BaseEffect(Value):
    action: ClassVar[str]
    is_essential: ClassVar[bool] = False
    """Without an essential effect the run has failed. The lack of any other is only remarked on."""


class ShowStatus(BaseEffect):
    """Say in the run's comment what is happening, or why it ended without a result."""

    action = "show the status"
    kind: Literal["status"] = "status"
    text: Markdown


class ShowResult(BaseEffect):
    """A result without text, and with nothing to remark, just removes the progress comment."""

    action = "post the result"
    is_essential = True
    kind: Literal["result"] = "result"
    thread_node_id: str
    result: Result

    def with_remarks(self, remarks: list[str]) -> Self:
        return self.followed_by(compose(*remarks, limit=2_000))

    def followed_by(self, more: Markdown) -> Self:
        text = Markdown(f"{self.result.text}\n\n{more}".strip())
        return self.model_copy(update={"result": Result(kind=self.result.kind, text=text)})


class Notice(BaseEffect):
    """A comment that belongs to no run, such as a refusal."""

    action = "post a notice"
    kind: Literal["notice"] = "notice"
    text: Markdown
    marker: str
    addressed: bool = True
    replaces: int | None = None


class RemoveComment(BaseEffect):
    action = "remove a comment"
    kind: Literal["removal"] = "removal"
    comment_id: int


class Assign(BaseEffect):
    action = "assign the issue"
    kind: Literal["assignment"] = "assignment"
    login: str


class Push(BaseEffect):
    action = "push the change"
    is_essential = True
    kind: Literal["push"] = "push"
    patch: str
    """The runtime's handle for it."""
    target: Target
    message: str
    only: list[str] | None = None
    """The paths that it may touch, where the role limits them."""
    otherwise: ShowResult
    """Takes the place of all later effects if the change does not reach its branch."""


class OpenPull(BaseEffect):
    action = "open the pull request"
    is_essential = True
    kind: Literal["pull request"] = "pull request"
    branch: str
    base: str
    title: str
    body: Markdown
    draft: bool


class DescribePull(BaseEffect):
    action = "update the pull request's description"
    kind: Literal["description"] = "description"
    number: int
    title: str | None
    body: Markdown | None


class ThreadReply(BaseEffect):
    action = "reply in a review thread"
    kind: Literal["reply"] = "reply"
    comment_id: int
    """The thread's first comment."""
    thread_node_id: str
    text: Markdown
    resolve: bool


class ChangeLabels(BaseEffect):
    action = "change the labels"
    kind: Literal["labels"] = "labels"
    thread_node_id: str
    add: list[Label]
    remove: list[Label]


class InlineComment(Value):
    anchor: Anchor
    body: Markdown


class PostReview(BaseEffect):
    action = "post the review"
    is_essential = True
    kind: Literal["review"] = "review"
    commit: str
    blocking: bool
    body: Markdown
    comments: list[InlineComment]
    body_alone: Markdown
    """The body with every finding in it, for when GitHub refuses an anchor without saying which."""


class DismissReview(BaseEffect):
    action = "withdraw the earlier blocking review"
    kind: Literal["dismissal"] = "dismissal"
    review_id: int
    message: Markdown


class RequestReviewer(BaseEffect):
    action = "request a reviewer"
    kind: Literal["reviewer"] = "reviewer"
    owner: str
    """A login, or `organization/team`."""


class CheckRun(BaseEffect):
    action = "create the check run"
    kind: Literal["check"] = "check"
    name: str
    commit: str
    conclusion: Literal["success", "neutral", "failure"]
    title: str
    summary: Markdown


Effect = Annotated[
    ShowStatus
    | ShowResult
    | Notice
    | ChangeLabels
    | PostReview
    | DismissReview
    | RequestReviewer
    | CheckRun
    | RemoveComment
    | Assign
    | Push
    | OpenPull
    | DescribePull
    | ThreadReply,
    Field(discriminator="kind"),
]
