"""The parent's side of a run: start it once, stop it when events make it pointless, and take its report."""

from collections.abc import Callable
from contextlib import suppress

from temporalio import workflow
from temporalio.common import SearchAttributePair, TypedSearchAttributes, WorkflowIDReusePolicy
from temporalio.exceptions import (
    ApplicationError,
    CancelledError,
    ChildWorkflowError,
    FailureError,
    WorkflowAlreadyStartedError,
)

from domain.journal import Outcome
from domain.runs import RunInput, RunReport
from domain.stops import Stop
from workflows.policies import cause_of
from workflows.run import RunWorkflow
from workflows.visibility import NUMBER, OUTCOME, REPOSITORY, ROLE

Run = workflow.ChildWorkflowHandle[RunWorkflow, RunReport]


async def start_run(given: RunInput) -> Run | None:
    """`None` if this cause has had its run, which Temporal remembers for longer than the parent lives."""
    request = given.request
    try:
        return await workflow.start_child_workflow(
            RunWorkflow.run,
            given,
            id=request.run_id,
            id_reuse_policy=WorkflowIDReusePolicy.REJECT_DUPLICATE,
            parent_close_policy=workflow.ParentClosePolicy.REQUEST_CANCEL,
            static_summary=f"{request.role} of {request.subject} ({request.trigger})",
            search_attributes=TypedSearchAttributes(
                [
                    SearchAttributePair(REPOSITORY, request.subject.repo),
                    SearchAttributePair(NUMBER, request.subject.number),
                    SearchAttributePair(ROLE, request.role.value),
                    SearchAttributePair(OUTCOME, Outcome.RUNNING.value),
                ]
            ),
        )
    except WorkflowAlreadyStartedError:
        return None


async def supervise(run: Run, stop: Callable[[], Stop | None]) -> RunReport:
    await workflow.wait_condition(lambda: run.done() or stop() is not None)
    if not run.done() and (reason := stop()):
        # The run may end before the signal reaches it.
        with suppress(FailureError):
            await run.signal(RunWorkflow.stop, reason)
    try:
        return await run
    except ChildWorkflowError as error:
        if isinstance(error.cause, CancelledError):
            return RunReport(outcome=Outcome.CANCELLED, step="cancelled in Temporal")
        # A failed run may have posted a blocking review first, and only its own report says so.
        if isinstance(error.cause, ApplicationError) and error.cause.type == "RunFailed":
            return RunReport.model_validate(error.cause.details[0])
        return RunReport(outcome=Outcome.FAILED, step=cause_of(error))
