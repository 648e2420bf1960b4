"""The worker: which workflows and activities run on which queue, and the clients that they share."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from datetime import timedelta
from functools import partial
from typing import Any

import structlog
from temporalio.client import Client
from temporalio.worker import Worker
from temporalio.worker.workflow_sandbox import SandboxedWorkflowRunner, SandboxRestrictions

from activities.admitting import AdmissionActivities
from activities.agents import AgentActivities, Briefer
from activities.applying import EffectActivities
from activities.delivering import DeliveryActivities
from activities.git.cache import GitCache
from activities.git.pushing import Pusher
from activities.github.connection import Connection
from activities.github.reader import Reader
from activities.running import LocalActivities
from activities.runtimes.files import AgentFiles
from activities.runtimes.oz import OzRuntime
from activities.watching import WatchActivities
from domain.events import Request
from domain.jobs import JobPolicy
from harness.host import Host, host_from
from harness.turn import Blocked, Event
from settings.models import AgentSettings
from skills import Skills
from worker.disk import host_id, keep_tidy
from worker.interceptor import ActivityCare
from worker.jobs import is_installed, job_policy, load_skills
from workflows.client import Workflows
from workflows.policies import HEARTBEAT, harness_queue
from workflows.run import RunWorkflow
from workflows.subjects import IssueWorkflow, PullRequestWorkflow
from workflows.watcher import WatcherWorkflow, watch_queue

WORKFLOWS = [IssueWorkflow, PullRequestWorkflow, RunWorkflow, WatcherWorkflow]
SANDBOX = SandboxRestrictions.default.with_passthrough_modules("activities", "domain", "pydantic_core")
# Importing the workflows afresh for each execution would be half of a worker's work. They keep no global
# state, and the tests replay their histories without this exception.
_RUNNER = SandboxedWorkflowRunner(restrictions=SANDBOX.with_passthrough_modules("workflows"))
_DRAIN = timedelta(seconds=20)

log = structlog.get_logger()


def _log_refusals(request: Request, event: Event) -> None:
    if isinstance(event, Blocked):
        log.info("the sandbox refused a request", workflow=request.run_id, cause=event.reason)


@dataclass(frozen=True)
class Setup:
    """What a worker works with. A run by hand replaces parts of it."""

    settings: AgentSettings
    skills: Skills
    host: Host
    policy: JobPolicy
    config: tuple[str, str] | None = None
    """A path and its text, in place of the repository's own config."""
    listener: Callable[[Request, Event], None] = _log_refusals
    applier: Callable[[AgentFiles], Callable[..., Any]] | None = None

    @classmethod
    def of(cls, settings: AgentSettings) -> "Setup":
        skills, host = load_skills(settings), host_from(settings)
        return cls(settings, skills, host, job_policy(settings, skills, host))

    def reader(self, github: Connection) -> Reader:
        return Reader(github, self.settings.names, self.policy, self.config)


@asynccontextmanager
async def working(setup: Setup, client: Client, github: Connection) -> AsyncIterator[None]:
    settings, secrets = setup.settings, setup.settings.secrets
    queue, state_dir = settings.ozflow_task_queue, settings.ozflow_state_dir
    oz, reader = await asyncio.to_thread(OzRuntime, settings), setup.reader(github)
    briefer, files, workflows = (
        Briefer(reader, setup.skills),
        AgentFiles(oz, state_dir),
        Workflows(client, queue),
    )
    agents, watch = AgentActivities(reader, briefer, oz, files, secrets), WatchActivities(oz, workflows)
    cache_bytes = settings.ozflow_git_cache_megabytes * 1_000_000
    pusher = Pusher(GitCache(state_dir / "git", cache_bytes), files, secrets)
    apply_effect = (
        setup.applier(files) if setup.applier else EffectActivities(github, reader, pusher).apply_effect
    )
    worker = partial(
        Worker,
        client,
        interceptors=[ActivityCare(secrets)],
        max_heartbeat_throttle_interval=HEARTBEAT / 4,
        graceful_shutdown_timeout=_DRAIN,
    )

    workers = [
        worker(
            task_queue=queue,
            workflows=WORKFLOWS,
            activities=[
                AdmissionActivities(reader, settings.timings).admit_request,
                agents.dispatch_agent,
                agents.check_agent,
                agents.collect_result,
                agents.cancel_agents,
                apply_effect,
                DeliveryActivities(workflows.deliver).deliver,
                watch.wake_watcher,
            ],
            workflow_runner=_RUNNER,
            # A dead worker's workflows move on after this long; the default is 10 s.
            sticky_queue_schedule_to_start_timeout=timedelta(seconds=2),
        )
    ]
    if settings.warp_api_key:
        workers.append(worker(task_queue=watch_queue(queue), activities=[watch.watch_agents]))
    if harnesses := [harness for harness in setup.host.endpoints if is_installed(harness)]:
        here, cache = f"{queue}-host-{host_id(state_dir)}", GitCache(state_dir / "checkouts", cache_bytes)
        local = LocalActivities(briefer, github, setup.host, cache, here, secrets, setup.listener)
        workers.append(worker(task_queue=here, activities=[agents.collect_result, apply_effect]))
        workers += [
            worker(
                task_queue=harness_queue(queue, harness),
                activities=[local.run_agent],
                max_concurrent_activities=settings.ozflow_agents_at_once,
                # A turn can take an hour, and its session lets the next worker resume it.
                graceful_shutdown_timeout=timedelta(),
            )
            for harness in harnesses
        ]

    async with AsyncExitStack() as stack:
        stack.push_async_callback(oz.aclose)
        stack.callback(
            asyncio.create_task(keep_tidy(state_dir, timedelta(days=settings.ozflow_session_days))).cancel
        )
        for each in workers:
            await stack.enter_async_context(each)
        log.info("worker ready", task_queue=queue)
        try:
            yield
        finally:
            await asyncio.gather(*(each.shutdown() for each in workers))
