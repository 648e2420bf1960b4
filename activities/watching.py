"""One list call a second tells every waiting run that its agent has changed. Timers give correctness;
this only gives speed, so it may miss a change or report one twice."""

import asyncio
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import Protocol

import structlog
from temporalio import activity

from activities.errors import TransientError
from activities.runtimes.oz import OzRuntime
from domain.value import Value
from domain.waiting import AgentStatus, backoff

_PERIOD = timedelta(seconds=1)
_SLOWEST = timedelta(seconds=30)
# Covers a change that becomes visible late, and a small difference between our clock and Oz's.
_OVERLAP = timedelta(seconds=5)
_SIGNALS_AT_ONCE = 50

log = structlog.get_logger()


class Runs(Protocol):
    async def wake_watcher(self) -> None: ...
    async def report_change(self, run_id: str, agent_id: str) -> None: ...
    async def any_running(self) -> bool: ...


class Shift(Value):
    since: datetime
    length: timedelta


class ShiftReport(Value):
    seen_until: datetime
    still_needed: bool


class WatchActivities:
    def __init__(self, oz: OzRuntime, runs: Runs) -> None:
        self._oz, self._runs = oz, runs
        self._reported: dict[str, AgentStatus] = {}

    @activity.defn
    async def wake_watcher(self) -> None:
        await self._runs.wake_watcher()

    @activity.defn
    async def watch_agents(self, shift: Shift) -> ShiftReport:
        since, failures = shift.since, 0
        end = datetime.now(UTC) + shift.length
        while (began := datetime.now(UTC)) < end and not activity.is_worker_shutdown():
            try:
                await self._report_changes(since - _OVERLAP)
                since, failures, pause = began, 0, _PERIOD - (datetime.now(UTC) - began)
            except TransientError as error:
                failures += 1
                pause = error.next_retry_delay or backoff(_PERIOD, failures, _SLOWEST)
                log.warning("watcher backs off", cause=error.message, seconds=pause.total_seconds())
                if pause > _SLOWEST:
                    raise
            with suppress(TimeoutError):
                await asyncio.wait_for(activity.wait_for_worker_shutdown(), pause.total_seconds())
        return ShiftReport(seen_until=since, still_needed=await self._runs.any_running())

    async def _report_changes(self, since: datetime) -> None:
        ours = [
            (run.owner, run.run_id, run.as_status())
            for run in await self._oz.changed_since(since)
            if run.owner
        ]
        # A running agent's cost rises all the time, and is no news.
        now = {agent: status.model_copy(update={"cost_usd": None}) for _, agent, status in ours}
        news = [(owner, agent) for owner, agent, _ in ours if self._reported.get(agent) != now[agent]]
        for start in range(0, len(news), _SIGNALS_AT_ONCE):
            batch = news[start : start + _SIGNALS_AT_ONCE]
            await asyncio.gather(*(self._runs.report_change(owner, agent) for owner, agent in batch))
        self._reported = now
