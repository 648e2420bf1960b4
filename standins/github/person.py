"""Acts on one repository as one person, through the same HTTP API as any other client."""

from collections.abc import Sequence
from typing import Any
from urllib.parse import quote

import httpx

from standins.github.access import Actor
from standins.github.actions.branches import commit_files, fork_repo
from standins.github.git import Files
from standins.github.model import Json, Repo
from standins.github.world import World


class Person:
    def __init__(self, world: World, client: httpx.AsyncClient, actor: Actor, token: str, repo: Repo) -> None:
        self.login = actor.user.login
        self.token = token
        self.repo = repo
        self._world = world
        self._client = client
        self._actor = actor

    async def request(self, method: str, path: str, json: Any = None, **options: Any) -> httpx.Response:
        """A path with a leading slash starts at the API's root; any other at the repository. Never raises."""
        url = f"{self._world.site}/api/v3{path}" if path.startswith("/") else f"{self.repo.api_url}/{path}"
        headers = {"authorization": f"Bearer {self.token}", **options.pop("headers", {})}
        return await self._client.request(
            method, url.removesuffix("/"), json=json, headers=headers, **options
        )

    async def call(self, method: str, path: str, json: Any = None, **options: Any) -> Any:
        """The reply's JSON. A refusal raises, with GitHub's reason."""
        response = _accepted(await self.request(method, path, json, **options))
        return response.json() if response.content else None

    async def list_all(self, path: str, under: str | None = None, **params: Any) -> list[Json]:
        found: list[Json] = []
        page, more = 0, True
        while more:
            page += 1
            response = _accepted(
                await self.request("GET", path, params={**params, "per_page": 100, "page": page})
            )
            found += response.json()[under] if under else response.json()
            more = "next" in response.links
        return found

    async def graphql(self, query: str, **variables: Any) -> Json:
        return await self._object("POST", "/graphql", {"query": query, "variables": variables})

    async def open_issue(
        self, title: str, body: str = "", *, labels: Sequence[str] = (), assignees: Sequence[str] = ()
    ) -> Json:
        issue = {"title": title, "body": body, "labels": list(labels), "assignees": list(assignees)}
        return await self._object("POST", "issues", issue)

    async def issue(self, number: int) -> Json:
        return await self._object("GET", f"issues/{number}")

    async def edit(self, number: int, **changes: Any) -> Json:
        return await self._object("PATCH", f"issues/{number}", changes)

    async def close(self, number: int, reason: str | None = None) -> Json:
        return await self.edit(number, state="closed", state_reason=reason)

    async def reopen(self, number: int) -> Json:
        return await self.edit(number, state="open")

    async def comment(self, number: int, body: str) -> Json:
        return await self._object("POST", f"issues/{number}/comments", {"body": body})

    async def label(self, number: int, *names: str) -> None:
        await self.call("POST", f"issues/{number}/labels", {"labels": names})

    async def unlabel(self, number: int, name: str) -> None:
        await self.call("DELETE", f"issues/{number}/labels/{quote(name, safe='')}")

    async def assign(self, number: int, *logins: str) -> Json:
        return await self._object("POST", f"issues/{number}/assignees", {"assignees": logins})

    async def open_pull(
        self,
        head: str,
        title: str = "Propose a change",
        body: str = "",
        *,
        base: str | None = None,
        **options: Any,
    ) -> Json:
        """`head` is a branch, or "login:branch" for one in a fork."""
        pull = {"head": head, "base": base or self.repo.default_branch, "title": title, "body": body}
        return await self._object("POST", "pulls", pull | options)

    async def pull(self, number: int) -> Json:
        return await self._object("GET", f"pulls/{number}")

    async def merge(self, number: int) -> Json:
        return await self._object("PUT", f"pulls/{number}/merge")

    async def mark_ready(self, number: int) -> None:
        mutation = (
            "mutation($id: ID!) { markPullRequestReadyForReview(input: {pullRequestId: $id}) { __typename } }"
        )
        reply = await self.graphql(mutation, id=self.repo.issues[number].node_id)
        if "errors" in reply:
            raise RuntimeError(reply["errors"])

    async def request_review(self, number: int, *logins: str) -> Json:
        return await self._object("POST", f"pulls/{number}/requested_reviewers", {"reviewers": logins})

    async def review(
        self,
        number: int,
        body: str = "",
        event: str = "COMMENT",
        comments: Sequence[Json] = (),
        **options: Any,
    ) -> Json:
        review = {"body": body, "event": event, "comments": list(comments), **options}
        return await self._object("POST", f"pulls/{number}/reviews", review)

    async def review_comment(self, number: int, body: str, path: str, line: int, **options: Any) -> Json:
        comment = {
            "body": body,
            "path": path,
            "line": line,
            "commit_id": (await self.pull(number))["head"]["sha"],
        }
        return await self._object("POST", f"pulls/{number}/comments", comment | options)

    async def reply(self, number: int, comment_id: int, body: str) -> Json:
        return await self._object("POST", f"pulls/{number}/comments/{comment_id}/replies", {"body": body})

    async def comments(self, number: int) -> list[Json]:
        return await self.list_all(f"issues/{number}/comments")

    async def labels(self, number: int) -> list[str]:
        return [label["name"] for label in await self.list_all(f"issues/{number}/labels")]

    async def pulls(self, state: str = "open") -> list[Json]:
        return await self.list_all("pulls", state=state)

    async def files(self, number: int) -> list[Json]:
        return await self.list_all(f"pulls/{number}/files")

    async def reviews(self, number: int) -> list[Json]:
        return await self.list_all(f"pulls/{number}/reviews")

    async def review_comments(self, number: int) -> list[Json]:
        return await self.list_all(f"pulls/{number}/comments")

    async def check_runs(self, ref: str) -> list[Json]:
        return await self.list_all(f"commits/{ref}/check-runs", "check_runs", filter="all")

    async def read_file(self, path: str, ref: str | None = None) -> bytes | None:
        response = await self.request(
            "GET",
            f"contents/{quote(path)}",
            params={"ref": ref or self.repo.default_branch},
            headers={"accept": "application/vnd.github.raw"},
        )
        return None if response.status_code == 404 else _accepted(response).content

    async def fork(self) -> Repo:
        return await fork_repo(self._world, self._actor, self.repo)

    async def commit(
        self,
        branch: str,
        files: Files,
        message: str = "Change files",
        *,
        fork: bool = False,
        parent: str | None = None,
    ) -> str:
        """Commit in-process, with the rights and webhooks of a push, and return the SHA.

        A new branch starts from the default branch. Naming a `parent` for an existing one is a force push.
        """
        target = await self.fork() if fork else self.repo
        async with target.git.lock:
            start = parent or target.branch(branch) or self.repo.branch(self.repo.default_branch)
            if parent and (start := await target.git.find_commit(parent)) is None:
                raise LookupError(f"{target.full_name} has no commit {parent}")
            return (await commit_files(self._world, self._actor, target, branch, start, files, message)).sha

    async def _object(self, method: str, path: str, json: Any = None) -> Json:
        reply: Json = await self.call(method, path, json)
        return reply


def _accepted(response: httpx.Response) -> httpx.Response:
    if response.is_error:
        message = f"{response.request.method} {response.url.path}: {response.status_code} {response.text}"
        raise httpx.HTTPStatusError(message, request=response.request, response=response)
    return response
