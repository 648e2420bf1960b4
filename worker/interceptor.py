"""What every activity gets: heartbeats, and failures that are safe to store and to show."""

import asyncio
from typing import Any

import structlog
from temporalio import activity
from temporalio.exceptions import ApplicationError
from temporalio.service import RPCError
from temporalio.worker import ActivityInboundInterceptor, ExecuteActivityInput, Interceptor

from activities.errors import FinalError, TransientError
from domain.text.secrets import redact, redact_known
from workflows.policies import HEARTBEAT

# A fault of our own is retried a little, in case a garbled reply caused it, but must not keep a run silent.
_TRIES_AFTER_A_BUG = 3

log = structlog.get_logger()


class ActivityCare(Interceptor):
    def __init__(self, secrets: list[str]) -> None:
        self._secrets = secrets

    def intercept_activity(self, next: ActivityInboundInterceptor) -> ActivityInboundInterceptor:  # noqa: A002
        return _Inbound(next, self._secrets)


class _Inbound(ActivityInboundInterceptor):
    def __init__(self, inner: ActivityInboundInterceptor, secrets: list[str]) -> None:
        super().__init__(inner)
        self._secrets = secrets

    async def execute_activity(self, input: ExecuteActivityInput) -> Any:  # noqa: A002
        info = activity.info()
        where = log.bind(workflow=info.workflow_id, activity=info.activity_type, attempt=info.attempt)
        beating = asyncio.create_task(_heartbeat())
        try:
            return await super().execute_activity(input)
        except ApplicationError as error:
            message = redact(redact_known(error.message, self._secrets))
            where.warning("activity failed", cause=message, final=error.non_retryable)
            raise (
                FinalError(message)
                if error.non_retryable
                else TransientError(message, error.next_retry_delay)
            ) from None
        except RPCError as error:
            raise TransientError(f"Temporal did not answer: {error.message}") from None
        except Exception as error:
            where.exception("activity crashed")
            message = (
                f"ozflow hit an internal error (`{type(error).__name__}`); the worker's log has the details."
            )
            raise (
                FinalError(message) if info.attempt >= _TRIES_AFTER_A_BUG else TransientError(message)
            ) from None
        finally:
            beating.cancel()


async def _heartbeat() -> None:
    while True:
        await asyncio.sleep(HEARTBEAT.total_seconds() / 4)
        activity.heartbeat()
