"""The model stand-in. Its caller serves `app`: Claude's base URL is the root, and Codex's is `/v1`."""

import asyncio
import inspect
import json
from collections.abc import AsyncIterator
from dataclasses import dataclass, field
from functools import partial

from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import JSONResponse, Response, StreamingResponse
from starlette.routing import Route

from standins.model import messages, responses
from standins.model.script import Conversation, Json, Script
from standins.model.wire import Api, RejectedError, Usage


@dataclass(frozen=True)
class Fault:
    """An error answer. Status 200 is a stream that ends after its first event."""

    status: int
    message: str = "A scripted fault"
    code: str | None = None


@dataclass(frozen=True)
class Hold:
    """The reply stops after its first event, until `release()`."""

    arrived: asyncio.Event = field(default_factory=asyncio.Event)
    released: asyncio.Event = field(default_factory=asyncio.Event)

    def release(self) -> None:
        self.released.set()


@dataclass
class Exchange:
    path: str
    headers: dict[str, str]
    text: str
    conversation: Conversation | None = None
    status: int = 200
    error: str | None = None


@dataclass
class _Switch:
    behaviour: Fault | Hold
    match: str
    times: int | None


class ModelService:
    def __init__(self, script: Script, key: str = "scripted-model-key", usage: Usage | None = None) -> None:
        self.script, self.key, self.usage = script, key, usage or Usage()
        self.exchanges: list[Exchange] = []
        self._switches: list[_Switch] = []
        self.app = Starlette(
            routes=[
                Route("/v1/messages", partial(self._answer, messages), methods=["POST"]),
                Route("/v1/responses", partial(self._answer, responses), methods=["POST"]),
                Route("/{path:path}", self._unknown, methods=["GET", "POST", "PUT", "DELETE"]),
            ]
        )

    @property
    def conversations(self) -> list[Conversation]:
        return [exchange.conversation for exchange in self.exchanges if exchange.conversation]

    def fail(self, fault: Fault, match: str = "", times: int | None = None) -> None:
        """Applies to requests whose body holds `match`; without `times`, to all of them."""
        self._switches.append(_Switch(fault, match, times))

    def hold(self, match: str = "") -> Hold:
        """Applies to the next request whose body holds `match`."""
        hold = Hold()
        self._switches.append(_Switch(hold, match, 1))
        return hold

    async def _record(self, request: Request) -> Exchange:
        text = (await request.body()).decode(errors="replace")
        self.exchanges.append(exchange := Exchange(request.url.path, dict(request.headers), text))
        return exchange

    async def _unknown(self, request: Request) -> Response:
        return _refuse(responses, await self._record(request), Fault(404, "No such endpoint"))

    async def _answer(self, api: Api, request: Request) -> Response:
        exchange = await self._record(request)
        if api.key(request.headers) != self.key:
            return _refuse(api, exchange, Fault(401, f"Incorrect API key: {api.key(request.headers)}"))
        try:
            body = json.loads(exchange.text)
            conversation = exchange.conversation = api.read(request.headers, body)
        except (RejectedError, ValueError, LookupError, TypeError, AttributeError) as error:
            return _refuse(api, exchange, Fault(400, f"{type(error).__name__}: {error}"))
        behaviour = self._use_switch(exchange.text)
        if isinstance(behaviour, Fault) and behaviour.status != 200:
            return _refuse(api, exchange, behaviour)
        step = self.script(conversation)
        try:
            events = api.events(
                body, conversation, await step if inspect.isawaitable(step) else step, self.usage
            )
        except RejectedError as error:
            return _refuse(api, exchange, Fault(400, str(error)))
        if body.get("stream"):
            return StreamingResponse(_stream(events, behaviour), media_type="text/event-stream")
        if isinstance(behaviour, Fault):
            return _refuse(api, exchange, Fault(502, behaviour.message))
        await _wait(behaviour)
        return JSONResponse(api.whole(events))

    def _use_switch(self, text: str) -> Fault | Hold | None:
        for switch in self._switches:
            if switch.times != 0 and switch.match in text:
                switch.times = switch.times and switch.times - 1
                return switch.behaviour
        return None


def _refuse(api: Api, exchange: Exchange, fault: Fault) -> Response:
    exchange.status, exchange.error = fault.status, fault.message
    return JSONResponse(api.error(fault.status, fault.message, fault.code), fault.status)


async def _wait(hold: Hold | None) -> None:
    if hold:
        hold.arrived.set()
        await hold.released.wait()


async def _stream(events: list[Json], behaviour: Fault | Hold | None) -> AsyncIterator[str]:
    first, *rest = (f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)
    yield first
    if not isinstance(behaviour, Fault):
        await _wait(behaviour)
        for frame in rest:
            yield frame
