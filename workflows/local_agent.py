"""A run's agent on a worker of ours: one heartbeating activity, which a retry resumes."""

from datetime import timedelta

from temporalio import workflow
from temporalio.exceptions import ActivityError, TimeoutType
from temporalio.exceptions import TimeoutError as TemporalTimeoutError

from activities.agents import DispatchInput
from activities.running import LocalActivities
from workflows.policies import harness_queue, options
from workflows.run_state import EndedEarlyError, Returned, RunState, failed

# Each restart of a worker takes one too.
_TRIES = 10
_LONGEST_IN_LINE = timedelta(hours=12)
# The harness enforces the job's own timeout. This covers the checkout and the patch.
_BESIDES_THE_TURN = timedelta(minutes=30)


class LocalAgent:
    def __init__(self, run: RunState) -> None:
        self._run = run

    async def work(self) -> Returned:
        run, harness = self._run, self._run.start.job.harness
        run.raise_if_stopped()
        run.update(step=f"waiting for {harness}")
        how = options(
            f"Run {harness}", tries=_TRIES, queue=harness_queue(workflow.info().task_queue, harness)
        )
        how["start_to_close_timeout"] = run.timings.deadline + _BESIDES_THE_TURN
        how["schedule_to_start_timeout"] = _LONGEST_IN_LINE
        how["cancellation_type"] = workflow.ActivityCancellationType.WAIT_CANCELLATION_COMPLETED
        agent = workflow.start_activity_method(
            LocalActivities.run_agent, DispatchInput(request=run.request, start=run.start), **how
        )
        await workflow.wait_condition(lambda: agent.done() or run.stop is not None)
        agent.cancel()
        try:
            ran = await agent
        except ActivityError as error:
            if (
                isinstance(error.cause, TemporalTimeoutError)
                and error.cause.type is TimeoutType.SCHEDULE_TO_START
            ):
                raise failed(f"No worker with the {harness} harness was free to take this run.") from None
            raise
        if ran.status is None:
            raise EndedEarlyError(ran.stop) if ran.stop else failed("No agent was started.")
        run.update(skill_hash=ran.skill_hash)
        run.take_in(ran.status)
        return Returned(ran.status.files, ran.host_queue)

    async def leave_none_running(self) -> str | None:
        """`work` returns only once the agent's processes have gone."""
        return None
