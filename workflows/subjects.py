"""The workflow of one issue or pull request. It serves requests in order, one run at a time.

Signals: `request(Request)` queues work and starts the workflow if need be; `notify(Event)` reports a push
or a closing, which matter only to a workflow that is already there. Query: `status`.
"""

from contextlib import suppress
from datetime import timedelta

from temporalio import workflow
from temporalio.common import SearchAttributePair, TypedSearchAttributes, WorkflowIDReusePolicy
from temporalio.exceptions import ActivityError, ChildWorkflowError, FailureError, WorkflowAlreadyStartedError

from activities.admitting import AdmissionActivities, AdmitInput
from activities.applying import ApplyInput, EffectActivities
from domain.admission import Refuse, Start
from domain.effects import Notice
from domain.events import Event, Request, Role, Subject, Trigger
from domain.inbox import Inbox, Waiting
from domain.journal import Journal, Outcome, RunRecord
from domain.stops import Stop, stop_for_event
from domain.text.compose import compose
from domain.value import Value
from domain.waiting import Timings
from workflows.policies import cause_of, options
from workflows.run import RunInput, RunReport, RunWorkflow
from workflows.visibility import NUMBER, OUTCOME, REPOSITORY, ROLE, decision_list, index_subject

# While our review blocks a pull request, somebody has to be there to hear of the fix.
_BLOCKING_IDLE = timedelta(days=365)


class SubjectState(Value):
    subject: Subject
    inbox: Inbox = Inbox()
    journal: Journal = Journal()
    idle: timedelta = timedelta(days=4)
    """Longer than the three days for which GitHub can redeliver."""


class SubjectStatus(Value):
    subject: Subject
    serving: str | None
    waiting: list[str]
    journal: Journal


class SubjectWorkflow:
    def __init__(self, state: SubjectState) -> None:
        self._subject, self._inbox, self._journal, self._idle = (
            state.subject,
            state.inbox,
            state.journal,
            state.idle,
        )
        self._news: list[Event] = []
        self._serving: Request | None = None

    @workflow.signal
    def request(self, request: Request) -> None:
        if self._is_new(request):
            self._queue(request)

    @workflow.signal
    def notify(self, event: Event) -> None:
        if self._is_new(event):
            self._news.append(event)

    @workflow.query
    def status(self) -> SubjectStatus:
        return SubjectStatus(
            subject=self._subject,
            serving=self._serving.run_id if self._serving else None,
            waiting=[entry.request.run_id for entry in self._inbox.waiting],
            journal=self._journal,
        )

    async def _serve_until_idle(self) -> None:
        index_subject(self._subject)
        while await self._has_work():
            if self._inbox.waiting and not self._news:
                entry = self._inbox.waiting.pop(0)
                self._serving = entry.request
                await self._serve(entry)
                self._serving = None
            self._read_news()
            if workflow.info().is_continue_as_new_suggested():
                workflow.continue_as_new(
                    SubjectState(
                        subject=self._subject, inbox=self._inbox, journal=self._journal, idle=self._idle
                    )
                )

    async def _has_work(self) -> bool:
        def is_due() -> bool:
            return bool(self._inbox.waiting or self._news or workflow.info().is_continue_as_new_suggested())

        if not is_due():
            with suppress(TimeoutError):
                idle = _BLOCKING_IDLE if self._journal.blocking else self._idle
                await workflow.wait_condition(is_due, timeout=idle, timeout_summary="Until the next event")
        return is_due()

    async def _serve(self, entry: Waiting) -> None:
        request = entry.request.model_copy(update={"subject": self._subject})
        if run := self._journal.run_that_served(request, entry.received):
            self._note(request, f"already served by {run.run_id}")
            return
        try:
            admission = await workflow.execute_activity_method(
                AdmissionActivities.admit_request,
                AdmitInput(
                    request=request,
                    journal=self._journal.model_copy(update={"decisions": []}),
                    now=workflow.now(),
                ),
                **options(f"Admit {request.role} ({request.trigger} by {request.sender.login})"),
            )
        except ActivityError as error:
            reason = f"ozflow could not read this {request.subject.noun}. {cause_of(error)}"
            is_repeat = (
                self._journal.noticed_today("unreadable", workflow.now()) and request.trigger.is_automatic
            )
            await self._refuse(request, Refuse(reason=reason, topic=None if is_repeat else "unreadable"))
            return
        if isinstance(admission.decision, Refuse):
            await self._refuse(request, admission.decision)
        else:
            await self._run(request, admission.decision, admission.timings)

    async def _refuse(self, request: Request, refusal: Refuse) -> None:
        self._note(request, f"no {request.role}: {refusal.reason}")
        if refusal.topic is None:
            return
        self._journal.notices[refusal.topic] = workflow.now()
        try:
            await workflow.execute_activity_method(
                EffectActivities.apply_effect,
                ApplyInput(request=request, effect=Notice(text=compose(refusal.reason))),
                **options("Say why nothing runs"),
            )
        except ActivityError as error:
            self._note(request, f"could not say so: {cause_of(error)}")

    async def _run(self, request: Request, start: Start, timings: Timings) -> None:
        began = workflow.now()
        try:
            child = await workflow.start_child_workflow(
                RunWorkflow.run,
                RunInput(request=request, start=start, timings=timings),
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
            self._note(request, f"{request.run_id} has run before")
            return
        self._note(request, f"started {request.run_id}")

        report = await self._supervise(child, request, start)
        self._note(request, f"{request.role} {report.outcome}" + _detail(report))
        self._journal.record(
            RunRecord(
                run_id=request.run_id,
                role=request.role,
                trigger=request.trigger,
                trusted=start.trusted,
                started=began,
                ended=report.agent_ended or workflow.now(),
                outcome=report.outcome,
            )
        )
        if report.blocking is not None:
            self._journal.blocking = report.blocking
        if report.outcome is Outcome.SUPERSEDED:
            self._inbox.restart(request, workflow.now())

    async def _supervise(
        self, child: workflow.ChildWorkflowHandle[RunWorkflow, RunReport], request: Request, start: Start
    ) -> RunReport:
        def stop() -> Stop | None:
            return next(
                filter(None, (stop_for_event(each, request, start.head) for each in self._news)), None
            )

        await workflow.wait_condition(lambda: child.done() or stop() is not None)
        if not child.done() and (reason := stop()):
            # The run may end before the signal reaches it.
            with suppress(FailureError):
                await child.signal(RunWorkflow.stop, reason)
        try:
            return await child
        except ChildWorkflowError as error:
            return RunReport(outcome=Outcome.FAILED, step=cause_of(error))

    def _read_news(self) -> None:
        news, self._news = self._news, []
        for event in news:
            if event.trigger is Trigger.PUSH and self._journal.blocking:
                self._queue(Request(**dict(event), role=Role.REVIEW))
            else:
                self._note(event, "noted")

    def _is_new(self, event: Event) -> bool:
        if not self._inbox.first_sight(event):
            self._note(event, "seen before")
            return False
        if event.subject != self._subject:
            self._subject = event.subject
            index_subject(event.subject)
        return True

    def _queue(self, request: Request) -> None:
        for replaced in self._inbox.add(request, workflow.now()):
            self._note(replaced, "merged into a later request")
        self._note(request, f"queued {request.role}")

    def _note(self, event: Event, text: str) -> None:
        self._journal.note(event, text, workflow.now())
        workflow.set_current_details(decision_list(self._journal.decisions))
        workflow.logger.info("%s: %s", self._subject, text, extra={"delivery": event.delivery})


def _detail(report: RunReport) -> str:
    return "" if report.outcome is Outcome.DELIVERED else f": {report.step}"


@workflow.defn(name="Issue")
class IssueWorkflow(SubjectWorkflow):
    @workflow.init
    def __init__(self, state: SubjectState) -> None:
        super().__init__(state)

    @workflow.run
    async def run(self, state: SubjectState) -> None:
        await self._serve_until_idle()


@workflow.defn(name="PullRequest")
class PullRequestWorkflow(SubjectWorkflow):
    @workflow.init
    def __init__(self, state: SubjectState) -> None:
        super().__init__(state)

    @workflow.run
    async def run(self, state: SubjectState) -> None:
        await self._serve_until_idle()
