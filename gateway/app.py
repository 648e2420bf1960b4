"""The webhook endpoint: verify, parse, route, store in Temporal, answer. It calls nothing else."""

import asyncio
import hashlib
import re
from collections.abc import Awaitable, Callable

import structlog
from fastapi import FastAPI, HTTPException, Request
from fastapi.responses import JSONResponse
from pydantic import ValidationError
from starlette.requests import ClientDisconnect
from temporalio.service import RPCError

from domain.names import Names
from domain.payloads import Payload
from domain.routing import Route, route
from gateway.bodies import verified_json
from workflows.client import Workflows

# The SDK's own retries would run for about as long as GitHub waits in all.
_TEMPORAL_SECONDS = 4
# Parsing hostile Markdown of GitHub's full length can take half a second, which others must not wait for.
_LONG_COMMENT = 4_000
_DELIVERY_ID = re.compile(r"[\w-]{1,64}", re.ASCII)

log = structlog.get_logger()


def create_app(secret: str, names: Callable[[], Names], workflows: Workflows) -> FastAPI:
    app = FastAPI(openapi_url=None)
    key = secret.encode()

    async def webhook(request: Request) -> JSONResponse:
        body = await verified_json(request, key)
        name = request.headers.get("x-github-event")
        if not name:
            raise HTTPException(400, "the X-GitHub-Event header is missing")
        delivery = request.headers.get("x-github-delivery", "")
        if not _DELIVERY_ID.fullmatch(delivery):
            delivery = hashlib.sha256(body).hexdigest()[:32]

        routed = await _route(name, delivery, body, names())
        if routed.event:
            await _from_temporal(workflows.deliver(routed.event), delivery=delivery)
        answer = {"workflow": routed.workflow, "reason": routed.reason, "delivery": delivery}
        log.info("webhook", kind=name, **answer)
        return JSONResponse({"event": name, **answer}, 202)

    # A plain route, because FastAPI's parameter handling would be most of an ignored delivery's cost.
    app.add_route("/api/webhook", webhook, methods=["POST"])

    @app.get("/healthz")
    @app.get("/api/webhook")
    async def health() -> dict[str, str]:
        return {"status": "ok"}

    @app.get("/readyz")
    async def readiness() -> dict[str, str]:
        await _from_temporal(workflows.ping())
        return {"status": "ready"}

    @app.exception_handler(ClientDisconnect)
    async def hung_up(*_: object) -> JSONResponse:
        return JSONResponse({"detail": "the body ended early"}, 400)

    return app


async def _route(name: str, delivery: str, body: bytes, names: Names) -> Route:
    try:
        payload = Payload.model_validate_json(body)
    except ValidationError as error:
        where = error.errors()[0]["loc"]
        if not where:
            raise HTTPException(400, "the body is not a JSON object") from None
        return Route(f"the payload's `{'.'.join(map(str, where))}` is not what this event should hold")
    said = payload.comment or payload.review
    if said and len(said.body) > _LONG_COMMENT:
        routed = await asyncio.to_thread(route, name, delivery, payload, names)
    else:
        routed = route(name, delivery, payload, names)
    if names.app_slug is None and routed.event is None and said and "@" in said.body and not said.user.is_bot:
        # It may be a mention of the App. Failing the delivery keeps it available for redelivery.
        raise HTTPException(503, "the App's own name has not been read from GitHub yet")
    return routed


async def _from_temporal(call: Awaitable[None], **context: str) -> None:
    try:
        async with asyncio.timeout(_TEMPORAL_SECONDS):
            await call
    except (TimeoutError, RPCError, RuntimeError) as error:
        log.error("Temporal is not available", cause=str(error)[:300] or "no answer in time", **context)
        raise HTTPException(503, "Temporal is not available") from None
