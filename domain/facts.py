"""GitHub's present state, as admission and the roles see it."""

from dataclasses import dataclass, field
from datetime import datetime
from enum import Enum, auto
from functools import cached_property

from domain.diffs import Changes
from domain.events import Request
from domain.names import Names
from domain.people import GHOST, Account, Actor
from domain.repository.files import RepositoryFiles
from domain.value import Value


class Label(Value):
    name: str
    node_id: str | None = None
    color: str | None = None
    description: str | None = None


class LabelChange(Value):
    label: str
    added: bool
    actor: Account = GHOST


class Post(Value):
    node_id: str
    author: Account = GHOST
    body: str
    created_at: datetime


class ThreadComment(Post):
    id: int


class PostedReview(Value):
    id: int
    state: str
    author: Account = GHOST


class LinkedIssue(Value):
    number: int
    repo_id: int
    assignees: list[Actor]


class Pull(Value):
    draft: bool
    head: str
    head_branch: str
    base: str
    base_branch: str
    changed_files: int
    requested_reviewers: list[Actor]
    reviews: list[PostedReview]
    closes: list[LinkedIssue]


class Thread(Value):
    """What issues and pull requests have in common."""

    node_id: str
    number: int
    title: str
    body: str
    url: str
    state: str
    created_at: datetime
    author: Account = GHOST
    labels: list[Label]
    assignees: list[Actor]
    comments: list[ThreadComment]
    comment_count: int

    @property
    def is_open(self) -> bool:
        return self.state == "OPEN"

    @property
    def label_names(self) -> list[str]:
        return [label.name for label in self.labels]


class ApprovedPull(Value):
    number: int
    head: str
    head_branch: str
    from_fork: bool


class Repository(Value):
    name: str
    archived: bool
    default_branch: str | None
    default_head: str | None
    labels: list[Label] = []
    spec_folders: list[str] = []
    approved_pulls: list[ApprovedPull] = []


class EarlierIssue(Value):
    number: int
    title: str
    body: str
    state: str
    state_reason: str | None = None

    @property
    def is_open(self) -> bool:
        return self.state == "OPEN"


class Spec(Value):
    origin: str
    files: dict[str, str]

    def as_markdown(self) -> str:
        sections = (f"## {path}\n\n{text}" for path, text in self.files.items())
        return "\n\n".join([f"This spec comes from {self.origin}.", *sections])


class Need(Enum):
    """Context that costs calls of its own, so a role has to ask for it."""

    SHORTLIST = auto()
    CHANGES = auto()
    SPEC = auto()
    AUTHOR_RIGHTS = auto()


@dataclass(frozen=True)
class Snapshot:
    """What one query shows."""

    repository: Repository
    files: RepositoryFiles
    thread: Thread
    pull: Pull | None = None
    source: Post | None = None
    label_history: list[LabelChange] = field(default_factory=list)


@dataclass(frozen=True)
class Context:
    """What a role's needs add to the snapshot."""

    shortlist: list[EarlierIssue] = field(default_factory=list)
    changes: Changes = field(default_factory=Changes)
    spec: Spec | None = None
    author_trusted: bool = False
    labels: list[Label] = field(default_factory=list)
    """The repository's labels at dispatch, which spare paging through them again."""


@dataclass(frozen=True)
class Facts:
    request: Request
    names: Names
    trusted: bool
    snapshot: Snapshot
    context: Context = field(default_factory=Context)

    @property
    def thread(self) -> Thread:
        return self.snapshot.thread

    @property
    def files(self) -> RepositoryFiles:
        return self.snapshot.files

    @cached_property
    def pull(self) -> Pull:
        if self.snapshot.pull is None:
            raise ValueError(f"{self.request.subject} is not a pull request")
        return self.snapshot.pull
