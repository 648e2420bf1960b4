"""What a route is handed: the world, the actor, and whatever its path names."""

from collections.abc import Callable, Iterable, Sequence
from datetime import UTC, datetime
from typing import Annotated, Literal, TypeVar

from fastapi import Depends, Request
from starlette.responses import JSONResponse

from standins.github.access import Actor, has_role
from standins.github.credentials import Credentials, presented_secret
from standins.github.errors import GitHubError, not_found
from standins.github.model import Authored, Issue, Json, Pull, Repo, User, timestamp
from standins.github.world import World

REPO_PREFIX = "/api/v3/repos/{owner}/{repo}"
DEFAULT_PAGE = 30
MAX_PAGE = 100

T = TypeVar("T")
AuthoredT = TypeVar("AuthoredT", bound=Authored)
DateOrder = Literal["created", "updated"]
Direction = Literal["asc", "desc"]


class Visit:
    def __init__(self, request: Request) -> None:
        self.request = request
        self.world: World = request.app.state.world
        self.credentials: Credentials = request.app.state.credentials
        self.authorization = request.headers.get("authorization", "")

    @property
    def actor(self) -> Actor:
        return self.credentials.authenticate(presented_secret(self.authorization))

    @property
    def anonymous(self) -> bool:
        return self.request.method == "GET" and not self.authorization

    @property
    def reader(self) -> Actor:
        """The actor; or, for a GET without credentials, someone with no role anywhere."""
        return Actor(User(id=0, site=self.world.site, login="")) if self.anonymous else self.actor

    def require_app(self) -> None:
        self.credentials.verify_jwt(self.authorization)

    def named_repo(self) -> Repo | None:
        return self.world.find_repo("{owner}/{repo}".format_map(self.request.path_params))

    def repo(self, scope: str = "metadata") -> Repo:
        """The repository in the path, if the actor may read `scope` of it."""
        actor, repo = self.reader, self.named_repo()
        if repo is None:
            raise not_found()
        actor.require_read(repo, scope)
        return repo

    def writable_repo(self) -> Repo:
        """The repository in the path, if the actor may change its contents."""
        repo = self.repo("contents")
        if not self.actor.installation and not has_role(repo, self.actor.user, "write"):
            raise not_found()
        self.actor.require_write(repo, "contents", "write")
        return repo

    def issue(self) -> Issue:
        issue = self.repo().issues.get(self.request.path_params["number"])
        if issue is None:
            raise not_found()
        self.reader.require_read(issue.repo, issue.SCOPE)
        return issue

    def may_read(self, issue: Issue) -> bool:
        """Of a repository that the reader can see. An App may have issues without pull requests."""
        reader = self.reader
        return not reader.is_installed_on(issue.repo) or reader.is_granted(issue.SCOPE, "read")

    def pull(self) -> Pull:
        pull = self.issue()
        if not isinstance(pull, Pull):
            raise not_found()
        return pull

    def accepts(self, media_type: str) -> bool:
        return f".{media_type}" in self.request.headers.get("accept", "")

    def number(self, parameter: str, default: int) -> int:
        value = self.request.query_params.get(parameter, "")
        return (int(value) or default) if value.isdecimal() else default

    @property
    def page_size(self) -> int:
        return min(self.number("per_page", DEFAULT_PAGE), MAX_PAGE)

    @property
    def asks_for_page(self) -> bool:
        return "page" in self.request.query_params or "per_page" in self.request.query_params

    def page(self, items: Sequence[T], render: Callable[[T], Json], under: str | None = None) -> JSONResponse:
        chosen, headers = self.cut(items)
        shown = [render(item) for item in chosen]
        return JSONResponse({"total_count": len(items), under: shown} if under else shown, headers=headers)

    def cut(self, items: Sequence[T], default_size: int = DEFAULT_PAGE) -> tuple[Sequence[T], dict[str, str]]:
        """The page that was asked for, and the header that links to the others."""
        size = self.page_size if self.number("per_page", 0) else default_size
        page = self.number("page", 1)
        last = max(-(-len(items) // size), 1)
        links = {"prev": page - 1, "first": 1} if page > 1 else {}
        if page < last:
            links |= {"next": page + 1, "last": last}
        link = ", ".join(
            f'<{self.request.url.include_query_params(page=n)}>; rel="{rel}"' for rel, n in links.items()
        )
        return items[(page - 1) * size : page * size], {"link": link} if link else {}


async def _visit(request: Request) -> Visit:
    return Visit(request)


Visiting = Annotated[Visit, Depends(_visit)]


def earliest(since: datetime | None) -> str:
    """`since` as a timestamp, which can be compared as text."""
    return timestamp(since.replace(tzinfo=since.tzinfo or UTC).timestamp()) if since else ""


def by_date(
    written: Iterable[AuthoredT], since: datetime | None, sort: DateOrder | None, direction: Direction
) -> list[AuthoredT]:
    """As on GitHub, `direction` is ignored without `sort`."""
    start = earliest(since)
    return sorted(
        (item for item in written if item.updated_at >= start),
        key=lambda item: (item.updated_at if sort == "updated" else item.created_at, item.id),
        reverse=sort is not None and direction == "desc",
    )


async def commit_named(repo: Repo, ref: str) -> str:
    sha = await repo.git.find_commit(ref)
    if sha is None:
        raise GitHubError(422, f"No commit found for SHA: {ref}")
    return sha
