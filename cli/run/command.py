"""`ozflow run`: one role, by hand, through the same workflows as a webhook."""

import asyncio
import signal
import sys
from contextlib import AsyncExitStack, suppress
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from uuid import uuid4

from temporalio.api.enums.v1 import TaskQueueType
from temporalio.api.taskqueue.v1 import TaskQueue
from temporalio.api.workflowservice.v1 import DescribeTaskQueueRequest
from temporalio.client import Client
from temporalio.exceptions import ApplicationError
from temporalio.service import RPCError

from activities.github.app import GitHubApp
from activities.github.connection import Connection
from activities.github.lookup import find_subject
from activities.github.token import GitHubToken
from cli.logs import configure_logs
from cli.run.arguments import Arguments, UsageError
from cli.run.following import Follower
from cli.run.preview import inert, printing_applier, show_prompt
from domain.events import Request, Role, Trigger
from domain.journal import Outcome
from domain.people import GHOST
from domain.runs import RunReport
from domain.text.compose import one_line
from harness.turn import Blocked, Event, Said, UsedTool
from settings.loading import StartupError, load
from settings.models import RunSettings
from worker.embedded import EmbeddedTemporalError, embedded_temporal, unused_port
from worker.jobs import require_runnable
from worker.namespace import ready_client
from worker.service import Setup, working
from worker.temporal_cli import TemporalCliError, find_temporal_cli
from workflows.client import Workflows, connect

_ON_PULL_REQUESTS = (Role.REVIEW, Role.RESPOND, Role.VERIFY)
_INTERRUPTED = 130


def run_by_hand(arguments: Arguments) -> int:
    try:
        settings = load(RunSettings)
        configure_logs(settings.ozflow_log_format, quiet=True)
        if arguments.skills:
            settings = settings.model_copy(update={"ozflow_skills_dir": arguments.skills})
        return asyncio.run(_run(arguments, settings))
    except (StartupError, EmbeddedTemporalError, TemporalCliError) as error:
        tell(str(error))
    except ApplicationError as error:
        tell(error.message)
    except (KeyboardInterrupt, asyncio.CancelledError):
        return _INTERRUPTED
    return 1


def tell(line: str) -> None:
    sys.stderr.write(f"{inert(line)}\n")


async def _run(arguments: Arguments, settings: RunSettings) -> int:
    applier = printing_applier if arguments.manual.dry_run else None
    setup = replace(Setup.of(settings), config=arguments.config, listener=_narrate, applier=applier)
    async with AsyncExitStack() as stack:
        github = _github(settings)
        stack.push_async_callback(github.aclose)
        shares = isinstance(github, GitHubApp) and not (arguments.is_local or arguments.show_prompt)
        client = await _running_service(settings) if shares else None
        if client is None and not arguments.show_prompt:
            require_runnable([setup.policy.job(arguments.role, arguments.manual.job)], settings, setup.host)
        request = await _request(arguments, settings, github)
        if arguments.show_prompt:
            await show_prompt(setup, setup.reader(github), request)
            return 0
        client = client or await _temporary_service(setup, settings, github, stack)
        await Workflows(client, settings.ozflow_task_queue).deliver(request)
        return _conclude(await _follow(Follower(client, request, tell)), arguments)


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


async def _running_service(settings: RunSettings) -> Client | None:
    """Where the App's service runs, the request takes its turn among the others on that issue."""
    address = settings.temporal_address
    try:
        client = await connect(
            settings if address else settings.for_embedded_temporal(),
            address or f"127.0.0.1:{settings.ozflow_temporal_port}",
        )
        queue = await client.workflow_service.describe_task_queue(
            DescribeTaskQueueRequest(
                namespace=client.namespace,
                task_queue=TaskQueue(name=settings.ozflow_task_queue),
                task_queue_type=TaskQueueType.TASK_QUEUE_TYPE_WORKFLOW,
            )
        )
    except (RuntimeError, RPCError) as error:
        if address:
            raise StartupError(f"Temporal at {address} is not available: {error}") from None
        return None
    if address and not queue.pollers:
        raise StartupError(f"No ozflow worker is connected to Temporal at {address}.")
    return client if queue.pollers else None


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


async def _follow(follower: Follower) -> RunReport | None:
    """An interrupt cancels the run and waits, so that no agent is left running. A second does not wait."""
    loop, interrupted = asyncio.get_running_loop(), asyncio.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        loop.add_signal_handler(number, interrupted.set)
    following = asyncio.create_task(follower.until_done())

    async def until_interrupted() -> None:
        waiting = asyncio.create_task(interrupted.wait())
        await asyncio.wait([following, waiting], return_when=asyncio.FIRST_COMPLETED)
        waiting.cancel()
        interrupted.clear()

    await until_interrupted()
    if not following.done() and follower.run_id:
        tell("Cancelling the run.")
        with suppress(RPCError):
            await follower.client.get_workflow_handle(follower.run_id).cancel()
        await until_interrupted()
    following.cancel()
    return await following


def _narrate(_: Request, event: Event) -> None:
    match event:
        case Said(text):
            tell(f"  {one_line(text)[:200]}")
        case UsedTool(name, detail):
            tell(f"  {name}: {one_line(detail)[:160]}")
        case Blocked(reason):
            tell(f"  blocked: {reason}")


def _conclude(report: RunReport | None, arguments: Arguments) -> int:
    if report is None:
        return 1
    if report.cost_usd is not None:
        tell(f"The run cost ${report.cost_usd:.2f} on {report.harness}.")
    if arguments.manual.dry_run:
        tell("Dry run: nothing was written to GitHub.")
    elif report.result_url:
        sys.stdout.write(f"{report.result_url}\n")
    return 0 if report.outcome is Outcome.DELIVERED else 1
