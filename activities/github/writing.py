"""What every applier is given, and how it recognises its own earlier write."""

from dataclasses import dataclass
from typing import Any

from activities.github.client import RepositoryClient
from domain.comments import CommentRef, Earlier
from domain.events import Request
from domain.names import Names
from domain.people import Account
from domain.text.compose import Markdown
from domain.value import Value


class Board(Value):
    """What a run's earlier writes have left on GitHub."""

    comment: CommentRef | None = None
    earlier: Earlier | None = None
    session: str | None = None
    commit: str | None = None
    """What this run has pushed."""
    maybe_posted: bool = False
    """An earlier write may have created the comment without our learning its id."""


class Receipt(Value):
    url: str | None = None
    comment: CommentRef | None = None
    commit: str | None = None
    remark: str = ""
    """For the run's result, which is written last."""
    skipped: str | None = None
    """Why nothing was written, for whoever reads the history."""
    diverted: Markdown | None = None


class Written(Value):
    """A comment or review as REST lists it."""

    id: int
    node_id: str
    html_url: str
    user: Account
    body: str | None = None

    @property
    def receipt(self) -> Receipt:
        return Receipt(url=self.html_url, comment=CommentRef(id=self.id, node_id=self.node_id))


@dataclass(frozen=True)
class Writing:
    github: RepositoryClient
    request: Request
    names: Names
    board: Board
    attempt: int

    @property
    def is_retry(self) -> bool:
        return self.attempt > 1

    @property
    def number(self) -> int:
        return self.request.subject.number

    async def find_ours(self, path: str, marker: str) -> list[Written]:
        """Anybody can paste a marker, so it counts only at the end of the App's own text."""
        items: list[Any] = await self.github.pages(path)
        return [
            item
            for item in map(Written.model_validate, items)
            if self.names.wrote_as(item.user) and (item.body or "").rstrip().endswith(marker)
        ]
