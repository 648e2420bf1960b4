"""Runs the gateway."""

import asyncio
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from itertools import count

import structlog
import uvicorn
from temporalio.exceptions import ApplicationError

from activities.errors import FinalError
from activities.github.app import CredentialsError, GitHubApp
from domain.names import Names
from domain.waiting import backoff
from gateway.app import create_app
from settings.loading import StartupError
from settings.models import GatewaySettings
from workflows.client import Workflows, connect

log = structlog.get_logger()


class _Server(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """The command owns the signals, since it has more than this server to stop."""
        yield


def listen(settings: GatewaySettings) -> socket.socket:
    host, port = settings.ozflow_host, settings.ozflow_port
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except OSError as error:
        raise StartupError(
            f"Cannot listen on {host}:{port} (OZFLOW_HOST, OZFLOW_PORT): {error.strerror}"
        ) from None
    # Connections inherit this. asyncio sets it only on sockets of its own, and without it answers lag 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


async def run_gateway(
    settings: GatewaySettings,
    listener: socket.socket,
    address: str,
    app: GitHubApp | None,
    stopping: asyncio.Event,
) -> None:
    names = settings.names
    workflows = Workflows(await connect(settings, address, lazy=True), settings.ozflow_task_queue)
    web = create_app(settings.oz_github_webhook_secret.get_secret_value(), lambda: names, workflows)
    server = _Server(
        uvicorn.Config(web, log_config=None, access_log=False, lifespan="off", timeout_graceful_shutdown=10)
    )

    async def learn_slug() -> None:
        nonlocal names
        if app and names.app_slug is None:
            names = await _with_slug(names, app)

    async with asyncio.TaskGroup() as tasks:
        learning = tasks.create_task(learn_slug())
        await asyncio.wait([learning], timeout=2)
        tasks.create_task(server.serve([listener]))
        log.info("gateway ready", webhook=f"http://{settings.ozflow_host}:{settings.ozflow_port}/api/webhook")
        await stopping.wait()
        learning.cancel()
        server.should_exit = True


async def _with_slug(names: Names, app: GitHubApp) -> Names:
    """An outage of GitHub's API must not keep the gateway from taking deliveries, so this waits it out."""
    failures = count()
    while True:
        try:
            return await app.identify(names)
        except (CredentialsError, FinalError) as error:
            raise StartupError(
                f"{error.message}\nThe API is taken to be {app.api_url} (GITHUB_API_BASE_URL)."
            ) from None
        except ApplicationError as error:
            log.warning("cannot read the App's name yet", cause=error.message)
            await asyncio.sleep(
                backoff(timedelta(seconds=1), next(failures), timedelta(minutes=1)).total_seconds()
            )
