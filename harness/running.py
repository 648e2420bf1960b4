"""Runs one turn of an agent."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import ExitStack, asynccontextmanager, suppress
from dataclasses import replace
from datetime import UTC, datetime
from uuid import uuid4

import structlog

from harness.budgets import allowance
from harness.drivers.loading import load_driver
from harness.drivers.protocol import Ending, SessionLostError
from harness.host import Endpoint, Host
from harness.relay.dialects import DIALECTS
from harness.relay.meter import Meter
from harness.sessions import Session, SessionBusyError, SessionRecord, session_for
from harness.supervision import Supervision
from harness.turn import Event, Failure, HarnessError, Listener, Outcome, Started, Turn

_LOCK_ATTEMPTS, _LOCK_PAUSE_SECONDS = 20, 0.05

log = structlog.get_logger()


async def run_turn(turn: Turn, host: Host, on_event: Listener = lambda _: None) -> Outcome:
    """Limits and failures are reported in the outcome, beside what the turn cost.

    `on_event` is called in the event loop. Cancelling interrupts the agent, and takes effect once
    all its processes have gone.
    """

    def emit(event: Event) -> None:
        try:
            on_event(event)
        except Exception:
            log.exception("a listener to the agent failed")

    stopping = asyncio.Event()
    deadline = asyncio.get_running_loop().call_later(turn.config.timeout_seconds, stopping.set)
    work = asyncio.create_task(_outcome(turn, host, emit, stopping))
    try:
        return await asyncio.shield(work)
    finally:
        deadline.cancel()
        stopping.set()
        while not work.done():
            with suppress(asyncio.CancelledError):
                await asyncio.wait([work])


async def _outcome(turn: Turn, host: Host, emit: Listener, stopping: asyncio.Event) -> Outcome:
    try:
        meter = Meter(allowance(turn.config, host.prices))
    except HarnessError as error:
        return Outcome(failure=error.failure)
    try:
        ending = await _in_session(_resolved(turn), host, meter, emit, stopping)
    except HarnessError as error:
        ending = Ending(failure=error.failure)
    except OSError as error:
        ending = Ending(failure=Failure(f"The agent's files cannot be prepared: {error}"))
    cost = meter.cost(ending.price if meter.allowance.price_is_guessed else None)
    return Outcome(
        text=ending.text, result=ending.result, limit=ending.limit, failure=ending.failure, cost=cost
    )


def _resolved(turn: Turn) -> Turn:
    workspace, attachments = turn.workspace.resolve(), turn.attachments and turn.attachments.resolve()
    for folder in filter(None, (workspace, attachments)):
        if not folder.is_dir():
            raise HarnessError(f"{folder} is not a folder.")
    if turn.attachments and workspace in (parent.resolve() for parent in turn.attachments.absolute().parents):
        raise HarnessError("Attachments must lie outside the workspace, where the agent cannot replace them.")
    return replace(turn, workspace=workspace, attachments=attachments)


def _endpoint(turn: Turn, host: Host) -> Endpoint:
    harness = turn.config.harness
    if harness not in host.endpoints:
        raise HarnessError(f"{DIALECTS[harness].key_setting} is not set, and the {harness} harness needs it.")
    return host.endpoints[harness]


async def _in_session(
    turn: Turn, host: Host, meter: Meter, emit: Listener, stopping: asyncio.Event
) -> Ending:
    driver = await asyncio.to_thread(load_driver, turn.config.harness)
    endpoint = _endpoint(turn, host)
    key = turn.session_key or f"once-{uuid4()}"
    session = session_for(host.state_dir, key)

    def started(session_id: str) -> None:
        now = datetime.now(UTC)
        session.save(
            SessionRecord(
                session_key=key,
                session_id=session_id,
                cwd=turn.workspace,
                updated_at=now,
                runtime=turn.config,
            )
        )
        emit(Started(session_id))

    async with _held(session, keep=bool(turn.session_key)) as lock:
        earlier = await asyncio.to_thread(_open, session, turn)
        supervision = Supervision(
            turn=turn,
            driver=driver,
            endpoint=endpoint,
            policy=host.sandbox,
            meter=meter,
            session=session,
            lock=lock,
            resumes=earlier.session_id if earlier else None,
            started=started,
            emit=emit,
            stopping=stopping,
        )
        try:
            ending = await supervision.run()
        except SessionLostError:
            await asyncio.to_thread(session.forget)
            raise
        if earlier and ending.failure:
            # A mistyped model, say, should not become the session's own.
            session.save(earlier)
        return ending


def _open(session: Session, turn: Turn) -> SessionRecord | None:
    if not turn.resume:
        session.forget()
        return None
    record = session.resumable()
    if record is None:
        raise SessionLostError
    if record.runtime.harness != turn.config.harness:
        raise HarnessError(f"The session belongs to {record.runtime.harness}, and cannot change its harness.")
    return record


@asynccontextmanager
async def _held(session: Session, keep: bool) -> AsyncIterator[int]:
    """Waits a moment, because the guard of a worker that was just killed may still be tidying up."""
    with ExitStack() as stack:
        for attempts_left in reversed(range(_LOCK_ATTEMPTS)):
            try:
                lock = stack.enter_context(session.locked())
                break
            except SessionBusyError:
                if not attempts_left:
                    raise
                await asyncio.sleep(_LOCK_PAUSE_SECONDS)
        try:
            yield lock
        finally:
            if not keep:
                await asyncio.to_thread(session.forget)
                session.lock_file.unlink()
