"""One life of a CLI: started through the guard, served by the relay, and gone when this returns."""

import asyncio
import socket
from collections.abc import Callable
from contextlib import AsyncExitStack
from dataclasses import dataclass
from functools import cache

import httpx

from harness.drivers.protocol import Driver, Ending, Launch
from harness.host import Endpoint, SandboxPolicy
from harness.relay.meter import Meter
from harness.relay.model import ModelRelay
from harness.relay.server import serving
from harness.sandbox.launching import RELAY_PORT, confine, environment, write_launcher
from harness.sandbox.lifeline import Lifeline
from harness.sessions import Session
from harness.turn import Listener, Turn

_GRACE_SECONDS = 2
"""For an interrupted CLI to finish its transcript."""
_MODEL_TIMEOUT = httpx.Timeout(600, connect=15)
_certificates = cache(httpx.create_ssl_context)


@dataclass(frozen=True, kw_only=True)
class Supervision:
    turn: Turn
    driver: Driver
    endpoint: Endpoint
    policy: SandboxPolicy
    meter: Meter
    session: Session
    lock: int
    resumes: str | None
    started: Callable[[str], None]
    emit: Listener
    stopping: asyncio.Event

    async def run(self) -> Ending:
        turn, driver, policy = self.turn, self.driver, self.policy
        schema = driver.fit_schema(turn.result_schema) if turn.result_schema else None
        confinement = await asyncio.to_thread(confine, driver.cli(), turn, self.session, policy)
        async with AsyncExitStack() as stack:
            client = await stack.enter_async_context(
                httpx.AsyncClient(timeout=_MODEL_TIMEOUT, verify=_certificates())
            )
            relay = ModelRelay(client, self.endpoint, turn.config, self.meter, self.emit)
            outside = None if policy.enabled else stack.enter_context(socket.create_server(("127.0.0.1", 0)))
            lifeline = Lifeline()
            stack.push_async_callback(lifeline.cut)
            launch = Launch(
                turn=turn,
                schema=schema,
                resumes=self.resumes,
                launcher=write_launcher(self.session, lifeline.address),
                config_dir=confinement.config_dir,
                relay_url=f"http://127.0.0.1:{outside.getsockname()[1] if outside else RELAY_PORT}",
                relay_token=relay.token,
                retries=self.endpoint.retries,
                is_sandboxed=self.policy.enabled,
                allowance=self.meter.allowance,
                started=self.started,
                emit=self.emit,
                stopping=self.stopping,
            )
            variables = environment(confinement, self.session, policy, launch.relay_url)
            variables |= driver.environment(launch)

            async def attend() -> None:
                await lifeline.instruct(self.lock, confinement.command, variables)
                if listener := outside or await lifeline.receive_listener():
                    async with serving(
                        listener, relay, policy.allowed_hosts if policy.enabled else (), self.emit
                    ):
                        await asyncio.Future()

            ending = await self._converse(launch, lifeline, asyncio.create_task(attend()))
        return _with_real_cause(ending, relay)

    async def _converse(self, launch: Launch, lifeline: Lifeline, attending: asyncio.Task[None]) -> Ending:
        conversation = asyncio.create_task(self.driver.converse(launch))
        stop = asyncio.create_task(self.stopping.wait())
        try:
            await asyncio.wait([conversation, stop, attending], return_when=asyncio.FIRST_COMPLETED)
            interrupted = self.stopping.is_set()
            await asyncio.wait([conversation], timeout=_GRACE_SECONDS)
        finally:
            stop.cancel()
            attending.cancel()
            await asyncio.gather(attending, return_exceptions=True)
            await lifeline.cut()
        if interrupted:
            await asyncio.gather(conversation, return_exceptions=True)
            # The other reason to stop is cancellation, whose caller gets no outcome.
            return Ending(limit="timeout")
        return await conversation


def _with_real_cause(ending: Ending, relay: ModelRelay) -> Ending:
    if ending.failure and relay.ran_out:
        return Ending(limit="budget", price=ending.price)
    if ending.failure and relay.failure:
        return Ending(failure=relay.failure, price=ending.price)
    return ending
