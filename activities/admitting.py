"""The activity that decides on a request. History keeps the decision, so its rules can change freely."""

from datetime import datetime, timedelta

from temporalio import activity

from activities.github.reader import Reader
from domain.admission import admit
from domain.decisions import Decision, Start
from domain.events import Request
from domain.journal import Journal
from domain.value import Value
from domain.waiting import Timings


class AdmitInput(Value):
    request: Request
    journal: Journal
    now: datetime


class Admission(Value):
    decision: Decision
    timings: Timings


class AdmissionActivities:
    def __init__(self, reader: Reader, timings: Timings) -> None:
        self._reader, self._timings = reader, timings

    @activity.defn
    async def admit_request(self, given: AdmitInput) -> Admission:
        facts = await self._reader.for_admission(given.request)
        decision, timings = admit(facts, given.journal, given.now), self._timings
        if isinstance(decision, Start):
            timings = timings.model_copy(update={"deadline": timedelta(seconds=decision.job.timeout_seconds)})
        return Admission(decision=decision, timings=timings)
