"""Reads the context that a role, or its admission, asks for."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import replace

from activities.github.blobs import read_verification
from activities.github.changes import read_changes
from activities.github.client import RepositoryClient
from activities.github.shortlist import read_shortlist
from activities.github.specs import read_spec
from activities.github.threads import read_threads
from activities.github.work import read_links, read_work
from domain.facts import Context, Facts, Need


async def read_context(
    github: RepositoryClient,
    facts: Facts,
    needs: frozenset[Need],
    author_trusted: Callable[[], Awaitable[bool]],
) -> Context:
    context = Context(labels=facts.snapshot.repository.labels)

    async def fill(need: Need, field: str, read: Callable[[], Awaitable[object]]) -> None:
        nonlocal context
        if need in needs:
            value = await read()
            context = replace(context, **{field: value})  # type: ignore[arg-type]

    await asyncio.gather(
        fill(Need.CHANGES, "changes", lambda: read_changes(github, facts)),
        fill(Need.WORK, "work", lambda: read_work(github, facts, facts.thread.number)),
        fill(Need.SHORTLIST, "shortlist", lambda: read_shortlist(github, facts.thread)),
        fill(Need.THREADS, "threads", lambda: read_threads(github)),
        fill(Need.VERIFICATION, "verification", lambda: read_verification(github)),
        fill(Need.AUTHOR_RIGHTS, "author_trusted", author_trusted),
    )
    # Which issue a pull request belongs to can depend on its files.
    work = context.work if Need.WORK in needs else None
    await fill(Need.SPEC, "spec", lambda: read_spec(github, facts, context.changes, work))
    await fill(Need.LINKS, "links", lambda: read_links(github, facts, context.changes))
    return context
