"""The activity that runs a local agent. It has a queue of its own for each harness."""

import asyncio
from collections.abc import Callable
from functools import partial

from temporalio import activity

from activities.agents import Briefer, DispatchInput
from activities.git.cache import GitCache
from activities.github.client import RepositoryClient
from activities.github.connection import Connection
from activities.runtimes.local import LocalRun, clear_away
from domain.events import Request
from domain.stops import Stop
from domain.text.secrets import redact, redact_known
from domain.value import Value
from domain.waiting import AgentStatus, Phase
from harness.host import Host
from harness.turn import Event


class Ran(Value):
    status: AgentStatus | None = None
    stop: Stop | None = None
    skill_hash: str | None = None
    host_queue: str | None = None
    """Only this machine has the agent's files, so whatever reads them has to run here."""


class LocalActivities:
    def __init__(
        self,
        briefer: Briefer,
        github: Connection,
        host: Host,
        cache: GitCache,
        host_queue: str,
        secrets: list[str],
        listener: Callable[[Request, Event], None],
    ) -> None:
        self._briefer, self._github, self._host, self._cache = briefer, github, host, cache
        self._host_queue, self._secrets, self._listener = host_queue, secrets, listener

    @activity.defn
    async def run_agent(self, given: DispatchInput) -> Ran:
        request = given.request
        work = await self._briefer.brief(request, given.start)
        if isinstance(work, Stop):
            await asyncio.to_thread(clear_away, self._host.state_dir, request)
            return Ran(stop=work)
        remote = partial(
            RepositoryClient(self._github, request.subject).remote, renew=activity.info().attempt > 1
        )
        run = LocalRun(
            self._host, self._cache, remote, request, given.start.job, work, partial(self._listener, request)
        )
        try:
            status = await run.run()
        except asyncio.CancelledError:
            # A worker that shuts down cancels too, and then the run has to go on elsewhere or later.
            details = activity.cancellation_details()
            if not (details and details.cancel_requested):
                raise
            status = AgentStatus(phase=Phase.CANCELLED, state="cancelled", cost_usd=run.progress.spent_usd)
        await asyncio.to_thread(clear_away, self._host.state_dir, request)
        cause = redact(redact_known(status.cause, self._secrets))[:2000]
        return Ran(
            status=status.model_copy(update={"cause": cause}),
            skill_hash=work.skill_hash,
            host_queue=self._host_queue,
        )
