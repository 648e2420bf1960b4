"""What the parts of a run share: its input, its report, and whether it has been told to stop."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta

from temporalio import workflow

from domain.comments import link
from domain.journal import Outcome
from domain.roles import ROLES
from domain.runs import RunInput, RunReport
from domain.stops import Stop
from domain.text.compose import code_span
from domain.waiting import AgentStatus, Phase
from workflows.narrator import Narrator


class EndedEarlyError(Exception):
    def __init__(self, stop: Stop) -> None:
        self.stop = stop


def failed(reason: str) -> EndedEarlyError:
    return EndedEarlyError(Stop(outcome=Outcome.FAILED, reason=reason))


@dataclass(frozen=True)
class Returned:
    files: dict[str, str]
    host_queue: str | None = None


class RunState:
    def __init__(self, given: RunInput) -> None:
        self.request, self.start, self.timings = given.request, given.start, given.timings
        self.role = ROLES[given.request.role]
        self.narrator = Narrator(given.request, given.start.earlier)
        self.report = RunReport(harness=given.start.job.harness, model=given.start.job.model)
        self.stop: Stop | None = None

    def raise_if_stopped(self) -> None:
        if self.stop:
            raise EndedEarlyError(self.stop)

    def take_in(self, status: AgentStatus) -> None:
        """Raises if the agent has ended without success."""
        self.narrator.session = status.session or self.narrator.session
        self.update(
            step=f"the agent is {status.state}",
            session=self.narrator.session,
            conversation=status.conversation,
            cost_usd=status.cost_usd,
        )
        if status.phase is Phase.CANCELLED:
            raise EndedEarlyError(self.stop or Stop(outcome=Outcome.CANCELLED, reason=status.cause))
        if status.phase in (Phase.FAILED, Phase.BLOCKED):
            raise failed(status.cause)

    async def pause(self, delay: timedelta, summary: str, until: Callable[[], bool] = lambda: False) -> None:
        with suppress(TimeoutError):
            await workflow.wait_condition(
                lambda: self.stop is not None or until(), timeout=delay, timeout_summary=summary
            )

    def update(self, **changes: object) -> None:
        self.report = self.report.model_copy(update=changes)
        shown = self.report.model_dump(exclude_none=True, exclude={"session", "result_url"})
        lines = [f"{name.replace('_', ' ')}: {code_span(str(value))}" for name, value in shown.items()]
        lines += [link("Agent session", self.report.session), link("Result", self.report.result_url)]
        workflow.set_current_details("\n".join(f"- {line}" for line in lines if line))
