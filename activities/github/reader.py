"""Gathers the facts for each step of a run."""

import asyncio
from dataclasses import replace
from urllib.parse import quote

from cachetools import LRUCache, TTLCache

from activities.github.app import GitHubApp
from activities.github.changes import read_changes, read_spec
from activities.github.client import RepositoryClient
from activities.github.replies import unless_gone
from activities.github.shortlist import read_shortlist
from activities.github.snapshot import read_snapshot
from domain.diffs import Changes
from domain.events import Request
from domain.facts import Context, Facts, Need, Snapshot, Spec
from domain.names import Names
from domain.people import Actor
from domain.roles import ROLES

_CACHED_CHARACTERS = 32_000_000


def _weight(context: Context) -> int:
    return 10_000 + context.changes.size + sum(len(issue.body) for issue in context.shortlist)


class Reader:
    """What one step read is kept for the next, which saves calls. Any of it can be read again."""

    def __init__(self, app: GitHubApp, names: Names) -> None:
        self._app, self._names = app, names
        self._admitted: TTLCache[str, Snapshot] = TTLCache(maxsize=200, ttl=30)
        self._contexts: LRUCache[str, Context] = LRUCache(_CACHED_CHARACTERS, getsizeof=_weight)
        self._standing: TTLCache[tuple[int, str], bool] = TTLCache(maxsize=5_000, ttl=3600)

    async def names(self) -> Names:
        return self._names.model_copy(update={"app_slug": await self._app.slug()})

    async def for_admission(self, request: Request) -> Facts:
        github, names = RepositoryClient(self._app, request.subject), await self.names()
        snapshot, trusted = await asyncio.gather(
            read_snapshot(github, request, names), self._is_trusted(github, request, names)
        )
        self._admitted[request.run_id] = snapshot
        return Facts(request, names, trusted, snapshot)

    async def for_dispatch(self, request: Request, trusted: bool) -> Facts:
        github, names = RepositoryClient(self._app, request.subject), await self.names()
        snapshot = self._admitted.pop(request.run_id, None) or await read_snapshot(github, request, names)
        facts = Facts(request, names, trusted, snapshot)
        context = self._contexts[request.run_id] = await self._context(github, facts)
        return replace(facts, context=context)

    async def for_result(self, request: Request, trusted: bool) -> Facts:
        """The snapshot is new and is read last, so that its head vouches for the diff."""
        github, names = RepositoryClient(self._app, request.subject), await self.names()
        context = self._contexts.pop(request.run_id, None)
        if context is None:
            earlier = Facts(request, names, trusted, await read_snapshot(github, request, names))
            context = await self._context(github, earlier)
        return Facts(
            request, names, trusted, await read_snapshot(github, request, names, context.labels), context
        )

    async def _context(self, github: RepositoryClient, facts: Facts) -> Context:
        needs = ROLES[facts.request.role].needs

        async def changes_and_spec() -> tuple[Changes, Spec | None]:
            changes = await read_changes(github, facts) if Need.CHANGES in needs else Changes()
            return changes, await read_spec(github, facts, changes) if Need.SPEC in needs else None

        async def author_trusted() -> bool:
            if Need.AUTHOR_RIGHTS not in needs:
                return False
            # This only picks a row of the verdict table and starts nothing, so it may be an hour old.
            known = self._standing.get((github.subject.repo_id, facts.thread.author.key))
            return await self._has_write_access(github, facts.thread.author) if known is None else known

        (changes, spec), trusted = await asyncio.gather(changes_and_spec(), author_trusted())
        shortlist = await read_shortlist(github, facts.thread) if Need.SHORTLIST in needs else []
        return Context(shortlist, changes, spec, trusted, facts.snapshot.repository.labels)

    async def _is_trusted(self, github: RepositoryClient, request: Request, names: Names) -> bool:
        if request.trigger.is_entitled or (
            request.trigger.is_written and names.is_allowed_bot(request.sender)
        ):
            return True
        return request.source is not None and await self._has_write_access(github, request.sender)

    async def _has_write_access(self, github: RepositoryClient, person: Actor) -> bool:
        """`author_association` hides private members, so only the permission API is believed."""
        if person.is_ghost or person.is_bot:
            return False
        reply = await unless_gone(github.get(f"/collaborators/{quote(person.login, safe='')}/permission"))
        may_write = reply is not None and reply["permission"] in ("admin", "write")
        self._standing[github.subject.repo_id, person.key] = may_write
        return may_write
