"""Signed deliveries, sent in the background and logged."""

import asyncio
import hashlib
import hmac
import itertools
import json
import secrets
import ssl
import time
import uuid
from dataclasses import dataclass, field
from typing import Any

import httpx

from standins.github.model import Json, Repo, timestamp

TIMEOUT_SECONDS = 10
CONCURRENT_DELIVERIES = 16


@dataclass(eq=False)
class Delivery:
    """One attempt. Its status code is 0 if the gateway gave no answer."""

    id: int
    guid: str
    event: str
    repo: Repo
    number: int | None
    payload: Json = field(repr=False)
    redelivery: bool = False
    delivered_at: str = field(default_factory=timestamp)
    duration: float = 0
    status: str = "pending"
    status_code: int = 0
    request_headers: dict[str, str] = field(default_factory=dict, repr=False)
    response_text: str = ""
    finished: asyncio.Event = field(default_factory=asyncio.Event, repr=False)

    @property
    def action(self) -> str | None:
        return self.payload.get("action")

    @property
    def answer(self) -> Any:
        try:
            return json.loads(self.response_text)
        except ValueError:
            return None


def loopback_client(**options: Any) -> httpx.AsyncClient:
    """Ignores proxies, and skips loading the certificates that plain HTTP never uses."""
    return httpx.AsyncClient(trust_env=False, verify=ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT), **options)


class Webhooks:
    def __init__(self, app_id: int) -> None:
        self.url: str | None = None
        self.secret = secrets.token_hex(20)
        self.log: list[Delivery] = []
        self._app_id = app_id
        self._ids = itertools.count(2**40 + secrets.randbelow(2**40))
        self._client = loopback_client(timeout=TIMEOUT_SECONDS, limits=httpx.Limits(keepalive_expiry=2))
        self._slots = asyncio.Semaphore(CONCURRENT_DELIVERIES)
        self._sending: dict[asyncio.Task[None], Repo] = {}
        self._latest: dict[tuple[Repo, int | None], Delivery] = {}
        self._dropping: set[Repo] = set()
        self._held: dict[Repo, list[Delivery]] = {}

    def send(self, event: str, payload: Json, repo: Repo, number: int | None) -> None:
        delivery = Delivery(next(self._ids), str(uuid.uuid4()), event, repo, number, payload)
        self.log.append(delivery)
        if repo in self._dropping or self.url is None:
            delivery.status = "failed to connect to host"
            delivery.finished.set()
        elif repo in self._held:
            self._held[repo].append(delivery)
        else:
            self._enqueue(delivery)

    def redeliver(self, original: Delivery) -> Delivery:
        """Goes out even while the repository's new deliveries are dropped or held."""
        delivery = Delivery(
            next(self._ids),
            original.guid,
            original.event,
            original.repo,
            original.number,
            original.payload,
            True,
        )
        self.log.append(delivery)
        self._enqueue(delivery)
        return delivery

    def drop(self, repo: Repo) -> None:
        """Until `resume`, log the repository's deliveries as failed without sending them."""
        self._dropping.add(repo)

    def hold(self, repo: Repo) -> None:
        self._held.setdefault(repo, [])

    def resume(self, repo: Repo, *, reverse: bool = False) -> None:
        self._dropping.discard(repo)
        held = self._held.pop(repo, [])
        for delivery in reversed(held) if reverse else held:
            self._enqueue(delivery)

    def deliveries(
        self, repo: Repo, event: str | None = None, action: str | None = None, number: int | None = None
    ) -> list[Delivery]:
        return [
            delivery
            for delivery in self.log
            if delivery.repo is repo
            and event in (None, delivery.event)
            and action in (None, delivery.action)
            and number in (None, delivery.number)
        ]

    async def settled(self, repo: Repo | None = None) -> None:
        """Wait until every delivery that is not held has had its answer."""
        while sending := [task for task, source in self._sending.items() if repo in (None, source)]:
            await asyncio.wait(sending)

    async def aclose(self) -> None:
        for task in self._sending:
            task.cancel()
        await self.settled()
        await self._client.aclose()

    def _enqueue(self, delivery: Delivery) -> None:
        subject = (delivery.repo, delivery.number)
        task = asyncio.create_task(self._deliver(delivery, after=self._latest.get(subject)))
        self._latest[subject] = delivery
        self._sending[task] = delivery.repo
        task.add_done_callback(self._sending.pop)

    async def _deliver(self, delivery: Delivery, after: Delivery | None) -> None:
        try:
            if after:
                await after.finished.wait()
            async with self._slots:
                await self._post(delivery)
        finally:
            delivery.finished.set()

    async def _post(self, delivery: Delivery) -> None:
        body = json.dumps(delivery.payload, ensure_ascii=False, separators=(",", ":")).encode()
        delivery.request_headers = {
            "Content-Type": "application/json",
            "User-Agent": "GitHub-Hookshot/standin",
            "X-GitHub-Delivery": delivery.guid,
            "X-GitHub-Event": delivery.event,
            "X-GitHub-Hook-Installation-Target-ID": str(self._app_id),
            "X-GitHub-Hook-Installation-Target-Type": "integration",
            "X-Hub-Signature-256": "sha256="
            + hmac.new(self.secret.encode(), body, hashlib.sha256).hexdigest(),
        }
        delivery.delivered_at = timestamp()
        started = time.perf_counter()
        try:
            response = await self._client.post(self.url or "", content=body, headers=delivery.request_headers)
        except httpx.TimeoutException:
            delivery.status = "timed out"
        except httpx.TransportError:
            delivery.status = "failed to connect to host"
        else:
            delivery.status = (
                "OK" if response.is_success else f"Invalid HTTP Response: {response.status_code}"
            )
            delivery.status_code, delivery.response_text = response.status_code, response.text
        delivery.duration = time.perf_counter() - started
