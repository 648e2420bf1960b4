"""Requests waiting their turn on one issue or pull request."""

from datetime import datetime

from pydantic import BaseModel, Field

from domain.events import Event, Request
from domain.value import Value

# Older causes are still refused, by the run's id.
_KEPT_CAUSES = 500


class Waiting(Value):
    request: Request
    received: datetime


class Inbox(BaseModel):
    waiting: list[Waiting] = Field(default_factory=list)
    seen: list[str] = Field(default_factory=list)

    def first_sight(self, event: Event) -> bool:
        if event.key in self.seen:
            return False
        self.seen = [*self.seen, event.key][-_KEPT_CAUSES:]
        return True

    def forget(self, event: Event) -> None:
        self.seen = [key for key in self.seen if key != event.key]

    def add(self, request: Request, now: datetime) -> list[Request]:
        """Queue a request. Returns the waiting repeats of the same automatic trigger, which it replaces."""
        replaced = [
            entry
            for entry in self.waiting
            if request.trigger.is_automatic
            and (entry.request.role, entry.request.trigger) == (request.role, request.trigger)
        ]
        if replaced:
            self.waiting = [entry for entry in self.waiting if entry not in replaced]
        self.waiting.append(Waiting(request=request, received=now))
        return [entry.request for entry in replaced]

    def put_first(self, request: Request, received: datetime) -> None:
        self.waiting.insert(0, Waiting(request=request, received=received))

    def restart(self, request: Request, now: datetime) -> None:
        self.put_first(request.model_copy(update={"restarts": request.restarts + 1}), now)

    def note_push(self, push: Event) -> None:
        self.waiting = [
            Waiting(request=entry.request.after(push), received=entry.received) for entry in self.waiting
        ]
