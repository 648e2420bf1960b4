"""The worker: which workflows and activities run on which queue, and the clients that they share."""

import asyncio
from contextlib import AsyncExitStack
from datetime import timedelta

import structlog
from temporalio.client import Client
from temporalio.worker import Worker
from temporalio.worker.workflow_sandbox import SandboxedWorkflowRunner, SandboxRestrictions

from activities.admitting import AdmissionActivities
from activities.agents import AgentActivities
from activities.applying import EffectActivities
from activities.delivering import DeliveryActivities
from activities.git.cache import GitCache
from activities.git.pushing import Pusher
from activities.github.app import GitHubApp
from activities.github.reader import Reader
from activities.runtimes.oz import OzRuntime
from activities.watching import WatchActivities
from settings.models import WorkerSettings
from worker.interceptor import ActivityCare
from workflows.client import Workflows
from workflows.policies import HEARTBEAT
from workflows.run import RunWorkflow
from workflows.subjects import IssueWorkflow, PullRequestWorkflow
from workflows.watcher import WatcherWorkflow, watch_queue

WORKFLOWS = [IssueWorkflow, PullRequestWorkflow, RunWorkflow, WatcherWorkflow]
# Importing these again for every workflow would cost more than the run itself.
RUNNER = SandboxedWorkflowRunner(
    restrictions=SandboxRestrictions.default.with_passthrough_modules("activities", "domain", "pydantic_core")
)
_DRAIN = timedelta(seconds=20)

log = structlog.get_logger()


async def run_worker(
    settings: WorkerSettings, client: Client, app: GitHubApp, stopping: asyncio.Event
) -> None:
    queue, oz = settings.ozflow_task_queue, await asyncio.to_thread(OzRuntime, settings)
    reader = Reader(app, settings.names)
    agents = AgentActivities(reader, oz, settings.secrets)
    workflows = Workflows(client, queue)
    watch = WatchActivities(oz, workflows)
    cache = GitCache(settings.ozflow_state_dir / "git", settings.ozflow_git_cache_megabytes * 1_000_000)
    care = [ActivityCare(settings.secrets)]
    workers = [
        Worker(
            client,
            task_queue=queue,
            workflows=WORKFLOWS,
            activities=[
                AdmissionActivities(reader, settings.timings).admit_request,
                agents.dispatch_agent,
                agents.check_agent,
                agents.collect_result,
                agents.cancel_agents,
                EffectActivities(app, reader, Pusher(cache, oz, settings.secrets)).apply_effect,
                DeliveryActivities(workflows.deliver).deliver,
                watch.wake_watcher,
            ],
            workflow_runner=RUNNER,
            interceptors=care,
            # A dead worker's workflows move on after this long; the default is 10 s.
            sticky_queue_schedule_to_start_timeout=timedelta(seconds=2),
            max_heartbeat_throttle_interval=HEARTBEAT / 4,
            graceful_shutdown_timeout=_DRAIN,
        ),
        Worker(
            client,
            task_queue=watch_queue(queue),
            activities=[watch.watch_agents],
            interceptors=care,
            max_heartbeat_throttle_interval=HEARTBEAT / 4,
            graceful_shutdown_timeout=_DRAIN,
        ),
    ]
    async with AsyncExitStack() as stack:
        stack.push_async_callback(oz.aclose)
        for worker in workers:
            await stack.enter_async_context(worker)
        log.info("worker ready", task_queue=queue)
        await stopping.wait()
