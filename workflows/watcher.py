"""Keeps one watch on Oz going, in shifts, for as long as any run is active."""

from datetime import datetime, timedelta

from temporalio import workflow
from temporalio.common import RetryPolicy
from temporalio.exceptions import ActivityError

from activities.watching import Shift, WatchActivities
from domain.value import Value
from workflows.policies import HEARTBEAT, asked_delay


class WatcherState(Value):
    seen_until: datetime | None = None
    shift: timedelta = timedelta(seconds=20)


def watch_queue(task_queue: str) -> str:
    """The watch holds its slot for good, so it has a queue of its own."""
    return f"{task_queue}-watch"


@workflow.defn(name="OzWatcher")
class WatcherWorkflow:
    def __init__(self) -> None:
        self._woken = False

    @workflow.signal
    def wake(self) -> None:
        """A run has begun. The count of running workflows may not show it yet."""
        self._woken = True

    @workflow.run
    async def run(self, state: WatcherState) -> None:
        since, needed = state.seen_until or workflow.info().workflow_start_time, True
        while needed or self._woken:
            if workflow.info().is_continue_as_new_suggested():
                workflow.continue_as_new(WatcherState(seen_until=since, shift=state.shift))
            self._woken = False
            try:
                report = await workflow.execute_activity_method(
                    WatchActivities.watch_agents,
                    Shift(since=since, length=state.shift),
                    task_queue=watch_queue(workflow.info().task_queue),
                    start_to_close_timeout=state.shift + timedelta(minutes=5),
                    heartbeat_timeout=HEARTBEAT,
                    retry_policy=RetryPolicy(maximum_attempts=5),
                    summary="Watch Oz for changed runs",
                )
                since, needed = report.seen_until, report.still_needed
            except ActivityError as error:
                await workflow.sleep(max(state.shift, asked_delay(error)), summary="After the watch failed")
                since, needed = workflow.now() - state.shift, True
