"""Everything that ozflow can do to a repository. Each effect has exactly one idempotent applier."""

from typing import Annotated, ClassVar, Literal, Self

from pydantic import Field

from domain.comments import Result
from domain.diffs import Anchor
from domain.facts import Label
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
    action = "post the result"
    is_essential = True
    kind: Literal["result"] = "result"
    thread_node_id: str
    result: Result

    def with_remarks(self, remarks: list[str]) -> Self:
        text = Markdown(f"{self.result.text}\n\n{compose(*remarks, limit=2_000)}".rstrip())
        return self.model_copy(update={"result": Result(kind=self.result.kind, text=text)})


class Notice(BaseEffect):
    """A comment that belongs to no run, such as a refusal."""

    action = "post a notice"
    kind: Literal["notice"] = "notice"
    text: Markdown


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
    ShowStatus | ShowResult | Notice | ChangeLabels | PostReview | DismissReview | RequestReviewer | CheckRun,
    Field(discriminator="kind"),
]
