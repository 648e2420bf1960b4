"""The activity that writes to GitHub: one effect at a time, through that effect's applier."""

from collections.abc import Awaitable, Callable
from typing import Any

from temporalio import activity

from activities.git.pushing import Pusher
from activities.github import comments, labels, pulls, reviews, threads
from activities.github.client import RepositoryClient
from activities.github.connection import Connection
from activities.github.reader import Reader
from activities.github.writing import Board, Receipt, Writing
from domain import effects
from domain.events import Request
from domain.value import Value

Applier = Callable[[Any, Writing], Awaitable[Receipt]]
_APPLIERS: dict[type, Applier] = {
    effects.ShowStatus: comments.show_status,
    effects.ShowResult: comments.show_result,
    effects.Notice: comments.post_notice,
    effects.ChangeLabels: labels.change_labels,
    effects.PostReview: reviews.post_review,
    effects.DismissReview: reviews.dismiss_review,
    effects.RequestReviewer: reviews.request_reviewer,
    effects.CheckRun: reviews.create_check_run,
    effects.RemoveComment: comments.remove_comment,
    effects.Assign: pulls.assign,
    effects.OpenPull: pulls.open_pull,
    effects.DescribePull: pulls.describe_pull,
    effects.ThreadReply: threads.reply_in_thread,
}


class ApplyInput(Value):
    request: Request
    effect: effects.Effect
    board: Board = Board()


class EffectActivities:
    def __init__(self, connection: Connection, reader: Reader, pusher: Pusher) -> None:
        self._connection, self._reader = connection, reader
        self._appliers: dict[type, Applier] = {**_APPLIERS, effects.Push: pusher.push}

    @activity.defn
    async def apply_effect(self, given: ApplyInput) -> Receipt:
        writing = Writing(
            github=RepositoryClient(self._connection, given.request.subject),
            request=given.request,
            names=await self._reader.names(),
            board=given.board,
            attempt=activity.info().attempt,
        )
        return await self._appliers[type(given.effect)](given.effect, writing)
