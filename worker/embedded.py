"""The embedded Temporal server: `temporal server start-dev` on loopback, with its state in one folder."""

import asyncio
import errno
import fcntl
import os
import signal
import socket
import subprocess
import sys
import time
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path
from typing import IO

from temporalio.api.namespace.v1 import NamespaceConfig
from temporalio.api.workflowservice.v1 import DescribeNamespaceRequest, UpdateNamespaceRequest
from temporalio.service import ConnectConfig, RPCError, ServiceClient

from worker import server_guard

HOST = "127.0.0.1"
NAMESPACE = "default"
RETENTION = timedelta(days=30)
START_SECONDS = 60
LOCK_SECONDS = server_guard.GRACE_SECONDS + 3
PORT_SECONDS = 2
POLL_SECONDS = 0.02
RPC_TIMEOUT = timedelta(seconds=5)
LOG_TAIL_BYTES = 2000
INHERITED_VARIABLES = ("HOME", "PATH", "TMPDIR")

# FULL, because a webhook that was acknowledged must outlast a power cut.
SQLITE_PRAGMAS = ("journal_mode=WAL", "synchronous=FULL")
DYNAMIC_CONFIG = (
    "frontend.enableServerVersionCheck=false",
    # The defaults suit a cluster of many shards. On one they add 50 ms to each step and 1 s to each timer.
    "history.transferProcessorMaxPollRPS=1000",
    "history.timerProcessorMaxPollRPS=1000",
    'history.timerProcessorMaxTimeShift="10ms"',
    "system.enableActivityEagerExecution=true",
)


class EmbeddedTemporalError(Exception):
    """The server could not start. The message says why."""


@dataclass(frozen=True)
class EmbeddedTemporal:
    address: str
    ui_url: str | None
    log_path: Path
    _guard: asyncio.subprocess.Process

    @property
    def process_group(self) -> int:
        return self._guard.pid

    async def wait(self) -> int:
        """Returns the exit status if the server exits."""
        return await self._guard.wait()

    def log_tail(self) -> str:
        with self.log_path.open("rb") as log:
            log.seek(max(0, self.log_path.stat().st_size - LOG_TAIL_BYTES))
            return log.read().decode(errors="replace").strip()


@asynccontextmanager
async def embedded_temporal(
    cli: Path, state_dir: Path, port: int, ui_port: int | None
) -> AsyncIterator[EmbeddedTemporal]:
    """A ready server, which stops when the block ends or this process dies. No `ui_port`, no UI."""
    async with AsyncExitStack() as stack:
        lock = stack.enter_context(_open_lock(state_dir))
        await _acquire(lock, state_dir)
        await _require_free_ports(port, ui_port)
        log_path = state_dir / "temporal.log"
        guard = await _spawn(_command(cli, state_dir, port, ui_port), log_path, lock)
        stack.push_async_callback(_stop, guard)
        ui_url = None if ui_port is None else f"http://{HOST}:{ui_port}"
        server = EmbeddedTemporal(f"{HOST}:{port}", ui_url, log_path, guard)
        await _until_ready(server, guard)
        yield server


def _open_lock(state_dir: Path) -> IO[bytes]:
    try:
        state_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        state_dir.chmod(0o700)
        return (state_dir / "temporal.lock").open("ab")
    except OSError as error:
        raise EmbeddedTemporalError(
            f"Cannot use {state_dir} as the state folder: {error.strerror}."
        ) from error


async def _acquire(lock: IO[bytes], state_dir: Path) -> None:
    """Waits a little, since the server of an ozflow that was just killed holds the lock until it is gone."""
    deadline = time.monotonic() + LOCK_SECONDS
    while time.monotonic() < deadline:
        # Not `filelock`, which hides the descriptor that the server has to inherit.
        with suppress(BlockingIOError):
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            return
        await asyncio.sleep(POLL_SECONDS)
    raise EmbeddedTemporalError(
        f"Another ozflow is using {state_dir}. Stop it, or choose another state folder."
    )


async def _require_free_ports(port: int, ui_port: int | None) -> None:
    if port == ui_port:
        raise EmbeddedTemporalError(f"Temporal and its UI cannot share port {port}.")
    for purpose, number in (("Temporal", port), ("Temporal's UI", ui_port)):
        if number is None:
            continue
        if not 0 < number < 65536:
            raise EmbeddedTemporalError(f"{purpose} needs a port from 1 to 65535, not {number}.")
        try:
            await _until_free(number)
        except OSError as error:
            reason = os.strerror(error.errno) if error.errno else error
            raise EmbeddedTemporalError(
                f"{purpose} cannot listen on {HOST}:{number}: {reason}. Free that port, or choose another."
            ) from error


async def _until_free(port: int) -> None:
    """A server that was just killed lets go of its lock a moment before its ports."""
    deadline = time.monotonic() + PORT_SECONDS
    while True:
        try:
            return socket.create_server((HOST, port)).close()
        except OSError as error:
            if error.errno != errno.EADDRINUSE or time.monotonic() > deadline:
                raise
        await asyncio.sleep(POLL_SECONDS)


def _command(cli: Path, state_dir: Path, port: int, ui_port: int | None) -> list[str]:
    return [
        str(cli),
        "server",
        "start-dev",
        f"--ip={HOST}",
        f"--port={port}",
        *(["--headless"] if ui_port is None else [f"--ui-ip={HOST}", f"--ui-port={ui_port}"]),
        f"--db-filename={state_dir / 'temporal.db'}",
        "--log-level=warn",
        *(f"--sqlite-pragma={pragma}" for pragma in SQLITE_PRAGMAS),
        *(f"--dynamic-config-value={value}" for value in DYNAMIC_CONFIG),
    ]


def _open_log(log_path: Path) -> IO[bytes]:
    with suppress(FileNotFoundError):
        log_path.replace(log_path.with_suffix(".previous.log"))
    return log_path.open("ab")


async def _spawn(command: list[str], log_path: Path, lock: IO[bytes]) -> asyncio.subprocess.Process:
    environment = {name: os.environ[name] for name in INHERITED_VARIABLES if name in os.environ}
    with _open_log(log_path) as log:
        return await asyncio.create_subprocess_exec(
            *(sys.executable, "-I", "-S", server_guard.__file__, *command),
            stdin=subprocess.PIPE,
            stdout=log,
            stderr=log,
            env={**environment, "TEMPORAL_VERSION_CHECK_DISABLED": "1"},
            pass_fds=[lock.fileno()],
            # Out of reach of the terminal's Ctrl-C, because the worker needs the server while it drains.
            start_new_session=True,
        )


async def _stop(guard: asyncio.subprocess.Process) -> None:
    if guard.stdin is not None:
        guard.stdin.close()
    guard_was_killed = await guard.wait() < 0
    if guard_was_killed:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(guard.pid, signal.SIGKILL)


async def _until_ready(server: EmbeddedTemporal, guard: asyncio.subprocess.Process) -> None:
    deadline = time.monotonic() + START_SECONDS
    while guard.returncode is None and time.monotonic() < deadline:
        # The SDK raises RuntimeError for a refused connection.
        with suppress(RuntimeError, RPCError):
            await _prepare_namespace(server.address)
            return
        await asyncio.sleep(POLL_SECONDS)
    what_happened = (
        f"was not ready after {START_SECONDS} s"
        if guard.returncode is None
        else f"exited with status {guard.returncode} as it started"
    )
    raise EmbeddedTemporalError(
        f"The Temporal server {what_happened}. The end of {server.log_path}:\n{server.log_tail()}"
    )


async def _prepare_namespace(address: str) -> None:
    service = (await ServiceClient.connect(ConnectConfig(target_host=address))).workflow_service
    namespace = await service.describe_namespace(
        DescribeNamespaceRequest(namespace=NAMESPACE), timeout=RPC_TIMEOUT
    )
    if namespace.config.workflow_execution_retention_ttl.ToTimedelta() != RETENTION:
        config = NamespaceConfig()
        config.workflow_execution_retention_ttl.FromTimedelta(RETENTION)
        await service.update_namespace(
            UpdateNamespaceRequest(namespace=NAMESPACE, config=config), timeout=RPC_TIMEOUT
        )


def unused_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])
