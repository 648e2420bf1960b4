"""The long-running commands: what each one starts, and how it stops."""

import asyncio
import signal
import sys
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack
from dataclasses import replace
from typing import TypeVar

import structlog

from activities.github.app import GitHubApp
from cli.logs import configure_logs
from gateway.service import listen, run_gateway
from settings.loading import StartupError, load
from settings.models import (
    ClusterGatewaySettings,
    ClusterWorkerSettings,
    ServeSettings,
    Settings,
    WorkerSettings,
)
from worker.embedded import EmbeddedTemporalError, embedded_temporal
from worker.jobs import possible_jobs, require_runnable
from worker.namespace import ready_client
from worker.service import Setup, working
from worker.temporal_cli import TemporalCliError, find_temporal_cli

SettingsT = TypeVar("SettingsT", bound=Settings)

log = structlog.get_logger()


def serve() -> None:
    _main(ServeSettings, _serve)


def gateway() -> None:
    _main(ClusterGatewaySettings, _gateway)


def worker() -> None:
    _main(ClusterWorkerSettings, _worker)


async def _serve(settings: ServeSettings, stack: AsyncExitStack, stopping: asyncio.Event) -> None:
    setup = _setup(settings)
    listener = stack.enter_context(listen(settings))
    address, embedded = settings.temporal_address, None
    if address is None:
        embedded = await stack.enter_async_context(
            embedded_temporal(
                await find_temporal_cli(settings.ozflow_temporal_cli),
                settings.ozflow_state_dir,
                settings.ozflow_temporal_port,
                settings.ozflow_temporal_ui_port,
            )
        )
        address = embedded.address
        settings = settings.for_embedded_temporal()
        log.info("embedded Temporal ready", ui=embedded.ui_url, state=str(settings.ozflow_state_dir))

    async def outlive_temporal() -> None:
        if embedded:
            await embedded.wait()
            raise StartupError(f"The embedded Temporal server stopped. Its log ends:\n{embedded.log_tail()}")

    app = _github(settings, stack)
    async with asyncio.TaskGroup() as tasks:
        tasks.create_task(run_gateway(settings, listener, address, app, stopping))
        tasks.create_task(_work(replace(setup, settings=settings), address, app, stopping))
        guard = tasks.create_task(outlive_temporal())
        await stopping.wait()
        guard.cancel()


async def _gateway(settings: ClusterGatewaySettings, stack: AsyncExitStack, stopping: asyncio.Event) -> None:
    listener = stack.enter_context(listen(settings))
    app = None if settings.gh_app_slug else _github(settings, stack)
    await run_gateway(settings, listener, settings.temporal_address, app, stopping)


async def _worker(settings: ClusterWorkerSettings, stack: AsyncExitStack, stopping: asyncio.Event) -> None:
    await _work(_setup(settings), settings.temporal_address, _github(settings, stack), stopping)


def _setup(settings: WorkerSettings) -> Setup:
    setup = Setup.of(settings)
    require_runnable(possible_jobs(setup.policy), settings, setup.host)
    return setup


async def _work(setup: Setup, address: str, app: GitHubApp, stopping: asyncio.Event) -> None:
    if client := await ready_client(setup.settings, address, stopping):
        async with working(setup, client, app):
            await stopping.wait()


def _github(settings: Settings, stack: AsyncExitStack) -> GitHubApp:
    app_id, key = settings.oz_github_app_id, settings.oz_github_app_private_key
    assert app_id and key, "loading the settings has checked this"  # noqa: PT018
    app = GitHubApp(str(settings.github_api_base_url), app_id, key, settings.gh_app_slug)
    stack.push_async_callback(app.aclose)
    return app


def _main(
    model: type[SettingsT], service: Callable[[SettingsT, AsyncExitStack, asyncio.Event], Awaitable[None]]
) -> None:
    async def until_stopped(settings: SettingsT) -> None:
        stopping = asyncio.Event()
        for number in (signal.SIGINT, signal.SIGTERM):
            asyncio.get_running_loop().add_signal_handler(number, stopping.set)
        async with AsyncExitStack() as stack:
            await service(settings, stack, stopping)

    try:
        settings = load(model)
        configure_logs(settings.ozflow_log_format)
        # Not uvloop: it forks to start a process, and beside Temporal's threads the child can hang for good.
        asyncio.run(until_stopped(settings))
    except* (StartupError, EmbeddedTemporalError, TemporalCliError) as group:
        error: BaseException = group
        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        sys.stderr.write(f"{error}\n")
        sys.exit(1)
