"""What GitHub's refusals mean."""

import time
from collections.abc import Awaitable
from datetime import timedelta
from typing import Any, TypeVar

import httpx

from activities.errors import FinalError, TransientError, retry_after

T = TypeVar("T")

_RATE_LIMITED = "GitHub's rate limit was reached."
# GitHub asks for at least a minute when it names no time.
_UNNAMED_WAIT = timedelta(seconds=60)


class RefusedError(FinalError):
    def __init__(self, message: str, status: int) -> None:
        super().__init__(message)
        self.status = status


def check(response: httpx.Response) -> None:
    status = response.status_code
    if response.is_success:
        return
    message = _message(response)
    wait = _limit_wait(response)
    if status == 429 or (status == 403 and (wait or "rate limit" in message.lower())):
        raise TransientError(_RATE_LIMITED, wait or _UNNAMED_WAIT)
    # GitHub reports its limit on creating content as a validation failure too.
    if status == 422 and "submitted too quickly" in message:
        raise TransientError(_RATE_LIMITED, _UNNAMED_WAIT)
    text = f"GitHub answered {status} to {response.request.method} {response.request.url.path}: {message}"
    raise TransientError(text) if status >= 500 or status in (401, 408) else RefusedError(text, status)


async def unless_gone(call: Awaitable[T], statuses: tuple[int, ...] = (404,)) -> T | None:
    try:
        return await call
    except RefusedError as refusal:
        if refusal.status not in statuses:
            raise
        return None


def graphql_data(response: httpx.Response, optional: tuple[str, ...]) -> dict[str, Any]:
    """Failures come with status 200. One under an `optional` top-level field leaves that field null."""
    reply = response.json()
    for error in reply.get("errors") or ():
        kind, message = error.get("type"), str(error.get("message"))[:500]
        if kind in ("RATE_LIMIT", "RATE_LIMITED") or "submitted too quickly" in message:
            raise TransientError(_RATE_LIMITED, _limit_wait(response) or _UNNAMED_WAIT)
        if kind in ("INTERNAL", "SERVICE_UNAVAILABLE") or (kind is None and "extensions" not in error):
            raise TransientError(f"GitHub could not answer a query: {message}")
        path = error.get("path") or [None]
        # One item of a list that we may not see, such as a team or another repository's issue, is just null.
        is_hidden_item = kind in ("FORBIDDEN", "NOT_FOUND") and any(isinstance(step, int) for step in path)
        if path[0] not in optional and not is_hidden_item:
            raise RefusedError(f"GitHub refused a query: {message}", 404 if kind == "NOT_FOUND" else 422)
    data: dict[str, Any] = reply["data"]
    return data


def _limit_wait(response: httpx.Response) -> timedelta | None:
    headers = response.headers
    if "retry-after" in headers:
        return max(retry_after(headers["retry-after"]) or timedelta(), timedelta(seconds=1))
    if headers.get("x-ratelimit-remaining") == "0":
        return timedelta(seconds=max(1, int(headers.get("x-ratelimit-reset", 0)) - time.time() + 1))
    return None


def _message(response: httpx.Response) -> str:
    try:
        reply = response.json()
    except ValueError:
        return response.reason_phrase
    details = [
        error if isinstance(error, str) else error.get("message") or error.get("code", "")
        for error in reply.get("errors") or ()
    ]
    return "; ".join([reply.get("message", ""), *details])[:500]
