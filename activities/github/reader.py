"""Gathers the facts for each step of a run."""

from dataclasses import replace
from datetime import UTC, datetime
from urllib.parse import quote

from cachetools import LRUCache, TTLCache

from activities.github.client import RepositoryClient
from activities.github.connection import Connection
from activities.github.context import read_context
from activities.github.replies import unless_gone
from activities.github.snapshot import read_snapshot
from activities.github.work import read_work
from domain.admission import admission_needs
from domain.decisions import Start
from domain.events import Request
from domain.facts import Context, Facts, Label, Need, Post, Snapshot
from domain.jobs import JobPolicy
from domain.names import Names
from domain.people import Actor
from domain.roles import ROLES
from domain.trust import Rights, is_trusted, needs_rights

_CACHED_CHARACTERS = 32_000_000


def _weight(context: Context) -> int:
    return min(50_000 + context.changes.size, _CACHED_CHARACTERS)


class Reader:
    """What one step read is kept for the next, which saves calls. Any of it can be read again."""

    def __init__(
        self, connection: Connection, names: Names, policy: JobPolicy, config: tuple[str, str] | None = None
    ) -> None:
        self._connection, self._names, self._policy, self._config = connection, names, policy, config
        self._admitted: TTLCache[str, Snapshot] = TTLCache(maxsize=200, ttl=30)
        self._contexts: LRUCache[str, Context] = LRUCache(_CACHED_CHARACTERS, getsizeof=_weight)
        self._standing: TTLCache[tuple[int, str], Rights] = TTLCache(maxsize=5_000, ttl=24 * 3600)

    async def names(self) -> Names:
        return await self._connection.identify(self._names)

    async def for_admission(self, request: Request) -> Facts:
        github, names = RepositoryClient(self._connection, request.subject), await self.names()
        snapshot = self._admitted[request.run_id] = await self._snapshot(github, request, names)
        author = snapshot.thread.author
        rights = await self._rights(github, request.sender) if needs_rights(request, author) else Rights.NONE
        facts = Facts(
            request,
            names,
            is_trusted(request, author, rights, names),
            snapshot,
            app_may_push=await github.may_write("contents"),
            policy=self._policy,
        )
        return replace(facts, context=await self._context(github, facts, admission_needs(facts)))

    async def for_dispatch(self, request: Request, start: Start) -> Facts:
        github, names = RepositoryClient(self._connection, request.subject), await self.names()
        snapshot = self._admitted.pop(request.run_id, None) or await self._snapshot(github, request, names)
        facts = Facts(request, names, start.trusted, snapshot, target=start.target)
        context = self._contexts[request.run_id] = await self._context(
            github, facts, ROLES[request.role].needs
        )
        return replace(facts, context=context)

    async def for_result(self, request: Request, start: Start) -> Facts:
        """The snapshot is new and is read last, so that its head vouches for the diff."""
        github, names = RepositoryClient(self._connection, request.subject), await self.names()
        needs, context = ROLES[request.role].needs, self._contexts.pop(request.run_id, None)
        if context is None:
            earlier = Facts(request, names, start.trusted, await self._snapshot(github, request, names))
            context = await self._context(github, earlier, needs)
        snapshot = await self._snapshot(github, request, names, context.labels)
        facts = Facts(request, names, start.trusted, snapshot, context, target=start.target)
        if Need.WORK in needs:
            return replace(
                facts, context=replace(context, work=await read_work(github, facts, request.subject.number))
            )
        return facts

    async def _snapshot(
        self, github: RepositoryClient, request: Request, names: Names, labels: list[Label] | None = None
    ) -> Snapshot:
        snapshot = await read_snapshot(github, request, names, labels)
        if request.manual and request.manual.words:
            said = Post(
                node_id="", author=request.sender, body=request.manual.words, created_at=datetime.now(UTC)
            )
            snapshot = replace(snapshot, source=said)
        return (
            replace(snapshot, files=snapshot.files.with_config(*self._config)) if self._config else snapshot
        )

    async def _context(self, github: RepositoryClient, facts: Facts, needs: frozenset[Need]) -> Context:
        async def author_trusted() -> bool:
            # For a review this only picks a row of the verdict table, so it may be a day old.
            role, author = ROLES.get(facts.request.role), facts.thread.author
            known = (
                None if role and role.runs_code else self._standing.get((github.subject.repo_id, author.key))
            )
            return (await self._rights(github, author) if known is None else known) is Rights.WRITE

        return await read_context(github, facts, needs, author_trusted)

    async def _rights(self, github: RepositoryClient, person: Actor) -> Rights:
        if person.is_ghost or person.is_bot:
            return Rights.NONE
        # A person's token may ask this only where it has push access itself.
        refusals = (403, 404) if (await self.names()).acting_as else (404,)
        reply = await unless_gone(
            github.get(f"/collaborators/{quote(person.login, safe='')}/permission"), refusals
        )
        rights = Rights.from_github(reply["permission"], reply.get("role_name")) if reply else Rights.NONE
        self._standing[github.subject.repo_id, person.key] = rights
        return rights
