"""What the stand-in remembers. Tests may read all of it, and set the fields marked as switches."""

from __future__ import annotations

import base64
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any, ClassVar, Literal

from standins.github.diffs import Diff
from standins.github.git import Commit, GitStore, Signature
from standins.github.limits import RateLimits

Json = dict[str, Any]
Role = Literal["none", "read", "triage", "write", "maintain", "admin"]
Side = Literal["LEFT", "RIGHT"]

DEFAULT_PERMISSIONS = {
    "checks": "write",
    "contents": "write",
    "issues": "write",
    "metadata": "read",
    "pull_requests": "write",
}


def timestamp(seconds: float | None = None) -> str:
    moment = datetime.now(UTC) if seconds is None else datetime.fromtimestamp(seconds, UTC)
    return moment.strftime("%Y-%m-%dT%H:%M:%SZ")


def node_id(prefix: str, key: int | str) -> str:
    return f"{prefix}_{base64.urlsafe_b64encode(str(key).encode()).decode().rstrip('=')}"


@dataclass(eq=False, repr=False, kw_only=True)
class Node:
    PREFIX: ClassVar[str]
    id: int
    created_at: str = field(default_factory=timestamp)

    @property
    def node_id(self) -> str:
        return node_id(self.PREFIX, self.id)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.id}>"


@dataclass(eq=False, repr=False, kw_only=True)
class User(Node):
    PREFIX = "U"
    site: str
    login: str
    type: Literal["User", "Bot", "Organization"] = "User"
    private_member: bool = False
    app: App | None = None

    def signature(self) -> Signature:
        return Signature(self.login, f"{self.id}+{self.login}@users.noreply.github.com")


@dataclass(eq=False, repr=False, kw_only=True)
class App(Node):
    PREFIX = "A"
    slug: str
    owner: User


@dataclass(eq=False, repr=False, kw_only=True)
class Installation(Node):
    PREFIX = "II"
    account: User
    repos: list[Repo] = field(default_factory=list)
    # Switches
    permissions: dict[str, str] = field(default_factory=DEFAULT_PERMISSIONS.copy)
    limits: RateLimits = field(default_factory=RateLimits)


@dataclass(eq=False, repr=False, kw_only=True)
class Repo(Node):
    PREFIX = "R"
    owner: User
    name: str
    default_branch: str
    git: GitStore
    installation: Installation | None = None
    parent: Repo | None = None
    labels: dict[str, Label] = field(default_factory=dict)
    issues: dict[int, Issue] = field(default_factory=dict)
    check_runs: list[CheckRun] = field(default_factory=list)
    # Switches
    pushed_at: str = field(default_factory=timestamp)
    roles: dict[str, Role] = field(default_factory=dict)
    teams: set[str] = field(default_factory=set)
    private: bool = False
    archived: bool = False
    web_commit_signoff_required: bool = False
    protected_branches: set[str] = field(default_factory=set)
    requires_signatures: bool = False
    app_may_push_to_fork_heads: bool = True
    search_lag_seconds: float = 0
    lagging_reads: int = 0
    """For this many look-ups, GraphQL does not find an issue or pull request that exists."""

    @property
    def full_name(self) -> str:
        return f"{self.owner.login}/{self.name}"

    @property
    def html_url(self) -> str:
        return f"{self.owner.site}/{self.full_name}"

    @property
    def api_url(self) -> str:
        return f"{self.owner.site}/api/v3/repos/{self.full_name}"

    @property
    def clone_url(self) -> str:
        return f"{self.html_url}.git"

    @property
    def pulls(self) -> list[Pull]:
        return [issue for issue in self.issues.values() if isinstance(issue, Pull)]

    def branch(self, name: str) -> str | None:
        return self.git.refs.get(f"refs/heads/{name}")

    def role_of(self, user: User) -> Role:
        if user is self.owner:
            return "admin"
        return self.roles.get(user.login, "none" if self.private else "read")

    def association_of(self, user: User) -> str:
        if user is self.owner:
            return "OWNER"
        if user.private_member:
            return "CONTRIBUTOR"
        if user.type == "Bot" or user.login not in self.roles:
            return "NONE"
        return "MEMBER" if self.owner.type == "Organization" else "COLLABORATOR"


@dataclass(eq=False, repr=False, kw_only=True)
class RepoNode(Node):
    repo: Repo


@dataclass(eq=False, repr=False, kw_only=True)
class Label(RepoNode):
    PREFIX = "LA"
    name: str
    color: str
    description: str | None


@dataclass(eq=False, repr=False, kw_only=True)
class Authored(RepoNode):
    author: User
    body: str
    updated_at: str = field(default_factory=timestamp)
    edited_at: str | None = None
    editor: User | None = None

    def touch(self) -> None:
        self.updated_at = timestamp()

    def rewrite(self, body: str, editor: User) -> Json:
        """Returns the `changes` of the webhook."""
        changes = {"body": {"from": self.body}}
        self.body, self.editor = body, editor
        self.updated_at = self.edited_at = timestamp()
        return changes


@dataclass(eq=False, repr=False, kw_only=True)
class IssueEvent(Node):
    PREFIX = "E"
    kind: str
    actor: User
    label: Label | None = None
    assignee: User | None = None
    rename: tuple[str, str] | None = None


@dataclass(eq=False, repr=False, kw_only=True)
class Issue(Authored):
    PREFIX = "I"
    SCOPE: ClassVar[str] = "issues"
    number: int
    title: str
    state: Literal["open", "closed"] = "open"
    state_reason: str | None = None
    closed_at: str | None = None
    closed_by: User | None = None
    locked: bool = False
    labels: list[Label] = field(default_factory=list)
    assignees: list[User] = field(default_factory=list)
    comments: list[Comment] = field(default_factory=list)
    events: list[IssueEvent] = field(default_factory=list)

    @property
    def html_url(self) -> str:
        return f"{self.repo.html_url}/{'pull' if isinstance(self, Pull) else 'issues'}/{self.number}"


@dataclass(frozen=True)
class Comparison:
    base_sha: str
    head_sha: str
    commits: list[Commit]
    diff: Diff


@dataclass(eq=False, repr=False, kw_only=True)
class Pull(Issue):
    PREFIX = "PR"
    SCOPE = "pull_requests"
    head_repo: Repo
    head_ref: str
    base_ref: str
    comparison: Comparison
    draft: bool
    maintainer_can_modify: bool
    merge_commit: str | None = None
    reviewers: list[User] = field(default_factory=list)
    review_teams: list[str] = field(default_factory=list)
    reviews: list[Review] = field(default_factory=list)
    threads: list[Thread] = field(default_factory=list)

    @property
    def head_sha(self) -> str:
        return self.comparison.head_sha

    @property
    def merged(self) -> bool:
        return self.merge_commit is not None

    @property
    def review_comments(self) -> list[ReviewComment]:
        return sorted((comment for thread in self.threads for comment in thread.comments), key=lambda c: c.id)


@dataclass(eq=False, repr=False, kw_only=True)
class Comment(Authored):
    PREFIX = "IC"
    issue: Issue

    @property
    def html_url(self) -> str:
        return f"{self.issue.html_url}#issuecomment-{self.id}"


@dataclass(eq=False, repr=False, kw_only=True)
class Review(Authored):
    PREFIX = "PRR"
    pull: Pull
    state: str
    commit: str

    @property
    def html_url(self) -> str:
        return f"{self.pull.html_url}#pullrequestreview-{self.id}"

    @property
    def comments(self) -> list[ReviewComment]:
        return [comment for comment in self.pull.review_comments if comment.review is self]


@dataclass(frozen=True)
class Anchor:
    """Where a thread was started. A comment on a whole file has no line."""

    commit: str
    path: str
    line: int | None = None
    side: Side = "RIGHT"
    start_line: int | None = None
    start_side: Side | None = None
    position: int = 1
    diff_hunk: str = ""


@dataclass(eq=False, repr=False, kw_only=True)
class Thread(RepoNode):
    PREFIX = "PRRT"
    pull: Pull
    anchor: Anchor
    line: int | None
    resolved_by: User | None = None
    comments: list[ReviewComment] = field(default_factory=list)

    @property
    def outdated(self) -> bool:
        return self.line is None and self.anchor.line is not None

    @property
    def start_line(self) -> int | None:
        if self.line and self.anchor.line and self.anchor.start_line:
            return self.anchor.start_line + self.line - self.anchor.line
        return None


@dataclass(eq=False, repr=False, kw_only=True)
class ReviewComment(Authored):
    PREFIX = "PRRC"
    thread: Thread
    review: Review

    @property
    def html_url(self) -> str:
        return f"{self.thread.pull.html_url}#discussion_r{self.id}"

    @property
    def reply_to(self) -> ReviewComment | None:
        return next((top for top in self.thread.comments[:1] if top is not self), None)


@dataclass(eq=False, repr=False, kw_only=True)
class CheckRun(RepoNode):
    PREFIX = "CR"
    app: App
    name: str
    head_sha: str
    status: str
    conclusion: str | None
    external_id: str
    details_url: str | None
    output: Json
