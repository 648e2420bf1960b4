"""Calls to one repository as the App. Nothing is retried here: only the caller knows whether that is safe."""

import asyncio
from typing import Any

import httpx

from activities.git.command import Remote
from activities.github.connection import Connection, graphql_url, site_url
from activities.github.replies import check, graphql_data
from domain.events import Subject

_PAGES_AT_ONCE = 5


class RepositoryClient:
    def __init__(self, connection: Connection, subject: Subject) -> None:
        self._connection = connection
        self.subject = subject

    async def may_write(self, permission: str) -> bool:
        grant = await self._connection.grant(self.subject.installation_id)
        return grant.permissions.get(permission) == "write"

    async def remote(self, *, renew: bool) -> Remote:
        """git does not say plainly that a token was refused, so a retry asks for a new one."""
        grant = await self._connection.grant(self.subject.installation_id)
        if renew:
            grant = await self._connection.grant(self.subject.installation_id, rejected=grant)
        return Remote(site_url(self._connection.api_url), self.subject.repo, grant.token)

    async def request(self, method: str, path: str, **options: Any) -> httpx.Response:
        return await self._send(
            method, f"{self._connection.api_url}/repos/{self.subject.repo}{path}", **options
        )

    async def get(self, path: str, **params: str | int) -> Any:
        return (await self.request("GET", path, params=params)).json()

    async def write(self, method: str, path: str, **body: Any) -> Any:
        response = await self.request(method, path, json=body or None)
        return response.json() if response.content else None

    async def pages(self, path: str, **params: str | int) -> list[Any]:
        """Every item of a list. The first page names the last, so the others need not wait for each other."""
        params = {**params, "per_page": 100}
        first = await self.request("GET", path, params=params)
        items: list[Any] = first.json()
        last = int(httpx.URL(first.links["last"]["url"]).params["page"]) if "last" in first.links else 1
        for start in range(2, last + 1, _PAGES_AT_ONCE):
            numbers = range(start, min(start + _PAGES_AT_ONCE, last + 1))
            for page in await asyncio.gather(*(self.get(path, **params, page=number) for number in numbers)):
                items += page
        return items

    async def graphql(
        self, document: str, *, optional: tuple[str, ...] = (), **variables: Any
    ) -> dict[str, Any]:
        body = {"query": document, "variables": variables}
        return graphql_data(
            await self._send("POST", graphql_url(self._connection.api_url), json=body), optional
        )

    async def query(
        self, document: str, *, optional: tuple[str, ...] = (), **variables: Any
    ) -> dict[str, Any]:
        """For a document that takes this repository's `$owner` and `$name`."""
        owner, name = self.subject.repo.split("/")
        return await self.graphql(document, optional=optional, owner=owner, name=name, **variables)

    async def _send(self, method: str, url: str, **options: Any) -> httpx.Response:
        grant = await self._connection.grant(self.subject.installation_id)
        response = await self._connection.send(method, url, grant.token.get_secret_value(), **options)
        if response.status_code == 401:
            grant = await self._connection.grant(self.subject.installation_id, rejected=grant)
            response = await self._connection.send(method, url, grant.token.get_secret_value(), **options)
        check(response)
        return response
