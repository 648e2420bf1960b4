"""The server's side of one HTTP/1.1 exchange. ASGI has no CONNECT, so this uses h11 directly."""

import asyncio
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field

import h11

CHUNK_BYTES = 2**16


class RefusedError(Exception):
    def __init__(self, status: int, reason: str) -> None:
        super().__init__(reason)
        self.status = status


@dataclass
class Exchange:
    reader: asyncio.StreamReader
    writer: asyncio.StreamWriter
    parser: h11.Connection = field(default_factory=lambda: h11.Connection(h11.SERVER))

    async def next_event(self) -> object:
        while (event := self.parser.next_event()) is h11.NEED_DATA:
            self.parser.receive_data(await self.reader.read(CHUNK_BYTES))
        return event

    async def body(self, most_bytes: int) -> bytes:
        body = bytearray()
        while isinstance(event := await self.next_event(), h11.Data):
            body += event.data
            if len(body) > most_bytes:
                raise RefusedError(413, "The request is too large.")
        return bytes(body)

    async def start_reply(self, status: int, headers: Iterable[tuple[bytes, bytes]]) -> None:
        await self.send(h11.Response(status_code=status, headers=[*headers, (b"connection", b"close")]))

    async def reply(self, status: int, headers: Iterable[tuple[bytes, bytes]], body: bytes) -> None:
        await self.start_reply(status, [*headers, (b"content-length", b"%d" % len(body))])
        await self.send(h11.Data(body))

    async def send(self, event: h11.Event) -> None:
        """A client that has left is no error: its model call must still be read to the end, and charged."""
        data = self.parser.send(event)
        if data and not self.writer.is_closing():
            with suppress(OSError):
                self.writer.write(data)
                await self.writer.drain()
