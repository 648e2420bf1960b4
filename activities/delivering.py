"""How one workflow reaches another. A plain signal to a workflow that has ended would fail."""

from collections.abc import Awaitable, Callable

from temporalio import activity

from domain.events import Event, Request


class DeliveryActivities:
    def __init__(self, deliver: Callable[[Event], Awaitable[None]]) -> None:
        self._deliver = deliver

    @activity.defn
    async def deliver(self, event: Request | Event) -> None:
        """A retry is harmless: the recipient knows the event by its cause."""
        await self._deliver(event)
