"""A run's agent on Oz: dispatched once, awaited on durable timers, and never left running."""

from datetime import datetime, timedelta
from itertools import count

from temporalio import workflow
from temporalio.exceptions import ActivityError

from activities.agents import AgentActivities, CancelInput, DispatchInput, StatusInput
from activities.watching import WatchActivities
from domain.waiting import AgentStatus, Phase, spoken
from workflows.policies import asked_delay, cause_of, is_final, options
from workflows.run_state import EndedEarlyError, Returned, RunState, failed

# A run that was started a moment ago may not be readable yet.
_REFUSALS_BELIEVED = 3
# About a quarter of an hour. A run cannot be cancelled while Oz is still starting it.
_CANCEL_TRIES = 20


class OzAgent:
    def __init__(self, run: RunState, changed: list[str]) -> None:
        self._run, self._changed = run, changed
        self._is_live = False
        self._unanswered_dispatch: datetime | None = None

    async def work(self) -> Returned:
        return Returned(await self._wait(await self._dispatch()))

    async def leave_none_running(self) -> str | None:
        """Cancel ours, and any whose start went unanswered. Returns what prevented that."""
        run, ours, unanswered = self._run, self._run.report.agent_id, self._unanswered_dispatch
        if not (self._is_live or unanswered):
            return None
        if unanswered and (wait := unanswered + run.timings.dispatch_settle - workflow.now()) > timedelta():
            await workflow.sleep(wait, summary="Until an unanswered start would be listed")
        try:
            await workflow.execute_activity_method(
                AgentActivities.cancel_agents,
                CancelInput(
                    request=run.request,
                    agent_ids=[ours] if ours else [],
                    keep=None if self._is_live else ours,
                    look_since=workflow.info().start_time if unanswered else None,
                ),
                **options("Cancel any agent still running", tries=_CANCEL_TRIES),
            )
        except ActivityError as error:
            return cause_of(error)
        return None

    async def _dispatch(self) -> str:
        """Retried here and not by Temporal, so that a stop can end the retries without cutting one short."""
        run, began = self._run, workflow.now()
        workflow.start_activity_method(WatchActivities.wake_watcher, **options("Wake the watcher", tries=3))
        for failures in count():
            run.raise_if_stopped()
            try:
                dispatched = await workflow.execute_activity_method(
                    AgentActivities.dispatch_agent,
                    DispatchInput(
                        request=run.request, start=run.start, look_since=began if failures else None
                    ),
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
                if failures >= _REFUSALS_BELIEVED and workflow.now() - began > run.timings.dispatch_patience:
                    raise
                await run.pause(
                    max(run.timings.dispatch_delay(failures), asked_delay(error)), "Before dispatching again"
                )
        if dispatched.agent_id is None:
            raise EndedEarlyError(dispatched.stop) if dispatched.stop else failed("No agent was started.")
        self._is_live = True
        run.update(
            step="waiting for the agent", agent_id=dispatched.agent_id, skill_hash=dispatched.skill_hash
        )
        return dispatched.agent_id

    async def _wait(self, agent_id: str) -> dict[str, str]:
        run, refusals = self._run, 0
        limit = workflow.now() + run.timings.deadline
        overdue = f"The agent did not finish within {spoken(run.timings.deadline)}, so it was cancelled."
        for polls in count():
            run.raise_if_stopped()
            try:
                status = await self._check(agent_id)
            except ActivityError as error:
                refusals += is_final(error)
                if refusals >= _REFUSALS_BELIEVED:
                    raise
            else:
                if status.phase is Phase.SUCCEEDED and run.role.result_file in status.files:
                    break
                if status.phase is Phase.SUCCEEDED and self._is_live:
                    self._is_live = False
                    limit = workflow.now() + run.timings.result_grace
                    overdue = f"The agent ended without returning its result, `{run.role.result_file}`."
            if workflow.now() >= limit:
                raise failed(overdue)
            delay = min(run.timings.poll_delay(polls), limit - workflow.now())
            await run.pause(delay, "Until the next look at the agent", lambda: bool(self._changed))
        self._is_live = False
        return status.files

    async def _check(self, agent_id: str) -> AgentStatus:
        request, duplicates = self._run.request, sorted(set(self._changed) - {agent_id})
        self._changed.clear()
        if duplicates:
            workflow.start_activity_method(
                AgentActivities.cancel_agents,
                CancelInput(request=request, agent_ids=duplicates),
                **options("Cancel a duplicate agent", tries=_CANCEL_TRIES),
            )
        status = await workflow.execute_activity_method(
            AgentActivities.check_agent,
            StatusInput(request=request, agent_id=agent_id),
            **options("Look at the agent", tries=3),
        )
        if status.phase in (Phase.FAILED, Phase.CANCELLED):
            self._is_live = False
        self._run.take_in(status)
        return status
