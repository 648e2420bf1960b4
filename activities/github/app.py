"""The App's connection to GitHub: its identity, and a token for each installation when one is needed."""

import asyncio
import time
from collections import defaultdict
from datetime import UTC, datetime, timedelta
from typing import Any

import jwt
from pydantic import SecretStr

from activities.errors import TransientError
from activities.github.connection import Connection, Grant
from activities.github.replies import check
from domain.names import Names

_TOKEN_MARGIN = timedelta(minutes=5)


class CredentialsError(TransientError):
    """Transient, because finished work should wait while an operator mends the key."""


class GitHubApp(Connection):
    def __init__(self, api_url: str, app_id: str, private_key: SecretStr, slug: str | None = None) -> None:
        super().__init__(api_url)
        self._app_id, self._private_key, self._slug = app_id, private_key, slug
        self._grants: dict[int, Grant] = {}
        self._locks: defaultdict[int | None, asyncio.Lock] = defaultdict(asyncio.Lock)

    async def identify(self, names: Names) -> Names:
        return names.model_copy(update={"app_slug": await self.slug()})

    async def installation_of(self, repo: str) -> int:
        return int((await self._as_app("GET", f"/repos/{repo}/installation"))["id"])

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

    async def _as_app(self, method: str, path: str) -> Any:
        now = int(time.time())
        claims = {"iss": self._app_id, "iat": now - 60, "exp": now + 8 * 60}
        token = jwt.encode(claims, self._private_key.get_secret_value(), "RS256")
        response = await self.send(method, self.api_url + path, token)
        if response.status_code == 401:
            raise CredentialsError("GitHub does not accept OZ_GITHUB_APP_ID with OZ_GITHUB_APP_PRIVATE_KEY.")
        check(response)
        return response.json()
