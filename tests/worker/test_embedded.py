"""The embedded server, with the real Temporal CLI and real processes."""

import asyncio
import os
import signal
import socket
import sys
from collections.abc import AsyncIterator
from contextlib import ExitStack, asynccontextmanager
from datetime import timedelta
from pathlib import Path

import httpx
import pytest
from temporalio.api.workflowservice.v1 import DescribeNamespaceRequest
from temporalio.client import Client, WorkflowExecutionStatus

from worker import embedded
from worker.embedded import EmbeddedTemporalError, embedded_temporal
from worker.temporal_cli import find_temporal_cli

PARENT = """
import asyncio, signal, sys
from pathlib import Path
from temporalio.client import Client
from worker.embedded import embedded_temporal

async def main(cli, state_dir, port, ui_port):
    interrupted = asyncio.Event()
    asyncio.get_running_loop().add_signal_handler(signal.SIGINT, interrupted.set)
    async with embedded_temporal(Path(cli), Path(state_dir), int(port), int(ui_port)) as server:
        print(server.process_group, flush=True)
        await interrupted.wait()
        client = await Client.connect(server.address)
        await client.start_workflow("Any", id="while-draining", task_queue="none")

asyncio.run(main(*sys.argv[1:]))
"""


@pytest.fixture(scope="module")
async def cli() -> Path:
    configured = os.environ.get("OZFLOW_TEMPORAL_CLI")
    return await find_temporal_cli(Path(configured) if configured else None)


def free_ports(count: int) -> list[int]:
    with ExitStack() as stack:
        listeners = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        return [listener.getsockname()[1] for listener in listeners]


def fake_cli(folder: Path, script: str) -> Path:
    path = folder / "fake-temporal"
    path.write_text(f"#!/bin/sh\n{script}\n")
    path.chmod(0o755)
    return path


def is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


async def status_of(address: str, workflow_id: str) -> WorkflowExecutionStatus | None:
    client = await Client.connect(address)
    return (await client.get_workflow_handle(workflow_id).describe()).status


@asynccontextmanager
async def ozflow_process(*arguments: object) -> AsyncIterator[tuple[asyncio.subprocess.Process, int]]:
    """A process that leads its own group, as in a terminal, and the process group of its ready server."""
    parent = await asyncio.create_subprocess_exec(
        *(sys.executable, "-c", PARENT, *map(str, arguments)),
        stdout=asyncio.subprocess.PIPE,
        start_new_session=True,
    )
    try:
        yield parent, int(await parent.stdout.readline())
    finally:
        if parent.returncode is None:
            parent.kill()
        await parent.wait()


async def test_it_serves_a_private_folder_with_a_month_of_history_and_then_stops(cli, tmp_path):
    port, ui_port = free_ports(2)
    state_dir = tmp_path / "new folder" / "state"
    async with embedded_temporal(cli, state_dir, port, ui_port) as server, httpx.AsyncClient() as http:
        client = await Client.connect(server.address)
        namespace = await client.workflow_service.describe_namespace(
            DescribeNamespaceRequest(namespace="default")
        )
        assert namespace.config.workflow_execution_retention_ttl.ToTimedelta() == timedelta(days=30)
        assert (await http.get(server.ui_url)).status_code == 200
        assert state_dir.stat().st_mode & 0o777 == 0o700
        assert (state_dir / "temporal.db-wal").exists()
    assert not is_listening(port)
    assert not is_listening(ui_port)


async def test_a_folder_serves_one_ozflow_at_a_time(cli, tmp_path, monkeypatch):
    monkeypatch.setattr(embedded, "LOCK_SECONDS", 0.1)
    port, other_port = free_ports(2)
    async with embedded_temporal(cli, tmp_path, port, None) as server:
        assert server.ui_url is None
        with pytest.raises(EmbeddedTemporalError, match="Another ozflow is using"):
            await embedded_temporal(cli, tmp_path, other_port, None).__aenter__()


async def test_a_port_that_a_dying_server_still_holds_is_waited_for(cli, tmp_path):
    [port] = free_ports(1)
    asyncio.get_running_loop().call_soon(socket.create_server(("127.0.0.1", port)).close)
    async with embedded_temporal(cli, tmp_path, port, None) as server:
        assert server.address == f"127.0.0.1:{port}"


@pytest.mark.parametrize("taken", [0, 1])
async def test_a_port_in_use_is_named(cli, tmp_path, taken):
    ports = free_ports(2)
    with (
        socket.create_server(("127.0.0.1", ports[taken])),
        pytest.raises(EmbeddedTemporalError, match=f"127.0.0.1:{ports[taken]}: Address already in use"),
    ):
        await embedded_temporal(cli, tmp_path, *ports).__aenter__()


async def test_a_server_that_dies_at_start_shows_its_log_and_saw_no_secret(tmp_path, monkeypatch):
    monkeypatch.setenv("GITHUB_WEBHOOK_SECRET", "private")
    monkeypatch.setenv("TEMPORAL_API_KEY", "private")
    dying = fake_cli(tmp_path, "env; echo disk is full >&2; exit 3")
    with pytest.raises(EmbeddedTemporalError, match=r"(?s)exited with status 3.*disk is full$"):
        await embedded_temporal(dying, tmp_path, *free_ports(2)).__aenter__()

    environment = (tmp_path / "temporal.log").read_text()
    assert "TEMPORAL_VERSION_CHECK_DISABLED=1" in environment
    assert "=private" not in environment


async def test_a_server_that_hangs_and_ignores_sigterm_is_killed(tmp_path, monkeypatch):
    monkeypatch.setattr(embedded, "START_SECONDS", 1)
    hanging = fake_cli(tmp_path, "trap '' TERM; echo $$; exec sleep 60")
    with pytest.raises(EmbeddedTemporalError, match="was not ready"):
        await embedded_temporal(hanging, tmp_path, *free_ports(2)).__aenter__()
    with pytest.raises(ProcessLookupError):
        os.kill(int((tmp_path / "temporal.log").read_text()), 0)


async def test_wait_returns_when_the_server_dies(cli, tmp_path):
    announcing = fake_cli(tmp_path, f'echo $$ > "$0.pid"; exec "{cli}" "$@"')
    async with embedded_temporal(announcing, tmp_path, free_ports(1)[0], None) as server:
        os.kill(int(announcing.with_suffix(".pid").read_text()), signal.SIGKILL)
        assert await server.wait() == 128 + signal.SIGKILL


async def test_a_killed_guard_leaves_no_server(cli, tmp_path):
    [port] = free_ports(1)
    async with embedded_temporal(cli, tmp_path, port, None) as server:
        os.kill(server.process_group, signal.SIGKILL)
        await server.wait()
    async with embedded_temporal(cli, tmp_path, port, None):
        assert is_listening(port)


async def test_ctrl_c_leaves_the_server_to_the_draining_parent(cli, tmp_path):
    port, ui_port = free_ports(2)
    async with ozflow_process(cli, tmp_path, port, ui_port) as (parent, server_group):
        assert os.getsid(server_group) != os.getsid(parent.pid)
        os.killpg(parent.pid, signal.SIGINT)
        assert await parent.wait() == 0
    assert not is_listening(port)


async def test_after_kill_9_the_next_start_gets_the_folder_the_ports_and_the_history(cli, tmp_path):
    port, ui_port = free_ports(2)
    async with ozflow_process(cli, tmp_path, port, ui_port) as (parent, _):
        client = await Client.connect(f"127.0.0.1:{port}")
        await client.start_workflow("Any", id="acknowledged", task_queue="none")
        parent.kill()
        async with embedded_temporal(cli, tmp_path, port, ui_port) as server:
            assert await status_of(server.address, "acknowledged") == WorkflowExecutionStatus.RUNNING
