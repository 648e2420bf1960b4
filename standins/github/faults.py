"""Failures that a test schedules for the App's requests."""

import asyncio
import re
from dataclasses import dataclass, field
from typing import Any

from starlette.responses import JSONResponse, Response

from standins.github.calls import Call
from standins.github.model import Repo


@dataclass(eq=False)
class Fault:
    method: str
    pattern: str
    repo: Repo | None
    times: int
    applies_first: bool
    response: Response | None = None
    hits: int = 0
    arrived: asyncio.Event = field(default_factory=asyncio.Event)
    _released: asyncio.Event = field(default_factory=asyncio.Event)

    def release(self) -> None:
        """Let held requests go on, and match no more."""
        self._released.set()

    def matches(self, call: Call) -> bool:
        if self.hits >= self.times or self._released.is_set() or self.repo not in (None, call.repo):
            return False
        if self.method == "GRAPHQL":
            return call.path == "/graphql" and re.fullmatch(self.pattern, call.operation or "") is not None
        return self.method in ("*", call.method) and re.search(self.pattern, call.path) is not None

    async def strike(self) -> Response | None:
        self.arrived.set()
        if self.response is None:
            await self._released.wait()
        return self.response


class Faults:
    """`pattern` is searched for in the path. With the method "GRAPHQL" it must match the operation's name."""

    def __init__(self) -> None:
        self._scheduled: list[Fault] = []

    def fail(
        self,
        method: str,
        pattern: str,
        status: int = 502,
        *,
        headers: dict[str, str] | None = None,
        body: Any = None,
        repo: Repo | None = None,
        times: int = 1,
    ) -> Fault:
        response = JSONResponse({"message": "Server Error"} if body is None else body, status, headers)
        return self._schedule(Fault(method, pattern, repo, times, applies_first=False, response=response))

    def apply_then_fail(
        self, method: str, pattern: str, status: int = 502, *, repo: Repo | None = None, times: int = 1
    ) -> Fault:
        response = JSONResponse({"message": "Server Error"}, status)
        return self._schedule(Fault(method, pattern, repo, times, applies_first=True, response=response))

    def hold(self, method: str, pattern: str, *, repo: Repo | None = None, times: int = 1) -> Fault:
        return self._schedule(Fault(method, pattern, repo, times, applies_first=False))

    def apply_then_hold(
        self, method: str, pattern: str, *, repo: Repo | None = None, times: int = 1
    ) -> Fault:
        return self._schedule(Fault(method, pattern, repo, times, applies_first=True))

    def clear(self, repo: Repo | None = None) -> None:
        for fault in self._scheduled:
            if repo in (None, fault.repo):
                fault.release()

    def claim(self, call: Call) -> Fault | None:
        fault = next((fault for fault in self._scheduled if fault.matches(call)), None)
        if fault:
            fault.hits += 1
        return fault

    def _schedule(self, fault: Fault) -> Fault:
        self._scheduled.append(fault)
        return fault
