"""ozflow's end of the connection to the guard."""

import asyncio
import json
import socket
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path


class Lifeline:
    def __init__(self) -> None:
        # Not in the state folder, because a socket's path may have only about a hundred bytes.
        self._folder = tempfile.TemporaryDirectory(prefix="ozflow-")
        self.address = str(Path(self._folder.name, "lifeline"))
        self._listener = socket.create_server(self.address, family=socket.AF_UNIX)
        self._listener.setblocking(False)
        self._guard: socket.socket | None = None

    async def instruct(self, lock: int, command: Sequence[str], environment: Mapping[str, str]) -> None:
        """Wait for an SDK to start the guard, and tell it what to run."""
        await _readable(self._listener)
        self._guard, _ = self._listener.accept()
        self._guard.setblocking(False)
        self._stop_listening()
        socket.send_fds(self._guard, [b"."], [lock])
        plan = json.dumps({"command": command, "environment": environment}) + "\n"
        await asyncio.get_running_loop().sock_sendall(self._guard, plan.encode())

    async def receive_listener(self) -> socket.socket | None:
        """The relay's port in the sandbox; None if the sandbox ended before opening it."""
        assert self._guard
        await _readable(self._guard)
        _, descriptors, _, _ = socket.recv_fds(self._guard, 1, 1)
        if not descriptors:
            return None
        listener = socket.socket(fileno=descriptors[0])
        listener.set_inheritable(False)
        return listener

    async def cut(self) -> None:
        """Returns once the guard has ended, which it does last of all."""
        self._stop_listening()
        if self._guard:
            with self._guard, suppress(OSError):
                self._guard.shutdown(socket.SHUT_WR)
                while await asyncio.get_running_loop().sock_recv(self._guard, 1):
                    pass
            self._guard = None

    def _stop_listening(self) -> None:
        self._listener.close()
        self._folder.cleanup()


async def _readable(source: socket.socket) -> None:
    loop, ready = asyncio.get_running_loop(), asyncio.Event()
    loop.add_reader(source.fileno(), ready.set)
    try:
        await ready.wait()
    finally:
        loop.remove_reader(source.fileno())
