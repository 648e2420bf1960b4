"""A run's one comment, kept in step with the run."""

import asyncio
from contextlib import suppress

from temporalio import workflow
from temporalio.exceptions import ActivityError

from activities.applying import ApplyInput, EffectActivities
from activities.github.writing import Board, Receipt
from domain.comments import Earlier, link
from domain.effects import Effect, ShowStatus
from domain.events import Request
from domain.text.compose import compose
from workflows.policies import options

_STATUS_BYTES = 4_000


class Narrator:
    def __init__(self, request: Request, earlier: Earlier | None) -> None:
        self._request = request
        self._board = Board(comment=earlier.comment if earlier else None, earlier=earlier)
        self.session: str | None = None
        self._working = False
        self._progress: asyncio.Task[None] | None = None

    def begin(self, text: str) -> None:
        """Show progress in the background, so that a slow GitHub holds up neither dispatch nor cancelling."""
        self._working = True
        self._progress = asyncio.create_task(self._show_progress(text))

    def end_progress(self) -> None:
        self._working = False

    async def say(self, *blocks: str) -> None:
        await self.apply(ShowStatus(text=compose(*blocks, limit=_STATUS_BYTES)), "Say why there is no result")

    async def apply(self, effect: Effect, summary: str, queue: str | None = None) -> Receipt:
        self.end_progress()
        if self._progress:
            await self._progress
        return await self._apply(effect, options(summary, queue=queue))

    async def _show_progress(self, text: str) -> None:
        while self._working:
            shown = self.session
            status = ShowStatus(text=compose(f"{text} {link('Follow the session', shown)}"))
            # Progress is a courtesy. The last word is retried for days, and reports its own failure.
            with suppress(ActivityError):
                await self._apply(status, options("Link the session" if shown else "Show progress", tries=3))
            await workflow.wait_condition(lambda: not self._working or self.session != self._board.session)

    async def _apply(self, effect: Effect, how: workflow.ActivityConfig) -> Receipt:
        board = self._board.model_copy(update={"session": self.session})
        self._board = board.model_copy(update={"maybe_posted": True})
        receipt = await workflow.execute_activity_method(
            EffectActivities.apply_effect,
            ApplyInput(request=self._request, effect=effect, board=board),
            **how,
        )
        if isinstance(effect, ShowStatus):
            self._board = self._board.model_copy(update={"comment": receipt.comment})
        if receipt.commit:
            self._board = self._board.model_copy(update={"commit": receipt.commit})
        return receipt
