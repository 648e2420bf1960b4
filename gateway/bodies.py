"""A webhook's body: bounded, verified, and only then parsed."""

import hashlib
import hmac
from urllib.parse import parse_qs

from fastapi import HTTPException, Request

LIMIT_BYTES = 25 * 1024 * 1024


async def verified_json(request: Request, secret: bytes) -> bytes:
    body = await _bounded(request)
    expected = b"sha256=" + hmac.new(secret, body, hashlib.sha256).hexdigest().encode()
    if not hmac.compare_digest(expected, request.headers.get("x-hub-signature-256", "").encode()):
        raise HTTPException(401, "X-Hub-Signature-256 does not match the body and the webhook secret")
    if not request.headers.get("content-type", "").lower().startswith("application/x-www-form-urlencoded"):
        return body
    payloads = parse_qs(body.decode("latin-1"), encoding="latin-1").get("payload")
    if not payloads:
        raise HTTPException(400, "a form body must hold the JSON in its `payload` field")
    return payloads[0].encode("latin-1")


async def _bounded(request: Request) -> bytes:
    too_large = HTTPException(
        413, "the body is larger than GitHub's limit of 25 MiB", {"Connection": "close"}
    )
    if int(request.headers.get("content-length", 0)) > LIMIT_BYTES:
        raise too_large
    chunks, size = [], 0
    async for chunk in request.stream():
        size += len(chunk)
        if size > LIMIT_BYTES:
            raise too_large
        chunks.append(chunk)
    return b"".join(chunks)
