"""Serves the relay's port: a request for a path is a model call, and any other is for the proxy."""

import asyncio
import json
import socket
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress

import h11

from domain.hosts import HostRule
from harness.relay.egress import proxy
from harness.relay.http import Exchange, RefusedError
from harness.relay.model import ModelRelay
from harness.turn import Blocked, Listener

# Each one costs the worker two descriptors.
_MOST_CONNECTIONS = 128


@asynccontextmanager
async def serving(
    listener: socket.socket, model: ModelRelay, rules: Sequence[HostRule], emit: Listener
) -> AsyncIterator[None]:
    handlers: set[asyncio.Task[None]] = set()

    async def handle(exchange: Exchange) -> None:
        with suppress(h11.ProtocolError, OSError, RecursionError):
            try:
                await _route(exchange, model, rules)
            except RefusedError as refusal:
                if refusal.status < 500 and not model.ran_out:
                    emit(Blocked(str(refusal)))
                await _refuse(exchange, refusal)

    def accept(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        if len(handlers) >= _MOST_CONNECTIONS:
            writer.close()
            return
        handlers.add(handler := asyncio.create_task(handle(Exchange(reader, writer))))
        handler.add_done_callback(handlers.discard)
        handler.add_done_callback(lambda _: writer.close())

    server = await asyncio.start_server(accept, sock=listener)
    try:
        yield
    finally:
        server.close()
        for handler in handlers:
            handler.cancel()
        await asyncio.gather(*handlers, return_exceptions=True)


async def _route(exchange: Exchange, model: ModelRelay, rules: Sequence[HostRule]) -> None:
    request = await exchange.next_event()
    if isinstance(request, h11.Request):
        is_model_call = request.target.startswith(b"/")
        await (model.forward(exchange, request) if is_model_call else proxy(exchange, request, rules))


async def _refuse(exchange: Exchange, refusal: RefusedError) -> None:
    """In a shape that both APIs' clients read."""
    error = {"type": "error", "error": {"type": "invalid_request_error", "message": f"ozflow: {refusal}"}}
    await exchange.reply(refusal.status, [(b"content-type", b"application/json")], json.dumps(error).encode())
