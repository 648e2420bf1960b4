"""One run of one role: dispatch, wait, collect, apply.

Signals: `agent_changed(agent_id)` from the watcher, and `stop(Stop)` from the parent. Stopping, like
cancelling in the Temporal UI, waits for a dispatch in flight, cancels the agent and finishes the comment.
Once effects are being applied the run completes, so that no result is left half written.
"""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime, timedelta
from itertools import count

from temporalio import workflow
from temporalio.exceptions import ActivityError, ApplicationError

from activities.agents import AgentActivities, CancelInput, CollectInput, DispatchInput, StatusInput
from activities.watching import WatchActivities
from domain.comments import link
from domain.decisions import Start
from domain.effects import Effect, PostReview, Push, ShowResult
from domain.events import Request
from domain.journal import Outcome
from domain.roles import ROLES
from domain.stops import Stop
from domain.text.compose import code_span
from domain.value import Value
from domain.waiting import AgentStatus, Phase, Timings, spoken
from workflows.narrator import Narrator
from workflows.policies import asked_delay, cause_of, is_final, options
from workflows.visibility import OUTCOME

# A run that was started a moment ago may not be readable yet.
_REFUSALS_BELIEVED = 3
# About a quarter of an hour. A run cannot be cancelled while Oz is still starting it.
_CANCEL_TRIES = 20


class RunInput(Value):
    request: Request
    start: Start
    timings: Timings


class RunReport(Value):
    outcome: Outcome = Outcome.RUNNING
    step: str = "dispatching"
    agent_id: str | None = None
    model: str | None = None
    skill_hash: str | None = None
    session: str | None = None
    cost_usd: float | None = None
    agent_ended: datetime | None = None
    blocking: bool | None = None
    """Whether the review that this run posted blocks the pull request."""


class _EndedEarlyError(Exception):
    def __init__(self, stop: Stop) -> None:
        self.stop = stop


def _failed(reason: str) -> _EndedEarlyError:
    return _EndedEarlyError(Stop(outcome=Outcome.FAILED, reason=reason))


@workflow.defn(name="Run")
class RunWorkflow:
    @workflow.init
    def __init__(self, given: RunInput) -> None:
        self._request, self._start, self._timings = given.request, given.start, given.timings
        self._role = ROLES[given.request.role]
        self._narrator = Narrator(given.request, given.start.earlier)
        self._report = RunReport()
        self._stop: Stop | None = None
        self._changed: list[str] = []
        self._agent_is_live = False
        self._unanswered_dispatch: datetime | None = None

    @workflow.signal
    def agent_changed(self, agent_id: str) -> None:
        self._changed.append(agent_id)

    @workflow.signal
    def stop(self, stop: Stop) -> None:
        self._stop = self._stop or stop

    @workflow.query
    def status(self) -> RunReport:
        return self._report

    @workflow.run
    async def run(self, given: RunInput) -> RunReport:
        work = asyncio.create_task(self._work())
        try:
            return await asyncio.shield(work)
        except asyncio.CancelledError:
            self.stop(Stop(outcome=Outcome.CANCELLED, reason="Cancelled by the operator of this bot."))
            await work
            raise

    async def _work(self) -> RunReport:
        self._narrator.begin(self._role.working)
        try:
            agent_id = await self._dispatch()
            files = await self._wait(agent_id)
            outcome = await self._deliver(await self._collect(agent_id, files))
        except _EndedEarlyError as ended:
            return await self._end_early(ended.stop)
        except ActivityError as error:
            return await self._end_early(self._stop or _failed(cause_of(error)).stop)
        await self._cancel_agents()
        return self._finish(outcome, "done")

    async def _dispatch(self) -> str:
        """Retried here and not by Temporal, so that a stop can end the retries without cutting one short."""
        began = workflow.now()
        workflow.start_activity_method(WatchActivities.wake_watcher, **options("Wake the watcher", tries=3))
        for failures in count():
            self._raise_if_stopped()
            look_since = began if failures else None
            try:
                dispatched = await workflow.execute_activity_method(
                    AgentActivities.dispatch_agent,
                    DispatchInput(request=self._request, start=self._start, look_since=look_since),
                    **options(
                        "Look for the agent, else start it" if failures else "Start the agent", tries=1
                    ),
                )
                break
            except ActivityError as error:
                if is_final(error):
                    raise
                self._unanswered_dispatch = workflow.now()
                # Time in which no worker ran must not use up the tries.
                if (
                    failures >= _REFUSALS_BELIEVED
                    and workflow.now() - began > self._timings.dispatch_patience
                ):
                    raise
                delay = max(self._timings.dispatch_delay(failures), asked_delay(error))
                await self._pause(delay, "Before dispatching again")
        if dispatched.agent_id is None:
            raise _EndedEarlyError(dispatched.stop) if dispatched.stop else _failed("No agent was started.")
        self._agent_is_live = True
        self._update(step="waiting for the agent", **dispatched.model_dump(exclude={"stop"}))
        return dispatched.agent_id

    async def _wait(self, agent_id: str) -> dict[str, str]:
        limit, refusals = workflow.now() + self._timings.deadline, 0
        overdue = f"The agent did not finish within {spoken(self._timings.deadline)}, so it was cancelled."
        for polls in count():
            self._raise_if_stopped()
            try:
                status = await self._check(agent_id)
            except ActivityError as error:
                refusals += is_final(error)
                if refusals >= _REFUSALS_BELIEVED:
                    raise
            else:
                if self._role.result_file in status.files and status.phase is Phase.SUCCEEDED:
                    break
                if status.phase is Phase.SUCCEEDED and self._agent_is_live:
                    self._agent_is_live = False
                    limit = workflow.now() + self._timings.result_grace
                    overdue = f"The agent ended without returning its result, `{self._role.result_file}`."
            if workflow.now() >= limit:
                raise _failed(overdue)
            delay = min(self._timings.poll_delay(polls), limit - workflow.now())
            await self._pause(delay, "Until the next look at the agent", lambda: bool(self._changed))
        self._agent_is_live = False
        self._narrator.end_progress()
        self._update(step="applying the result", agent_ended=workflow.now())
        return status.files

    async def _check(self, agent_id: str) -> AgentStatus:
        duplicates, self._changed = sorted(set(self._changed) - {agent_id}), []
        if duplicates:
            workflow.start_activity_method(
                AgentActivities.cancel_agents,
                CancelInput(request=self._request, agent_ids=duplicates),
                **options("Cancel a duplicate agent", tries=_CANCEL_TRIES),
            )
        status = await workflow.execute_activity_method(
            AgentActivities.check_agent,
            StatusInput(request=self._request, agent_id=agent_id),
            **options("Look at the agent", tries=3),
        )
        self._narrator.session = status.session or self._narrator.session
        self._update(
            step=f"the agent is {status.state}", session=self._narrator.session, cost_usd=status.cost_usd
        )
        if status.phase in (Phase.WORKING, Phase.SUCCEEDED):
            return status
        self._agent_is_live = status.phase is Phase.BLOCKED
        outcome = Outcome.CANCELLED if status.phase is Phase.CANCELLED else Outcome.FAILED
        raise _EndedEarlyError(Stop(outcome=outcome, reason=status.cause))

    async def _collect(self, agent_id: str, files: dict[str, str]) -> list[Effect]:
        plan = await workflow.execute_activity_method(
            AgentActivities.collect_result,
            CollectInput(
                request=self._request,
                start=self._start,
                agent_id=agent_id,
                files=files,
                grace=self._timings.result_grace,
            ),
            **options("Collect the result and plan its effects"),
        )
        self._stop = self._stop or plan.stop
        self._raise_if_stopped()
        return plan.effects

    async def _deliver(self, effects: list[Effect]) -> Outcome:
        remarks: list[str] = []
        troubles: list[str] = []
        for effect in effects:
            if isinstance(effect, ShowResult):
                effect = effect.with_remarks(
                    [*(remarks if effect.result.text else ()), *troubles, self._start.remark]
                )
            try:
                receipt = await self._narrator.apply(effect, effect.action.capitalize())
            except ActivityError as error:
                if effect.is_essential:
                    raise
                troubles.append(f"Could not {effect.action}. {cause_of(error)}")
                continue
            remarks.append(receipt.remark)
            if isinstance(effect, PostReview):
                self._update(blocking=effect.blocking)
            if isinstance(effect, Push) and receipt.diverted:
                await self._narrator.apply(effect.otherwise.followed_by(receipt.diverted), "Offer the change")
                return Outcome.DIVERTED
        return Outcome.DELIVERED

    async def _end_early(self, stop: Stop) -> RunReport:
        self._narrator.end_progress()
        self._update(step="cleaning up")
        cancelling = asyncio.create_task(self._cancel_agents())
        headline = "**This run failed.** " if stop.outcome is Outcome.FAILED else ""
        retry = "" if stop.outcome is Outcome.SUPERSEDED else f"To try again, {self._start.retry_hint}."
        with suppress(ActivityError):
            await self._narrator.say(headline + stop.reason, retry)
        if (trouble := await cancelling) is not None:
            with suppress(ActivityError):
                await self._narrator.say(
                    headline + stop.reason, f"The agent may still be running. {trouble}", retry
                )
        report = self._finish(stop.outcome, stop.reason)
        if stop.outcome is Outcome.FAILED:
            raise ApplicationError(stop.reason, report, type="RunFailed", non_retryable=True)
        return report

    async def _cancel_agents(self) -> str | None:
        """Leave no agent running: ours, or one whose start went unanswered. Returns what prevented that."""
        ours, unanswered = self._report.agent_id, self._unanswered_dispatch
        if not (self._agent_is_live or unanswered):
            return None
        if unanswered and (wait := unanswered + self._timings.dispatch_settle - workflow.now()) > timedelta():
            await workflow.sleep(wait, summary="Until an unanswered start would be listed")
        try:
            await workflow.execute_activity_method(
                AgentActivities.cancel_agents,
                CancelInput(
                    request=self._request,
                    agent_ids=[ours] if ours else [],
                    keep=None if self._agent_is_live else ours,
                    look_since=workflow.info().start_time if unanswered else None,
                ),
                **options("Cancel any agent still running", tries=_CANCEL_TRIES),
            )
        except ActivityError as error:
            return cause_of(error)
        return None

    async def _pause(self, delay: timedelta, summary: str, until: Callable[[], bool] = lambda: False) -> None:
        with suppress(TimeoutError):
            await workflow.wait_condition(
                lambda: self._stop is not None or until(), timeout=delay, timeout_summary=summary
            )

    def _raise_if_stopped(self) -> None:
        if self._stop:
            raise _EndedEarlyError(self._stop)

    def _finish(self, outcome: Outcome, step: str) -> RunReport:
        self._update(outcome=outcome, step=step)
        workflow.upsert_search_attributes([OUTCOME.value_set(outcome.value)])
        return self._report

    def _update(self, **changes: object) -> None:
        self._report = self._report.model_copy(update=changes)
        shown = self._report.model_dump(exclude_none=True, exclude={"session"})
        lines = [f"{name.replace('_', ' ')}: {code_span(str(value))}" for name, value in shown.items()]
        lines.append(link("Agent session", self._report.session))
        workflow.set_current_details("\n".join(f"- {line}" for line in lines if line))
