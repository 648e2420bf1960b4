"""Everything that happens to the App's requests on their way in: the record, latency, faults and limits."""

import asyncio

from starlette.datastructures import Headers, MutableHeaders
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from standins.github.calls import Call, describe_call
from standins.github.credentials import Credentials, is_jwt, presented_secret
from standins.github.errors import GitHubError
from standins.github.faults import Faults
from standins.github.model import Installation
from standins.github.world import World


class Traffic:
    def __init__(self, app: ASGIApp, world: World, credentials: Credentials) -> None:
        self.calls: list[Call] = []
        self.faults = Faults()
        self.latency_ms: float = 0
        self._app = app
        self._world = world
        self._credentials = credentials

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            body = await Request(scope, receive).body()
        except ClientDisconnect:
            return
        if scope["path"] == "/api/v3/_calls":
            response: Response = JSONResponse(
                [
                    {"method": c.method, "path": c.path, "status": c.status}
                    for c in self.calls
                    if c.kind != "git"
                ]
            )
        else:
            response = await self._handle(scope, body)
        await response(scope, receive, send)

    async def _handle(self, scope: Scope, body: bytes) -> Response:
        secret = presented_secret(Headers(scope=scope).get("authorization", ""))
        token = self._credentials.tokens.get(secret)
        installation = token.actor.installation if token else None
        if not installation and not is_jwt(secret):
            return await self._apply(scope, body)

        call = describe_call(self._world, scope["method"], scope["path"], body, installation)
        self.calls.append(call)
        if self.latency_ms and call.kind != "git":
            await asyncio.sleep(self.latency_ms / 1000)
        fault = self.faults.claim(call)
        response = await fault.strike() if fault and not fault.applies_first else None
        if response is None:
            response = await self._apply_within_limits(scope, body, call, installation)
        if fault and fault.applies_first:
            response = await fault.strike() or response
        call.status = response.status_code
        return response

    async def _apply_within_limits(
        self, scope: Scope, body: bytes, call: Call, installation: Installation | None
    ) -> Response:
        if installation is None or call.kind == "git":
            return await self._apply(scope, body)
        resource = "graphql" if call.kind == "graphql" else "core"
        response = _limit_reached(call, installation, resource) or await self._apply(scope, body)
        response.headers.update(installation.limits.headers(resource))
        return response

    async def _apply(self, scope: Scope, body: bytes) -> Response:
        """Run the request to its end whether or not the client still waits, and keep the reply."""
        if scope["path"].startswith("/api/"):
            # GitHub reads a body as JSON whatever it is declared to be.
            MutableHeaders(scope=scope)["content-type"] = "application/json"
        response = Response()

        async def receive() -> Message:
            return {"type": "http.request", "body": body}

        async def keep(message: Message) -> None:
            if message["type"] == "http.response.start":
                response.status_code, response.raw_headers = message["status"], list(message["headers"])
            else:
                response.body = bytes(response.body) + message.get("body", b"")

        await self._app(scope, receive, keep)
        return response


def _limit_reached(call: Call, installation: Installation, resource: str) -> Response | None:
    if not installation.limits.spend_request(resource):
        message = f"API rate limit exceeded for installation ID {installation.id}."
        if call.kind == "graphql":
            return JSONResponse({"errors": [{"type": "RATE_LIMITED", "message": message}]})
        return GitHubError(403, message).response()
    try:
        if call.creates_content:
            installation.limits.spend_creation()
    except GitHubError as error:
        return error.response()
    return None
