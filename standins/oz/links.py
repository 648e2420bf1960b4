"""Signed download links that expire, as an object store issues them."""

import hmac
import secrets
import time
from collections.abc import Mapping

from standins.oz.problems import ProblemError

LINK_SECONDS = 900


class LinkSigner:
    def __init__(self, base_url: str) -> None:
        self._base_url = base_url
        self._key = secrets.token_bytes(32)

    def link(self, uid: str, expires_at: int) -> str:
        signature = self._signature(uid, str(expires_at))
        return f"{self._base_url}/downloads/{uid}?expires={expires_at}&signature={signature}"

    def verify(self, uid: str, query: Mapping[str, str]) -> None:
        expires = query.get("expires", "")
        if not hmac.compare_digest(
            query.get("signature", "").encode(), self._signature(uid, expires).encode()
        ):
            raise ProblemError(403, "The link's signature does not match.")
        if int(expires) <= time.time():
            raise ProblemError(403, "The link has expired.")

    def _signature(self, uid: str, expires: str) -> str:
        return hmac.new(self._key, f"{uid} {expires}".encode(), "sha256").hexdigest()
