"""Forwards model calls with the real key, which never enters the sandbox, while the budget lasts."""

import asyncio
import json
import secrets

import h11
import httpx

from domain.agents import AgentConfig
from domain.text.secrets import redact_known
from harness.host import Endpoint
from harness.relay.dialects import DIALECTS, objection
from harness.relay.http import Exchange, RefusedError
from harness.relay.meter import Meter, parsed, tokens_of
from harness.turn import Failure, Listener, Spent

_MOST_BYTES = 32 * 2**20
_TRANSIENT_STATUSES = (408, 409, 425, 429)
_REQUEST_HEADERS = (
    *("accept", "user-agent", "anthropic-", "x-app", "x-stainless-", "x-claude-code-"),
    *("originator", "session", "thread", "openai-beta", "x-codex-", "x-openai-", "x-client-request-id"),
)
_REPLY_HEADERS = (
    b"content-type",
    b"retry-after",
    b"x-should-retry",
    b"request-id",
    b"x-request-id",
    b"x-codex-",
)


class ModelRelay:
    def __init__(
        self, client: httpx.AsyncClient, endpoint: Endpoint, config: AgentConfig, meter: Meter, emit: Listener
    ) -> None:
        self.token = secrets.token_urlsafe()
        """Stands in for the key. It is good for this relay only, and so for this turn only."""
        self.ran_out = False
        self.failure: Failure | None = None
        """Of the latest call. The CLIs blur the cause."""
        self._client, self._endpoint, self._meter, self._emit = client, endpoint, meter, emit
        self._dialect, self._model = DIALECTS[config.harness], config.api_model
        # With one call at a time, the budget is overshot by one reply at most.
        self._one_call = asyncio.Lock()

    async def forward(self, exchange: Exchange, request: h11.Request) -> None:
        dialect = self._dialect
        path, _, query = request.target.decode().partition("?")
        given = dict(request.headers).get(dialect.key_header.encode(), b"")
        if not secrets.compare_digest(given, (dialect.key_prefix + self.token).encode()):
            raise RefusedError(401, "The request lacks this turn's token.")
        is_call = request.method == b"POST" and path in (dialect.paid_path, *dialect.free_paths)
        if not is_call or query not in ("", "beta=true"):
            raise RefusedError(403, f"{request.method.decode()} {path[:100]} is not a model call.")
        async with self._one_call:
            body = parsed(await exchange.body(_MOST_BYTES))
            if reason := objection(body, self._model):
                raise RefusedError(400, reason)
            if self._meter.exhausted:
                self.ran_out = True
                raise RefusedError(400, "This turn's budget is spent.")
            # Written afresh, so that the vendor cannot read the JSON differently than the check did.
            await self._call(exchange, request, json.dumps(body).encode(), paid=path == dialect.paid_path)

    async def _call(self, exchange: Exchange, request: h11.Request, body: bytes, paid: bool) -> None:
        headers = {
            name: value for name, value in request.headers if name.decode().startswith(_REQUEST_HEADERS)
        }
        headers[self._dialect.key_header.encode()] = (self._dialect.key_prefix + self._endpoint.key).encode()
        headers[b"content-type"] = b"application/json"
        url = self._endpoint.base_url.rstrip("/") + request.target.decode()
        try:
            async with self._client.stream("POST", url, headers=headers, content=body) as reply:
                if reply.is_success:
                    self.failure = None
                    await self._pass_on(exchange, reply, body if paid else None)
                else:
                    text = self._without_key((await reply.aread()).decode(errors="replace"))
                    self.failure = failure_of(reply.status_code, text)
                    if reply.status_code == 401:
                        self.failure = Failure(f"{self.failure.message} Check {self._dialect.key_setting}.")
                    await exchange.reply(reply.status_code, _reply_headers(reply), text.encode())
        except httpx.HTTPError as error:
            cause = self._without_key(str(error)) or type(error).__name__
            self.failure = Failure(f"The connection to the model's endpoint failed: {cause}", transient=True)
            raise RefusedError(502, self.failure.message) from None

    async def _pass_on(self, exchange: Exchange, reply: httpx.Response, paid_for: bytes | None) -> None:
        received = bytearray()
        try:
            await exchange.start_reply(reply.status_code, _reply_headers(reply))
            async for chunk in reply.aiter_bytes():
                received += chunk
                await exchange.send(h11.Data(chunk))
            await exchange.send(h11.EndOfMessage())
        finally:
            if paid_for:
                self._meter.charge(tokens_of(self._dialect, paid_for, bytes(received)))
                self._emit(Spent(self._meter.cost()))

    def _without_key(self, text: str) -> str:
        return redact_known(text, [self._endpoint.key])


def _reply_headers(reply: httpx.Response) -> list[tuple[bytes, bytes]]:
    return [(name, value) for name, value in reply.headers.raw if name.lower().startswith(_REPLY_HEADERS)]


def failure_of(status: int, text: str) -> Failure:
    error = (parsed(text.encode()) or {}).get("error")
    message = error.get("message") if isinstance(error, dict) else None
    # OpenAI answers 429 for an empty account too, which waiting does not cure.
    transient = (status >= 500 or status in _TRANSIENT_STATUSES) and "insufficient_quota" not in text
    return Failure(f"The model's endpoint answered {status}: {str(message or text)[:500]}", transient)
