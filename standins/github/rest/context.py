"""What a route is handed: the world, the actor, and whatever its path names."""

from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from typing import Annotated, Any, TypeVar

from fastapi import Depends, Request
from starlette.responses import JSONResponse

from standins.github.access import Actor
from standins.github.credentials import Credentials, presented_secret
from standins.github.errors import not_found
from standins.github.model import Issue, Json, Pull, Repo, timestamp
from standins.github.world import World

REPO_PREFIX = "/api/v3/repos/{owner}/{repo}"
DEFAULT_PAGE = 30
MAX_PAGE = 100

T = TypeVar("T")


class Visit:
    def __init__(self, request: Request) -> None:
        self.request = request
        self.world: World = request.app.state.world
        self.credentials: Credentials = request.app.state.credentials
        self.authorization = request.headers.get("authorization", "")

    @property
    def actor(self) -> Actor:
        return self.credentials.authenticate(presented_secret(self.authorization))

    def require_app(self) -> None:
        self.credentials.verify_jwt(self.authorization)

    def named_repo(self) -> Repo | None:
        return self.world.find_repo("{owner}/{repo}".format_map(self.request.path_params))

    def repo(self, scope: str = "metadata") -> Repo:
        """The repository in the path, if the actor may read `scope` of it."""
        actor, repo = self.actor, self.named_repo()
        if repo is None:
            raise not_found()
        actor.require_read(repo, scope)
        return repo

    def issue(self) -> Issue:
        issue = self.repo().issues.get(self.request.path_params["number"])
        if issue is None:
            raise not_found()
        self.actor.require_read(issue.repo, issue.SCOPE)
        return issue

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

    def page(self, items: Sequence[T], render: Callable[[T], Json], under: str | None = None) -> JSONResponse:
        size, page = self.page_size, self.number("page", 1)
        last = max(-(-len(items) // size), 1)
        links = {"prev": page - 1, "first": 1} if page > 1 else {}
        if page < last:
            links |= {"next": page + 1, "last": last}
        link = ", ".join(
            f'<{self.request.url.include_query_params(page=n)}>; rel="{rel}"' for rel, n in links.items()
        )
        shown = [render(item) for item in items[(page - 1) * size : page * size]]
        body: Any = {"total_count": len(items), under: shown} if under else shown
        return JSONResponse(body, headers={"link": link} if link else None)


async def _visit(request: Request) -> Visit:
    return Visit(request)


Visiting = Annotated[Visit, Depends(_visit)]


def earliest(since: datetime | None) -> str:
    """`since` as a timestamp, which can be compared as text."""
    return timestamp(since.replace(tzinfo=since.tzinfo or UTC).timestamp()) if since else ""
