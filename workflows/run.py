"""One run of one role: set the agent to work, collect its result, apply the effects.

Signals: `agent_changed(agent_id)` from the watcher, and `stop(Stop)` from the parent. Stopping, like
cancelling in the Temporal UI, waits for a dispatch in flight, cancels the agent and finishes the comment.
Once effects are being applied the run completes, so that no result is left half written.
"""

import asyncio
from contextlib import suppress

from temporalio import workflow
from temporalio.exceptions import ActivityError, ApplicationError

from activities.agents import AgentActivities, CollectInput
from domain.effects import Effect, PostReview, Push, ShowResult
from domain.journal import Outcome
from domain.runs import RunInput, RunReport
from domain.stops import Stop
from workflows.local_agent import LocalAgent
from workflows.oz_agent import OzAgent
from workflows.policies import cause_of, options
from workflows.run_state import EndedEarlyError, Returned, RunState, failed
from workflows.visibility import OUTCOME


@workflow.defn(name="Run")
class RunWorkflow:
    @workflow.init
    def __init__(self, given: RunInput) -> None:
        self._run = RunState(given)
        self._changed: list[str] = []
        self._agent = (
            OzAgent(self._run, self._changed) if given.start.job.harness == "oz" else LocalAgent(self._run)
        )

    @workflow.signal
    def agent_changed(self, agent_id: str) -> None:
        self._changed.append(agent_id)

    @workflow.signal
    def stop(self, stop: Stop) -> None:
        self._run.stop = self._run.stop or stop

    @workflow.query
    def status(self) -> RunReport:
        return self._run.report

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
        run = self._run
        run.narrator.begin(run.role.working)
        try:
            returned = await self._agent.work()
            run.narrator.end_progress()
            run.update(step="applying the result", agent_ended=workflow.now())
            outcome = await self._deliver(await self._collect(returned), returned.host_queue)
        except EndedEarlyError as ended:
            return await self._end_early(ended.stop)
        except ActivityError as error:
            return await self._end_early(run.stop or failed(cause_of(error)).stop)
        await self._agent.leave_none_running()
        return self._finish(outcome, "done")

    async def _collect(self, returned: Returned) -> list[Effect]:
        run = self._run
        plan = await workflow.execute_activity_method(
            AgentActivities.collect_result,
            CollectInput(
                request=run.request,
                start=run.start,
                agent_id=run.report.agent_id,
                files=returned.files,
                grace=run.timings.result_grace,
            ),
            **options("Collect the result and plan its effects", queue=returned.host_queue),
        )
        run.stop = run.stop or plan.stop
        run.raise_if_stopped()
        return plan.effects

    async def _deliver(self, effects: list[Effect], host_queue: str | None) -> Outcome:
        run = self._run
        remarks: list[str] = []
        troubles: list[str] = []
        for effect in effects:
            if isinstance(effect, ShowResult):
                effect = effect.with_remarks(
                    [*(remarks if effect.result.text else ()), *troubles, run.start.remark]
                )
            try:
                queue = host_queue if isinstance(effect, Push) else None
                receipt = await run.narrator.apply(effect, effect.action.capitalize(), queue)
            except ActivityError as error:
                if effect.is_essential:
                    raise
                troubles.append(f"Could not {effect.action}. {cause_of(error)}")
                continue
            remarks.append(receipt.remark)
            run.update(result_url=run.report.result_url or receipt.url)
            if isinstance(effect, PostReview):
                run.update(blocking=effect.blocking)
            if isinstance(effect, Push) and receipt.diverted:
                offer = await run.narrator.apply(
                    effect.otherwise.followed_by(receipt.diverted), "Offer the change"
                )
                run.update(result_url=offer.url)
                return Outcome.DIVERTED
        return Outcome.DELIVERED

    async def _end_early(self, stop: Stop) -> RunReport:
        run = self._run
        run.narrator.end_progress()
        run.update(step="cleaning up")
        cancelling = asyncio.create_task(self._agent.leave_none_running())
        headline = "**This run failed.** " if stop.outcome is Outcome.FAILED else ""
        is_over = stop.outcome is Outcome.SUPERSEDED or stop.is_final
        retry = "" if is_over else f"To try again, {run.start.retry_hint}. {run.start.remark}"
        with suppress(ActivityError):
            await run.narrator.say(headline + stop.reason, retry)
        if (trouble := await cancelling) is not None:
            with suppress(ActivityError):
                await run.narrator.say(
                    headline + stop.reason, f"The agent may still be running. {trouble}", retry
                )
        report = self._finish(stop.outcome, stop.reason)
        if stop.outcome is Outcome.FAILED:
            raise ApplicationError(stop.reason, report, type="RunFailed", non_retryable=True)
        return report

    def _finish(self, outcome: Outcome, step: str) -> RunReport:
        self._run.update(outcome=outcome, step=step)
        workflow.upsert_search_attributes([OUTCOME.value_set(outcome.value)])
        return self._run.report
