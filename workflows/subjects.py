"""The workflow of one issue or pull request. It serves requests in order, one run at a time.

Signals: `request(Request)` queues work and starts the workflow if need be. `notify(Event)` reports a push,
an edit, a withdrawal or a closing, which matter only to a workflow that is already there. An issue's
workflow also takes `plan_approved(PlanApproval)`. Query: `status`.
"""

from contextlib import suppress
from datetime import datetime, timedelta

from temporalio import workflow
from temporalio.exceptions import ActivityError

from activities.admitting import Admission, AdmissionActivities, AdmitInput
from activities.applying import ApplyInput, EffectActivities
from activities.delivering import DeliveryActivities
from domain.decisions import Act, Refuse, Start
from domain.effects import Effect
from domain.events import Event, PlanApproval, Request, Role, Subject, Trigger
from domain.inbox import Inbox, Waiting
from domain.journal import Journal, Outcome, RunRecord
from domain.people import GHOST
from domain.roles import ROLES
from domain.runs import RunInput
from domain.stops import Stop, stop_for_event
from domain.value import Value
from domain.waiting import Timings
from workflows.policies import cause_of, options
from workflows.supervision import start_run, supervise
from workflows.visibility import decision_list, index_subject

# Somebody has to be there to hear of the fix for a blocking review, or to take an operator's signal.
_EXPECTANT_IDLE = timedelta(days=180)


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
            await self._read_news()
            if workflow.info().is_continue_as_new_suggested() and not self._news:
                workflow.continue_as_new(
                    SubjectState(
                        subject=self._subject, inbox=self._inbox, journal=self._journal, idle=self._idle
                    )
                )

    async def _has_work(self) -> bool:
        def is_due() -> bool:
            return bool(self._inbox.waiting or self._news or workflow.info().is_continue_as_new_suggested())

        if is_due():
            return True
        journal = self._journal
        look = journal.gated and journal.gated.next_look(workflow.now())
        idle = _EXPECTANT_IDLE if journal.blocking or journal.awaits_plan else self._idle
        with suppress(TimeoutError):
            summary = "Until the next look for a ready issue" if look else "Until the next event"
            await workflow.wait_condition(is_due, timeout=look or idle, timeout_summary=summary)
        if look and not is_due():
            self._recheck()
        return is_due()

    async def _serve(self, entry: Waiting) -> None:
        # The repository may have been renamed while the request waited.
        subject = self._subject.other(entry.request.subject.number, is_pull=entry.request.subject.is_pull)
        request = entry.request.model_copy(update={"subject": subject})
        if run := self._journal.run_that_served(request, entry.received):
            self._note(request, f"already served by {run.run_id}")
            return
        admission = await self._admit(request, entry.received)
        decision = admission.decision
        gated = isinstance(decision, Act) and decision.gated
        self._journal.remember(request, workflow.now(), gated=gated, refused=isinstance(decision, Refuse))
        effects = decision.effects
        if not isinstance(decision, Start):
            self._note(
                request, f"{'' if isinstance(decision, Act) else 'no '}{request.role}: {decision.reason}"
            )
        if isinstance(decision, Refuse) and decision.topic:
            self._journal.notices[decision.topic] = workflow.now()
            effects = [decision.notice(request)]
        for effect in effects:
            await self._apply(request, effect)
        for onward in decision.then:
            await self._pass_on(Waiting(request=onward, received=entry.received))
        if isinstance(decision, Start):
            await self._run(request, decision, admission.timings)

    async def _admit(self, request: Request, received: datetime) -> Admission:
        now = workflow.now()
        try:
            return await workflow.execute_activity_method(
                AdmissionActivities.admit_request,
                AdmitInput(
                    request=request,
                    journal=self._journal.model_copy(update={"decisions": []}),
                    now=now,
                    received=received,
                ),
                **options(f"Admit {request.role} ({request.trigger} by {request.sender.login})"),
            )
        except ActivityError as error:
            # A redelivery gets another chance.
            self._inbox.forget(request)
            reason = f"ozflow could not read this {request.subject.noun}. {cause_of(error)}"
            is_repeat = self._journal.noticed_today("unreadable", now) and request.trigger.is_automatic
            return Admission(
                decision=Refuse(reason=reason, topic=None if is_repeat else "unreadable"), timings=Timings()
            )

    async def _apply(self, request: Request, effect: Effect) -> None:
        try:
            await workflow.execute_activity_method(
                EffectActivities.apply_effect,
                ApplyInput(request=request, effect=effect),
                **options(effect.action.capitalize()),
            )
        except ActivityError as error:
            self._note(request, f"could not {effect.action}: {cause_of(error)}")

    async def _pass_on(self, entry: Waiting) -> None:
        request = entry.request
        if request.recipient.workflow_id == self._subject.workflow_id:
            self._inbox.put_first(request, entry.received)
            return
        if request.host and not self._subject.is_pull:
            self._journal.host = request.host
        await self._deliver(request)

    async def _deliver(self, event: Event) -> None:
        recipient = event.recipient
        try:
            await workflow.execute_activity_method(
                DeliveryActivities.deliver, event, **options(f"Tell {recipient}")
            )
        except ActivityError as error:
            self._note(event, f"could not reach {recipient}: {cause_of(error)}")
        else:
            self._note(event, f"told {recipient}", recipient.workflow_id)

    async def _run(self, request: Request, start: Start, timings: Timings) -> None:
        def stop() -> Stop | None:
            return next(
                filter(
                    None, (stop_for_event(each, request, start.head, start.go_ahead) for each in self._news)
                ),
                None,
            )

        began = workflow.now()
        run = await start_run(RunInput(request=request, start=start, timings=timings))
        self._note(
            request,
            f"started {request.run_id}" if run else f"{request.run_id} has run before",
            request.run_id,
        )
        if run is None:
            return
        report = await supervise(run, stop)
        self._note(
            request,
            f"{request.role} {report.outcome}" + ("" if report.step == "done" else f": {report.step}"),
        )
        self._journal.record(
            RunRecord(
                run_id=request.run_id,
                role=request.role,
                trigger=request.trigger,
                trusted=start.trusted,
                started=began,
                ended=report.agent_ended or workflow.now(),
                outcome=report.outcome,
                spec=start.spec,
                cost_usd=report.cost_usd,
            )
        )
        if ROLES[request.role].keeps_session:
            self._journal.sessions[request.session_key] = report.session_after(start)
        if report.blocking is not None:
            self._journal.blocking = report.blocking
        if report.outcome is Outcome.SUPERSEDED:
            self._inbox.restart(request, workflow.now())

    async def _read_news(self) -> None:
        news, self._news = self._news, []
        for event in news:
            self._note(event, "noted")
            if event.trigger is Trigger.CLOSED:
                self._journal.awaits_plan = False
            if event.trigger in (Trigger.CLOSED, Trigger.WITHDRAWN) and self._journal.host:
                await self._deliver(event.model_copy(update={"host": self._journal.host}))
            if event.trigger is Trigger.PUSH:
                self._journal.head, self._journal.head_since = event.head, event.at
                self._inbox.note_push(event)
            if event.trigger is Trigger.PUSH and self._journal.blocking:
                self._queue(Request(**dict(event), role=Role.REVIEW))
        if news:
            self._recheck()

    def _recheck(self) -> None:
        if gated := self._journal.gated:
            again = {"trigger": Trigger.RECHECK, "delivery": f"recheck-{workflow.uuid4()}", "source": None}
            self._queue(gated.request.model_copy(update=again))

    def _is_new(self, event: Event) -> bool:
        if not self._inbox.first_sight(event):
            self._note(event, "seen before")
            return False
        if event.recipient != self._subject:
            self._subject = event.recipient
            index_subject(self._subject)
        return True

    def _queue(self, request: Request) -> None:
        for replaced in self._inbox.add(request, workflow.now()):
            self._note(replaced, "merged into a later request")
        self._note(request, f"queued {request.role}")

    def _note(self, event: Event, text: str, leads_to: str | None = None) -> None:
        self._journal.note(event, text, workflow.now(), leads_to)
        workflow.set_current_details(decision_list(self._journal.decisions))
        workflow.logger.info("%s: %s", self._subject, text, extra={"delivery": event.delivery})


@workflow.defn(name="Issue")
class IssueWorkflow(SubjectWorkflow):
    @workflow.init
    def __init__(self, state: SubjectState) -> None:
        super().__init__(state)

    @workflow.signal
    def plan_approved(self, *arguments: object) -> None:
        """Takes `{"pull": 12}`, a pull request's number, or nothing.

        People type the input, and a handler that raised would block the workflow for good.
        """
        given = PlanApproval.read(arguments)
        request = Request(
            subject=self._subject,
            delivery=(given and given.delivery) or f"signal-{workflow.uuid4()}",
            trigger=Trigger.APPROVAL,
            sender=GHOST,
            role=Role.APPROVE_PLAN,
            spec_pull=given.pull if given else None,
            head=given.commit if given else None,
        )
        if given:
            self.request(request)
        else:
            self._note(request, 'ignored: the signal takes `{"pull": 12}`, a number or nothing')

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
