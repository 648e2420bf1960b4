"""An HTTP proxy to the hosts that the operator allows."""

import asyncio
import socket
from collections.abc import Sequence
from contextlib import suppress
from urllib.parse import urlsplit

import h11

from domain.hosts import HostRule, may_connect, may_look_up
from harness.relay.http import CHUNK_BYTES, Exchange, RefusedError

_CONNECT_SECONDS = 15
_REPLACED_HEADERS = (b"host", b"connection", b"proxy-connection", b"proxy-authorization")


async def proxy(exchange: Exchange, request: h11.Request, rules: Sequence[HostRule]) -> None:
    tunnels = request.method == b"CONNECT"
    try:
        url = urlsplit(b"//" + request.target if tunnels else request.target)
        host, port = (url.hostname or b"").decode(), url.port or 80
    except ValueError:
        raise RefusedError(400, "The request names no valid host.") from None
    if not tunnels and url.scheme != b"http":
        raise RefusedError(400, "Only http can be forwarded; anything else needs CONNECT.")
    reader, writer = await _connect(rules, host, port)
    if tunnels:
        exchange.writer.write(b"HTTP/1.1 200 OK\r\n\r\n")
    else:
        target = (url.path or b"/") + (b"?" + url.query if url.query else b"")
        headers = [header for header in request.headers if header[0] not in _REPLACED_HEADERS]
        headers += [(b"host", url.netloc.rpartition(b"@")[2]), (b"connection", b"close")]
        head = h11.Request(method=request.method, target=target, headers=headers)
        writer.write(h11.Connection(h11.CLIENT).send(head))
    writer.write(exchange.parser.trailing_data[0])
    upload = asyncio.create_task(_copy(exchange.reader, writer))
    try:
        await _copy(reader, exchange.writer)
    finally:
        upload.cancel()
        writer.close()


async def _connect(
    rules: Sequence[HostRule], host: str, port: int
) -> tuple[asyncio.StreamReader, asyncio.StreamWriter]:
    if not may_look_up(rules, host, port):
        raise RefusedError(403, f"{host}:{port} is not in OZFLOW_SANDBOX_ALLOWED_HOSTS.")
    try:
        found = await asyncio.get_running_loop().getaddrinfo(host, port, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError):
        raise RefusedError(502, f"{host} has no address.") from None
    # Connecting to the address that was checked leaves DNS no second chance.
    addresses = [address for *_, (address, *_) in found if may_connect(rules, str(address), port)]
    if not addresses:
        raise RefusedError(403, f"{host}:{port} has a private address, which is not itself an allowed host.")
    for address in addresses:
        with suppress(OSError):
            return await asyncio.wait_for(asyncio.open_connection(str(address), port), _CONNECT_SECONDS)
    raise RefusedError(502, f"{host}:{port} does not answer.")


async def _copy(source: asyncio.StreamReader, sink: asyncio.StreamWriter) -> None:
    with suppress(OSError):
        while data := await source.read(CHUNK_BYTES):
            sink.write(data)
            await sink.drain()
        sink.write_eof()
