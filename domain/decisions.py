"""What admission can decide."""

from typing import Annotated, Literal

from pydantic import Field

from domain.comments import Earlier, tag, write_marker
from domain.effects import Effect, Notice
from domain.events import Request, Session
from domain.facts import Target
from domain.jobs import Job
from domain.text.compose import compose
from domain.value import Value


class BaseDecision(Value):
    effects: list[Effect] = []
    """Applied first, by the issue's or pull request's own workflow."""
    then: list[Request] = []
    """Served next, here or by the workflow that each names."""


class GoAhead(Value):
    """What people had set on GitHub when work on an issue began. Taking any of it back ends the run."""

    labels: list[str] = []
    assigned: bool = False
    approved_pull: int | None = None


class Start(BaseDecision):
    kind: Literal["start"] = "start"
    trusted: bool
    retry_hint: str
    job: Job = Job()
    session: Session | None = None
    head: str | None = None
    target: Target | None = None
    go_ahead: GoAhead | None = None
    spec: str | None = None
    text: str | None = None
    """A digest of the issue's text, where the run may use only what was admitted."""
    earlier: Earlier | None = None
    remark: str = ""


class Act(BaseDecision):
    """Work that needs no agent."""

    kind: Literal["act"] = "act"
    reason: str
    gated: bool = False


class Refuse(BaseDecision):
    kind: Literal["refuse"] = "refuse"
    reason: str
    topic: str | None = None
    """Set when the requester is to be told. Names the kind of refusal, so that it is not repeated."""
    tags: list[str] = []
    doubtful: bool = False
    """GitHub contradicts the event, which it may simply not show yet."""

    def notice(self, request: Request) -> Notice:
        marker = "\n".join([*map(tag, self.tags), write_marker("notice", request)])
        return Notice(text=compose(self.reason), marker=marker)


Decision = Annotated[Start | Act | Refuse, Field(discriminator="kind")]
