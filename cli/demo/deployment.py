"""Real ozflow processes beside the stand-ins, for the demo, the tests and the benchmarks."""

import asyncio
import os
import re
import sys
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self, TypeVar

import httpx
from temporalio.client import Client
from temporalio.contrib.pydantic import pydantic_data_converter
from temporalio.service import RPCError, RPCStatusCode

from domain.events import Subject
from settings.loading import StartupError
from standins.github.model import Pull, Repo
from standins.github.webhooks import loopback_client
from standins.stack import Standins
from workflows.subjects import SubjectStatus, SubjectWorkflow

T = TypeVar("T")
# The first start may have to install the Temporal CLI.
_START_SECONDS = 600
# What it takes to run Python and to find or install the Temporal CLI and bubblewrap.
_INHERITED = re.compile(
    r"PATH|HOME|TMPDIR|LANG|PYTHON\w+|XDG_\w+|(?:CONDA|MAMBA)\w*|SSL_CERT_\w+|\w+_CA_BUNDLE|(?i:https?_proxy)"
    r"|OZFLOW_TEMPORAL_CLI|OZFLOW_BUBBLEWRAP"
)


async def until(look: Callable[[], Awaitable[T | None]], seconds: float = 60) -> T:
    pause = 0.02
    async with asyncio.timeout(seconds):
        while not (found := await look()):  # noqa: ASYNC110
            await asyncio.sleep(pause := min(pause * 1.5, 0.1))
        return found


@dataclass
class Process:
    """One `ozflow` command. It sees none of the user's own settings, so it cannot reach a live service."""

    handle: asyncio.subprocess.Process
    log: Path

    @classmethod
    async def start(cls, command: str, settings: dict[str, str], directory: Path) -> Self:
        inherited = {name: value for name, value in os.environ.items() if _INHERITED.fullmatch(name)}
        log = directory / f"{command}.log"
        with log.open("ab") as output:
            handle = await asyncio.create_subprocess_exec(
                *(sys.executable, "-m", "cli", command),
                env={**inherited, "NO_PROXY": "127.0.0.1", "no_proxy": "127.0.0.1", **settings},
                cwd=directory,
                stdin=asyncio.subprocess.DEVNULL,
                stdout=output,
                stderr=output,
            )
        return cls(handle, log)

    async def answers(self, url: str) -> None:
        async def is_up() -> bool:
            if self.handle.returncode is not None:
                raise StartupError(f"ozflow did not start:\n{self.log.read_text()[-3000:]}")
            with suppress(httpx.TransportError):
                return (await http.get(url)).is_success
            return False

        async with loopback_client() as http:
            await until(is_up, _START_SECONDS)

    async def stop(self, *, kill: bool = False) -> int:
        with suppress(ProcessLookupError):
            (self.handle.kill if kill else self.handle.terminate)()
        return await self.handle.wait()


@dataclass
class Deployment:
    standins: Standins
    directory: Path
    settings: dict[str, str]
    service: Process
    temporal: Client

    @classmethod
    @asynccontextmanager
    async def start(
        cls,
        directory: Path,
        settings: dict[str, str] | None = None,
        agent_seconds: float = 0,
        latency_ms: float = 0,
    ) -> AsyncIterator[Self]:
        async with Standins.start(directory, agent_seconds=agent_seconds, latency_ms=latency_ms) as standins:
            settings = standins.env | (settings or {})
            address = settings.get("TEMPORAL_ADDRESS") or f"127.0.0.1:{settings['OZFLOW_TEMPORAL_PORT']}"
            temporal = await Client.connect(address, data_converter=pydantic_data_converter, lazy=True)
            deployment = cls(
                standins, directory, settings, await Process.start("serve", settings, directory), temporal
            )
            try:
                await deployment.service.answers(f"{standins.gateway_url}/readyz")
                yield deployment
            finally:
                await deployment.service.stop()

    @property
    def ui_url(self) -> str:
        return f"http://127.0.0.1:{self.settings['OZFLOW_TEMPORAL_UI_PORT']}"

    async def restart(self) -> None:
        self.service = await Process.start("serve", self.settings, self.directory)
        await self.service.answers(f"{self.standins.gateway_url}/readyz")

    def workflow_id(self, repo: Repo, number: int) -> str:
        is_pull = isinstance(repo.issues[number], Pull)
        return Subject(
            installation_id=0, repo_id=repo.id, repo="", number=number, is_pull=is_pull
        ).workflow_id

    async def status(self, repo: Repo, number: int) -> SubjectStatus | None:
        try:
            return await self.temporal.get_workflow_handle(self.workflow_id(repo, number)).query(
                SubjectWorkflow.status
            )
        except RPCError as error:
            if error.status is not RPCStatusCode.NOT_FOUND:
                raise
            return None

    async def is_idle(self, repo: Repo) -> bool:
        """Every webhook is answered and no workflow has work. One may pass work to another, so look twice."""
        webhooks = self.standins.github.webhooks
        await webhooks.settled(repo)
        sent = webhooks.deliveries(repo)
        numbers = list(dict.fromkeys(delivery.number for delivery in reversed(sent) if delivery.number))
        for number in [*numbers, *numbers][: 2 * len(numbers) - 1]:
            status = await self.status(repo, number)
            if status and (status.serving or status.waiting):
                return False
        return len(webhooks.deliveries(repo)) == len(sent)

    async def settle(self, repo: Repo, seconds: float = 60) -> None:
        await until(lambda: self.is_idle(repo), seconds)
