"""What every way of authenticating to GitHub has in common."""

from abc import ABC, abstractmethod
from datetime import datetime, timedelta
from typing import Any

import httpx
from pydantic import SecretStr

from activities.errors import TransientError
from domain.names import Names
from domain.value import Value

# A write that got no answer may still land, so the look that precedes its retry waits for that.
_UNANSWERED_WAIT = timedelta(seconds=5)


class Grant(Value):
    token: SecretStr
    expires_at: datetime
    permissions: dict[str, str] = {}


def graphql_url(api_url: str) -> str:
    """Enterprise Server has REST under /api/v3 and GraphQL beside it."""
    return f"{api_url.removesuffix('/v3')}/graphql"


def site_url(api_url: str) -> str:
    """Where git and the web pages are. A token goes there, so it is never taken from a reply."""
    return (
        api_url.removesuffix("/api/v3")
        if api_url.endswith("/api/v3")
        else api_url.replace("://api.", "://", 1)
    )


class Connection(ABC):
    def __init__(self, api_url: str) -> None:
        self.api_url = api_url.rstrip("/")
        self._http = httpx.AsyncClient(
            headers={
                "Accept": "application/vnd.github+json",
                "User-Agent": "ozflow",
                "X-GitHub-Api-Version": "2022-11-28",
            },
            timeout=httpx.Timeout(30, connect=5),
            # GitHub allows 100 requests at once.
            limits=httpx.Limits(max_connections=50, max_keepalive_connections=20),
        )

    @abstractmethod
    async def identify(self, names: Names) -> Names:
        """`names`, with the account that our writes appear under."""

    @abstractmethod
    async def installation_of(self, repo: str) -> int: ...

    @abstractmethod
    async def grant(self, installation_id: int, rejected: Grant | None = None) -> Grant: ...

    async def aclose(self) -> None:
        await self._http.aclose()

    async def send(self, method: str, url: str, token: str, **options: Any) -> httpx.Response:
        headers = {"Authorization": f"Bearer {token}", **options.pop("headers", {})}
        try:
            response = await self._http.request(method, url, headers=headers, **options)
            # A renamed repository redirects. httpx would turn a POST into a GET and report success.
            moved = response.next_request
            if moved and moved.url.netloc == response.url.netloc and moved.url.scheme == response.url.scheme:
                response = await self._http.request(
                    method, moved.url, headers=headers, json=options.get("json")
                )
        except httpx.RequestError as error:
            wait = None if isinstance(error, httpx.ConnectError) or method == "GET" else _UNANSWERED_WAIT
            raise TransientError(f"GitHub did not answer ({type(error).__name__}).", wait) from None
        return response
