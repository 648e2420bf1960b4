"""`ozflow run`: one role, by hand, through the same workflows as a webhook."""

import asyncio
import signal
import sys
from contextlib import AsyncExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import urlsplit
from uuid import uuid4

from temporalio.api.enums.v1 import TaskQueueType
from temporalio.api.taskqueue.v1 import TaskQueue
from temporalio.api.workflowservice.v1 import DescribeTaskQueueRequest
from temporalio.client import Client
from temporalio.exceptions import ApplicationError
from temporalio.service import RPCError

from activities.github.app import GitHubApp
from activities.github.connection import Connection, site_url
from activities.github.lookup import find_subject
from activities.github.token import GitHubToken
from cli.run.arguments import Arguments, UsageError
from cli.run.following import Follower
from cli.run.preview import printing_applier, show_prompt
from cli.run.terminal import log_plainly, narrate, tell
from domain.events import Request, Role, Trigger
from domain.jobs import RuntimeName
from domain.journal import Outcome
from domain.people import GHOST
from domain.runs import RunReport
from settings.loading import StartupError, load, own_env_file
from settings.models import RunSettings
from worker.embedded import EmbeddedTemporalError, embedded_temporal, unused_port
from worker.jobs import require_runnable
from worker.namespace import ready_client
from worker.service import Setup, working
from worker.temporal_cli import TemporalCliError, find_temporal_cli
from workflows.client import Workflows, connect
from workflows.policies import harness_queue
from workflows.watcher import watch_queue

_ON_PULL_REQUESTS = (Role.REVIEW, Role.RESPOND, Role.VERIFY)
_INTERRUPTED = 130


def run_by_hand(arguments: Arguments) -> int:
    try:
        settings = load(RunSettings, own_env_file(tell))
        _require_same_site(arguments, settings)
        log_plainly()
        if arguments.skills:
            settings = settings.model_copy(update={"ozflow_skills_dir": arguments.skills})
        return asyncio.run(_run(arguments, settings))
    except (StartupError, EmbeddedTemporalError, TemporalCliError) as error:
        tell(str(error))
    except ApplicationError as error:
        tell(error.message)
    except RPCError as error:
        tell(f"Temporal did not answer: {error.message}")
    except (KeyboardInterrupt, asyncio.CancelledError):
        return _INTERRUPTED
    return 1


async def _run(arguments: Arguments, settings: RunSettings) -> int:
    async with AsyncExitStack() as stack:
        github = _github(settings)
        stack.push_async_callback(github.aclose)
        applier = partial(printing_applier, github) if arguments.manual.dry_run else None
        setup = replace(Setup.of(settings), config=arguments.config, listener=narrate, applier=applier)
        shares = isinstance(github, GitHubApp) and not arguments.is_local
        client = await _running_service(settings, arguments.manual.job.harness) if shares else None
        if client is None and not arguments.show_prompt:
            require_runnable([setup.policy.job(arguments.role, arguments.manual.job)], settings, setup.host)
        request = await _request(arguments, settings, github)
        if arguments.show_prompt:
            await show_prompt(setup, setup.reader(github), request, client)
            return 0
        client = client or await _temporary_service(setup, settings, github, stack)
        follower = Follower(client, request, tell)
        report = await _follow(follower, Workflows(client, settings.ozflow_task_queue))
        status = _conclude(report, arguments)
        return _INTERRUPTED if status and follower.is_cancelling else status


def _require_same_site(arguments: Arguments, settings: RunSettings) -> None:
    """Another GitHub may have a repository of the same name."""
    site = urlsplit(site_url(str(settings.github_api_base_url))).netloc
    if arguments.host and arguments.host.lower() != site:
        raise UsageError(f"That address is on {arguments.host}, but GITHUB_API_BASE_URL is that of {site}.")


def _github(settings: RunSettings) -> Connection:
    address, app_id, key = (
        str(settings.github_api_base_url),
        settings.oz_github_app_id,
        settings.oz_github_app_private_key,
    )
    if app_id and key:
        return GitHubApp(address, app_id, key, settings.gh_app_slug)
    assert settings.github_token, "loading the settings has checked this"
    return GitHubToken(address, settings.github_token)


async def _request(arguments: Arguments, settings: RunSettings, github: Connection) -> Request:
    names = await github.identify(settings.names)
    subject = await find_subject(github, arguments.repo, arguments.number)
    if subject.is_pull != (arguments.role in _ON_PULL_REQUESTS):
        wanted = "an issue" if subject.is_pull else "a pull request"
        raise UsageError(f"{arguments.role} takes {wanted}, and {subject} is not one.")
    return Request(
        subject=subject,
        delivery=f"by-hand-{uuid4().hex[:12]}",
        trigger=Trigger.MANUAL,
        sender=names.acting_as or GHOST,
        role=arguments.role,
        manual=arguments.manual,
    )


async def _running_service(settings: RunSettings, harness: RuntimeName | None) -> Client | None:
    """Where the App's service runs, the request takes its turn among the others on that issue."""
    address, queue = settings.temporal_address, settings.ozflow_task_queue
    try:
        client = await connect(
            settings if address else settings.for_embedded_temporal(),
            address or f"127.0.0.1:{settings.ozflow_temporal_port}",
        )
        is_served = await _has_worker(client, queue, TaskQueueType.TASK_QUEUE_TYPE_WORKFLOW)
    except (RuntimeError, RPCError) as error:
        if address:
            raise StartupError(f"Temporal at {address} is not available: {error}") from None
        return None
    if address and not is_served:
        raise StartupError(f"No ozflow worker is connected to Temporal at {address}.")
    if is_served and harness:
        queue = watch_queue(queue) if harness == "oz" else harness_queue(queue, harness)
        if not await _has_worker(client, queue, TaskQueueType.TASK_QUEUE_TYPE_ACTIVITY):
            raise StartupError(f"No worker of the running service has the {harness} harness and its key.")
    return client if is_served else None


async def _has_worker(client: Client, queue: str, kind: TaskQueueType.ValueType) -> bool:
    described = await client.workflow_service.describe_task_queue(
        DescribeTaskQueueRequest(
            namespace=client.namespace, task_queue=TaskQueue(name=queue), task_queue_type=kind
        )
    )
    return bool(described.pollers)


async def _temporary_service(
    setup: Setup, settings: RunSettings, github: Connection, stack: AsyncExitStack
) -> Client:
    cli = await find_temporal_cli(settings.ozflow_temporal_cli)
    folder = Path(stack.enter_context(TemporaryDirectory(prefix="ozflow-run-")))
    server = await stack.enter_async_context(embedded_temporal(cli, folder, unused_port(), None))
    client = await ready_client(settings.for_embedded_temporal(), server.address, asyncio.Event())
    assert client, "only a stop ends the wait without one"
    await stack.enter_async_context(working(setup, client, github))
    return client


async def _follow(follower: Follower, workflows: Workflows) -> RunReport | None:
    """An interrupt cancels the run and waits, so that no agent is left running. A second does not wait."""
    following = asyncio.current_task()
    assert following

    def interrupt() -> None:
        if follower.is_cancelling:
            following.cancel()
        else:
            follower.is_cancelling = True
            tell("Cancelling the run. Interrupt again to leave without waiting for that.")

    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        asyncio.get_running_loop().add_signal_handler(number, interrupt)
    await workflows.deliver(follower.request)
    return await follower.until_done()


def _conclude(report: RunReport | None, arguments: Arguments) -> int:
    if report is None:
        return 1
    if report.outcome is Outcome.DIVERTED:
        tell("The change was not pushed. The run's comment says why, and offers it another way.")
    if report.cost_usd is not None:
        tell(f"The run cost ${report.cost_usd:.2f} on {report.harness}.")
    if arguments.manual.dry_run:
        tell("Dry run: nothing was written to GitHub.")
    elif report.result_url:
        sys.stdout.write(f"{report.result_url}\n")
    return 0 if report.outcome is Outcome.DELIVERED else 1
