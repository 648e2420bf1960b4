"""The activity that decides on a request. History keeps the decision, so its rules can change freely."""

from datetime import UTC, datetime, timedelta

from temporalio import activity

from activities.errors import TransientError
from activities.github.reader import Reader
from activities.github.replies import RefusedError
from domain.admission import admit
from domain.decisions import Decision, Refuse, Start
from domain.events import Request
from domain.journal import Journal
from domain.value import Value
from domain.waiting import Timings


class AdmitInput(Value):
    request: Request
    journal: Journal
    now: datetime
    received: datetime


class Admission(Value):
    decision: Decision
    timings: Timings


class AdmissionActivities:
    def __init__(self, reader: Reader, timings: Timings) -> None:
        self._reader, self._timings = reader, timings

    @activity.defn
    async def admit_request(self, given: AdmitInput) -> Admission:
        # A webhook can arrive before GitHub's API shows what it announces.
        timings, waited = self._timings, datetime.now(UTC) - given.received
        try:
            facts = await self._reader.for_admission(given.request)
        except RefusedError as refusal:
            if refusal.status == 404 and waited < timings.result_grace:
                raise TransientError(refusal.message) from None
            raise
        decision = admit(facts, given.journal, given.now)
        # Something missing is worth a longer wait than a state that a person may well have changed.
        is_missing = given.request.source is not None and facts.snapshot.source is None
        if (
            isinstance(decision, Refuse)
            and decision.doubtful
            and waited < timings.result_grace / (1 if is_missing else 10)
        ):
            raise TransientError(f"{decision.reason} GitHub may be lagging.")
        if isinstance(decision, Start):
            timings = timings.model_copy(update={"deadline": timedelta(seconds=decision.job.timeout_seconds)})
        return Admission(decision=decision, timings=timings)
