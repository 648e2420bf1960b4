"""Follows a request through the workflows, telling each decision and step as it happens."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, field

from temporalio.client import Client
from temporalio.service import RPCError, RPCStatusCode

from domain.events import Request
from domain.journal import Decision
from domain.runs import RunReport
from workflows.run import RunWorkflow
from workflows.subjects import SubjectWorkflow

_LOOK_SECONDS = 0.2
_AWAY = "waiting for the service, which does not answer"
_PASSING = (
    *(RPCStatusCode.UNAVAILABLE, RPCStatusCode.DEADLINE_EXCEEDED, RPCStatusCode.CANCELLED),
    *(RPCStatusCode.FAILED_PRECONDITION, RPCStatusCode.RESOURCE_EXHAUSTED, RPCStatusCode.UNKNOWN),
)


@dataclass
class Follower:
    client: Client
    request: Request
    tell: Callable[[str], None]
    is_cancelling: bool = False
    """A request cannot be taken out of the queue, so its run is cancelled as soon as there is one."""
    _run_id: str | None = None
    _cancelled: str | None = None
    _told: set[Decision | str] = field(default_factory=set)

    async def until_done(self) -> RunReport | None:
        """The last run's report, if any run started."""
        request, workflow_id = self.request, self.request.subject.workflow_id
        while True:
            try:
                status = await self.client.get_workflow_handle(workflow_id).query(SubjectWorkflow.status)
                ours = [each for each in status.journal.decisions if each.delivery == request.delivery]
                for decision in ours:
                    self._once(decision, decision.text)
                    if decision.leads_to and request.cause in decision.leads_to:
                        self._run_id = decision.leads_to
                report = await self._report()
            except RPCError as error:
                # The run outlasts a restart of the service, and so should this.
                if error.status not in _PASSING:
                    raise
                self._once(_AWAY, _AWAY)
                await asyncio.sleep(_LOOK_SECONDS)
                continue
            if any(request.cause in each for each in (status.serving or "", *status.waiting)):
                await asyncio.sleep(_LOOK_SECONDS)
            elif ours and (onward := ours[-1].leads_to) and onward != self._run_id:
                workflow_id = onward
            else:
                return report

    async def _report(self) -> RunReport | None:
        if self._run_id is None:
            return None
        run = self.client.get_workflow_handle(self._run_id)
        if self.is_cancelling and self._cancelled != self._run_id:
            try:
                await run.cancel()
            except RPCError as error:
                if error.status is not RPCStatusCode.NOT_FOUND:
                    raise
            self._cancelled = self._run_id
        report = await run.query(RunWorkflow.status)
        for line in (report.step if report.outcome == "running" else None, report.session):
            if line:
                self._once(line, line)
        return report

    def _once(self, key: Decision | str, line: str) -> None:
        if key not in self._told:
            self._told.add(key)
            self.tell(line)
