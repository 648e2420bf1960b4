"""How long activities may take and how they are retried."""

from datetime import timedelta

from temporalio.common import RetryPolicy
from temporalio.exceptions import ActivityError, ApplicationError, FailureError
from temporalio.exceptions import TimeoutError as TemporalTimeoutError
from temporalio.workflow import ActivityConfig

# Every activity heartbeats, so this is how soon a killed worker's work moves to another.
HEARTBEAT = timedelta(seconds=8)
# Work for one machine waits this long for that machine to come back.
_HOST_AWAY = timedelta(hours=1)


def harness_queue(task_queue: str, harness: str) -> str:
    """Only workers that have the harness and its key listen there."""
    return f"{task_queue}-{harness}"


def options(summary: str, tries: int = 0, queue: str | None = None) -> ActivityConfig:
    """Without `tries`, the activity outlasts three days' outage, since accepted work must wait."""
    return ActivityConfig(
        summary=summary,
        task_queue=queue,
        schedule_to_start_timeout=_HOST_AWAY if queue else None,
        start_to_close_timeout=timedelta(minutes=5),
        schedule_to_close_timeout=timedelta(days=3),
        heartbeat_timeout=HEARTBEAT,
        retry_policy=RetryPolicy(maximum_interval=timedelta(minutes=1), maximum_attempts=tries),
    )


def is_final(error: ActivityError) -> bool:
    return isinstance(error.cause, ApplicationError) and error.cause.non_retryable


def asked_delay(error: ActivityError) -> timedelta:
    return (
        error.cause.next_retry_delay if isinstance(error.cause, ApplicationError) else None
    ) or timedelta()


def cause_of(error: FailureError) -> str:
    """The innermost message that was written for people."""
    cause: BaseException | None = error
    while cause is not None and not isinstance(cause, ApplicationError):
        cause = cause.__cause__
    if cause is not None:
        return cause.message
    if isinstance(error.cause, TemporalTimeoutError):
        return "An ozflow worker stopped answering."
    return str(error.cause or error)
