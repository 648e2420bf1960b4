"""The App's connection to GitHub: its identity, and a token for each installation when one is needed."""

import asyncio
import time
from collections import defaultdict
from datetime import UTC, datetime, timedelta
from typing import Any

import httpx
import jwt
from pydantic import SecretStr

from activities.errors import TransientError
from activities.github.replies import check
from domain.value import Value

_TOKEN_MARGIN = timedelta(minutes=5)
# A write that got no answer may still land, so the look that precedes its retry waits for that.
_UNANSWERED_WAIT = timedelta(seconds=5)


class Grant(Value):
    token: SecretStr
    expires_at: datetime
    permissions: dict[str, str] = {}


class CredentialsError(TransientError):
    """Transient, because finished work should wait while an operator mends the key."""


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


class GitHubApp:
    def __init__(self, api_url: str, app_id: str, private_key: SecretStr, slug: str | None = None) -> None:
        self.api_url = api_url.rstrip("/")
        self._app_id, self._private_key, self._slug = app_id, private_key, slug
        self._grants: dict[int, Grant] = {}
        self._locks: defaultdict[int | None, asyncio.Lock] = defaultdict(asyncio.Lock)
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

    async def aclose(self) -> None:
        await self._http.aclose()

    async def slug(self) -> str:
        async with self._locks[None]:
            if self._slug is None:
                self._slug = str((await self._as_app("GET", "/app"))["slug"])
            return self._slug

    async def grant(self, installation_id: int, rejected: Grant | None = None) -> Grant:
        async with self._locks[installation_id]:
            grant = self._grants.get(installation_id)
            if grant is None or grant is rejected or grant.expires_at - _TOKEN_MARGIN < datetime.now(UTC):
                reply = await self._as_app("POST", f"/app/installations/{installation_id}/access_tokens")
                grant = self._grants[installation_id] = Grant.model_validate(reply)
            return grant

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

    async def _as_app(self, method: str, path: str) -> Any:
        now = int(time.time())
        claims = {"iss": self._app_id, "iat": now - 60, "exp": now + 8 * 60}
        token = jwt.encode(claims, self._private_key.get_secret_value(), "RS256")
        response = await self.send(method, self.api_url + path, token)
        if response.status_code == 401:
            raise CredentialsError("GitHub does not accept OZ_GITHUB_APP_ID with OZ_GITHUB_APP_PRIVATE_KEY.")
        check(response)
        return response.json()
