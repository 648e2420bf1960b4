"""Follows a request through the workflows, telling each decision and step as it happens."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, field

from temporalio.client import Client

from domain.events import Request
from domain.journal import Decision
from domain.runs import RunReport
from workflows.run import RunWorkflow
from workflows.subjects import SubjectWorkflow

_LOOK_SECONDS = 0.2


@dataclass
class Follower:
    client: Client
    request: Request
    tell: Callable[[str], None]
    run_id: str | None = None
    _told: set[Decision | str] = field(default_factory=set)

    async def until_done(self) -> RunReport | None:
        """The last run's report, if any run started."""
        request, workflow_id = self.request, self.request.subject.workflow_id
        while True:
            status = await self.client.get_workflow_handle(workflow_id).query(SubjectWorkflow.status)
            ours = [each for each in status.journal.decisions if each.delivery == request.delivery]
            for decision in ours:
                self._once(decision, decision.text)
                if decision.leads_to and request.cause in decision.leads_to:
                    self.run_id = decision.leads_to
            report = await self._report()
            if any(request.cause in each for each in (status.serving or "", *status.waiting)):
                await asyncio.sleep(_LOOK_SECONDS)
            elif ours and (onward := ours[-1].leads_to) and onward != self.run_id:
                workflow_id = onward
            else:
                return report

    async def _report(self) -> RunReport | None:
        if self.run_id is None:
            return None
        report = await self.client.get_workflow_handle(self.run_id).query(RunWorkflow.status)
        for line in (report.step if report.outcome == "running" else None, report.session):
            if line:
                self._once(line, line)
        return report

    def _once(self, key: Decision | str, line: str) -> None:
        if key not in self._told:
            self._told.add(key)
            self.tell(line)
