"""GitHub's present state, as admission and the roles see it."""

from dataclasses import dataclass, field
from datetime import datetime
from enum import Enum, auto
from functools import cached_property
from hashlib import sha256

from domain.diffs import Changes
from domain.events import Request
from domain.jobs import JobPolicy
from domain.names import Names
from domain.people import GHOST, Account, Actor
from domain.repository.files import RepositoryFiles
from domain.repository.verification import Verification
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
    at: datetime | None = None


class Post(Value):
    node_id: str
    author: Account = GHOST
    body: str
    created_at: datetime
    edited_at: datetime | None = None
    association: str = "NONE"


class ThreadComment(Post):
    id: int


class InlinePost(ThreadComment):
    review_id: int | None = None


class ReviewThread(Value):
    node_id: str
    resolved: bool
    outdated: bool
    path: str
    line: int | None
    diff_hunk: str
    comments: list[InlinePost]


class PostedReview(Value):
    id: int
    state: str
    author: Account = GHOST
    body: str = ""


class LinkedIssue(Value):
    number: int
    repo_id: int
    assignees: list[Actor]
    labels: list[Label] = []


class Pull(Value):
    draft: bool
    head: str
    head_branch: str
    base: str
    base_branch: str
    changed_files: int
    from_fork: bool = False
    head_repo: str | None = None
    head_repo_pushed_at: datetime | None = None
    maintainers_may_push: bool = False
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
    edited_at: datetime | None = None
    editor: Account = GHOST

    @property
    def is_open(self) -> bool:
        return self.state == "OPEN"

    @property
    def label_names(self) -> list[str]:
        return [label.name for label in self.labels]


class Happening(Value):
    """A rename or an unassignment on a timeline."""

    at: datetime
    actor: Account = GHOST
    assignee: Account = GHOST


class RelatedPull(Value):
    """A pull request that may belong to an issue."""

    number: int
    state: str = "OPEN"
    head: str = ""
    head_branch: str
    branch_exists: bool = True
    from_fork: bool = False
    author: Account = GHOST
    editor: Actor | None = None
    paths: list[str] = []
    labels: list[Label] = []
    label_history: list[LabelChange] = []
    renames: list[Happening] = []
    body: str = ""
    closes_issue: bool = False

    @property
    def is_open(self) -> bool:
        return self.state == "OPEN"


class Work(Value):
    """What GitHub shows of the work on an issue."""

    issue: int
    pulls: list[RelatedPull] = []
    """Newest first."""
    branches: dict[str, str] = {}
    """The heads of our usual branches, where they exist."""
    our_comments: list[ThreadComment] = []
    renames: list[Happening] = []
    unassignments: list[Happening] = []


class Repository(Value):
    name: str
    url: str = ""
    archived: bool
    wants_sign_off: bool = False
    default_branch: str | None
    default_head: str | None
    labels: list[Label] = []
    spec_folders: list[str] = []
    approved_pulls: list[RelatedPull] = []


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
    blobs: dict[str, str] = {}
    commit: str = ""
    pull: int | None = None
    """Set when it comes from an approved pull request."""
    changed_since: bool = False

    @property
    def digest(self) -> str:
        return sha256(repr(sorted(self.blobs.items())).encode()).hexdigest()[:12]

    def as_markdown(self) -> str:
        sections = (f"## {path}\n\n{text}" for path, text in self.files.items())
        return "\n\n".join([f"This spec comes from {self.origin}.", *sections])


class Need(Enum):
    """Context that costs calls of its own, so a role has to ask for it."""

    SHORTLIST = auto()
    CHANGES = auto()
    SPEC = auto()
    AUTHOR_RIGHTS = auto()
    WORK = auto()
    LINKS = auto()
    THREADS = auto()
    VERIFICATION = auto()


@dataclass(frozen=True)
class Blob:
    oid: str
    text: str | None


@dataclass(frozen=True)
class Snapshot:
    """What one query shows."""

    repository: Repository
    files: RepositoryFiles
    thread: Thread
    pull: Pull | None = None
    source: Post | None = None
    label_history: list[LabelChange] = field(default_factory=list)
    at_hand: dict[tuple[str, str], Blob | None] = field(default_factory=dict)
    """Files that were read on a guess, by commit and path. `None` where there is no such file."""


@dataclass(frozen=True)
class Context:
    """What a role's needs add to the snapshot."""

    shortlist: list[EarlierIssue] = field(default_factory=list)
    changes: Changes = field(default_factory=Changes)
    spec: Spec | None = None
    author_trusted: bool = False
    work: Work = field(default_factory=lambda: Work(issue=0))
    links: list[LinkedIssue] = field(default_factory=list)
    threads: list[ReviewThread] = field(default_factory=list)
    verification: Verification = field(default_factory=Verification)
    labels: list[Label] = field(default_factory=list)
    """The repository's labels at dispatch, which spare paging through them again."""


class Target(Value):
    """Where a run's code goes. It is fixed at admission, so that a retry makes the same commit."""

    commit: str
    branch: str
    at: datetime
    is_new: bool = False
    pull: int | None = None
    fork: str | None = None
    obstacle: str | None = None
    """Why we will not be able to push there."""


@dataclass(frozen=True)
class Facts:
    request: Request
    names: Names
    trusted: bool
    snapshot: Snapshot
    context: Context = field(default_factory=Context)
    app_may_push: bool = True
    policy: JobPolicy = field(default_factory=JobPolicy)
    target: Target | None = None
    patch: str | None = None
    """The runtime's handle for the patch that the agent returned."""

    @property
    def thread(self) -> Thread:
        return self.snapshot.thread

    @property
    def files(self) -> RepositoryFiles:
        return self.snapshot.files

    @property
    def is_assigned(self) -> bool:
        return any(map(self.names.is_us, self.thread.assignees))

    @cached_property
    def pull(self) -> Pull:
        if self.snapshot.pull is None:
            raise ValueError(f"{self.request.subject} is not a pull request")
        return self.snapshot.pull
