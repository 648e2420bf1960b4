"""Serves an ASGI app on loopback, inside the running event loop."""

import asyncio
import secrets
import socket
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress

import uvicorn
from starlette.types import ASGIApp

_UNASSIGNED = range(10_240, 32_768)
LOOPBACK = "127.0.0.1"


def loopback_socket(port: int = 0) -> socket.socket:
    """Bind now, so that an app can be told its own address before it is served."""
    # asyncio sets TCP_NODELAY only on sockets that name their protocol; without it replies stall for 40 ms.
    listener = socket.socket(socket.AF_INET, socket.SOCK_STREAM, socket.IPPROTO_TCP)
    listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    listener.bind((LOOPBACK, port))
    return listener


def url_of(listener: socket.socket) -> str:
    return f"http://{LOOPBACK}:{listener.getsockname()[1]}"


def free_port() -> int:
    return free_ports(1)[0]


def free_ports(count: int) -> list[int]:
    """From below the range that the system hands out, so that they stay free while a service restarts."""
    ports: set[int] = set()
    while len(ports) < count:
        with suppress(OSError), socket.create_server((LOOPBACK, secrets.choice(_UNASSIGNED))) as probe:
            ports.add(probe.getsockname()[1])
    return list(ports)


class _GuestServer(uvicorn.Server):
    """Leaves signals to whoever owns the process."""

    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        yield


@asynccontextmanager
async def serve(app: ASGIApp, listener: socket.socket | None = None) -> AsyncIterator[str]:
    """Yield the app's base URL. Connections are accepted from the moment that the block starts."""
    listener = listener or loopback_socket()
    config = uvicorn.Config(
        app,
        lifespan="off",
        ws="none",
        log_config=None,
        access_log=False,
        proxy_headers=False,
        timeout_keep_alive=120,
        timeout_graceful_shutdown=2,
    )
    server = _GuestServer(config)
    listener.listen(config.backlog)
    url = url_of(listener)
    serving = asyncio.create_task(server.serve([listener]))
    try:
        yield url
    finally:
        server.should_exit = True
        await serving
        listener.close()
