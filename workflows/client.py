"""The one way into the workflows from outside."""

from collections.abc import Awaitable

from temporalio.client import Client, TLSConfig
from temporalio.contrib.pydantic import pydantic_data_converter
from temporalio.service import RPCError, RPCStatusCode

from domain.events import Event, PlanApproval, Request, Role
from settings.models import Settings
from workflows.run import RunWorkflow
from workflows.subjects import IssueWorkflow, PullRequestWorkflow, SubjectState, SubjectWorkflow
from workflows.watcher import WatcherState, WatcherWorkflow


async def connect(settings: Settings, address: str, *, lazy: bool = False) -> Client:
    key = settings.temporal_api_key
    return await Client.connect(
        address,
        namespace=settings.temporal_namespace,
        api_key=key.get_secret_value() if key else None,
        tls=_tls(settings),
        data_converter=pydantic_data_converter,
        lazy=lazy,
    )


def _tls(settings: Settings) -> TLSConfig | bool:
    """On as soon as any setting implies it, unless TEMPORAL_TLS says otherwise."""
    certificate, key, authority = (
        path.read_bytes() if path else None
        for path in (
            settings.temporal_tls_client_cert_path,
            settings.temporal_tls_client_key_path,
            settings.temporal_tls_server_ca_cert_path,
        )
    )
    implied = any((certificate, authority, settings.temporal_tls_server_name, settings.temporal_api_key))
    if not (implied if settings.temporal_tls is None else settings.temporal_tls):
        return False
    return TLSConfig(
        client_cert=certificate,
        client_private_key=key,
        server_root_ca_cert=authority,
        domain=settings.temporal_tls_server_name,
    )


class Workflows:
    def __init__(self, client: Client, task_queue: str) -> None:
        self._client, self._task_queue = client, task_queue

    async def deliver(self, event: Event) -> None:
        """Returns once Temporal has stored the event."""
        subject = event.recipient
        if not isinstance(event, Request):
            handle = self._client.get_workflow_handle(subject.workflow_id)
            await _if_running(handle.signal(SubjectWorkflow.notify, event))
            return
        is_approval = event.role is Role.APPROVE_PLAN and not subject.is_pull
        approval = PlanApproval(pull=event.spec_pull, commit=event.head, delivery=event.delivery)
        await self._client.start_workflow(
            PullRequestWorkflow.run if subject.is_pull else IssueWorkflow.run,
            SubjectState(subject=subject),
            id=subject.workflow_id,
            task_queue=self._task_queue,
            static_summary=str(subject),
            start_signal="plan_approved" if is_approval else "request",
            start_signal_args=[approval if is_approval else event],
        )

    async def wake_watcher(self) -> None:
        await self._client.start_workflow(
            WatcherWorkflow.run,
            WatcherState(),
            id=f"{self._task_queue}-oz-watcher",
            task_queue=self._task_queue,
            static_summary="Tells waiting runs that their agent has changed",
            start_signal="wake",
        )

    async def report_change(self, run_id: str, agent_id: str) -> None:
        await _if_running(
            self._client.get_workflow_handle(run_id).signal(RunWorkflow.agent_changed, agent_id)
        )

    async def any_running(self) -> bool:
        return (
            await self._client.count_workflows("WorkflowType = 'Run' AND ExecutionStatus = 'Running'")
        ).count > 0

    async def ping(self) -> None:
        """Raises unless Temporal serves our namespace, which a plain health check would not show."""
        await _if_running(self._client.get_workflow_handle(f"{self._task_queue}-readiness").describe())


async def _if_running(call: Awaitable[object]) -> None:
    try:
        await call
    except RPCError as error:
        if error.status is not RPCStatusCode.NOT_FOUND or error.message.lower().startswith("namespace"):
            raise
