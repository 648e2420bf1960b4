"""Reviews and review comments."""

from datetime import datetime
from typing import Literal

from fastapi import APIRouter
from pydantic import BaseModel
from starlette.responses import JSONResponse

from standins.github.actions import reviews
from standins.github.actions.anchors import InlineComment
from standins.github.errors import not_found, unprocessable
from standins.github.model import Json, Review, ReviewComment
from standins.github.payloads.pulls import review_comment_json, review_json
from standins.github.rest.context import REPO_PREFIX, DateOrder, Direction, Visit, Visiting, by_date, earliest
from standins.github.rest.issues import Text

router = APIRouter(prefix=f"{REPO_PREFIX}/pulls")


class NewReview(BaseModel, strict=True):
    event: Literal["APPROVE", "REQUEST_CHANGES", "COMMENT"] | None = None
    body: str = ""
    commit_id: str | None = None
    comments: list[InlineComment] = []


class NewThread(InlineComment):
    commit_id: str


class NewReply(Text):
    in_reply_to: int


class Submission(BaseModel, strict=True):
    event: Literal["APPROVE", "REQUEST_CHANGES", "COMMENT"]
    body: str | None = None


class Dismissal(BaseModel, strict=True):
    message: str


def _review(visit: Visit, review_id: int) -> Review:
    pull = visit.pull()
    review = visit.world.get(Review, pull.repo, review_id)
    if review.pull is not pull or not reviews.is_visible(review, visit.reader):
        raise not_found()
    return review


def _comment(visit: Visit, comment_id: int) -> ReviewComment:
    comment = visit.world.get(ReviewComment, visit.repo("pull_requests"), comment_id)
    if not reviews.is_visible(comment.review, visit.reader):
        raise not_found()
    return comment


@router.post("/{number:int}/reviews")
async def create_review(visit: Visiting, new: NewReview) -> Json:
    pull = visit.pull()
    if new.event in ("COMMENT", "REQUEST_CHANGES") and not new.body.strip():
        raise unprocessable(f"Body is required for a review with the event {new.event}")
    if any(comment.subject_type == "file" for comment in new.comments):
        raise unprocessable("Field is not defined on DraftPullRequestReviewComment: subjectType")
    return review_json(
        await reviews.submit_review(
            visit.world, visit.actor, pull, new.event, new.body, new.commit_id, new.comments
        )
    )


@router.get("/{number:int}/reviews")
async def list_reviews(visit: Visiting) -> JSONResponse:
    actor = visit.reader
    return visit.page(
        [review for review in visit.pull().reviews if reviews.is_visible(review, actor)], review_json
    )


@router.get("/{number:int}/reviews/{review_id:int}")
async def get_review(visit: Visiting, review_id: int) -> Json:
    return review_json(_review(visit, review_id))


@router.put("/{number:int}/reviews/{review_id:int}")
async def edit_review(visit: Visiting, review_id: int, text: Text) -> Json:
    review = _review(visit, review_id)
    reviews.edit_review(visit.world, visit.actor, review, text.body)
    return review_json(review)


@router.delete("/{number:int}/reviews/{review_id:int}")
async def delete_pending_review(visit: Visiting, review_id: int) -> Json:
    review = _review(visit, review_id)
    reviews.delete_pending_review(visit.world, visit.actor, review)
    return review_json(review)


@router.post("/{number:int}/reviews/{review_id:int}/events")
async def submit_pending_review(visit: Visiting, review_id: int, submission: Submission) -> Json:
    review = _review(visit, review_id)
    reviews.submit_pending_review(visit.world, visit.actor, review, submission.event, submission.body)
    return review_json(review)


@router.put("/{number:int}/reviews/{review_id:int}/dismissals")
async def dismiss_review(visit: Visiting, review_id: int, _dismissal: Dismissal) -> Json:
    review = _review(visit, review_id)
    reviews.dismiss_review(visit.world, visit.actor, review)
    return review_json(review)


@router.get("/{number:int}/reviews/{review_id:int}/comments")
async def list_comments_of_review(visit: Visiting, review_id: int) -> JSONResponse:
    return visit.page(_review(visit, review_id).comments, review_comment_json)


@router.get("/{number:int}/comments")
async def list_comments(visit: Visiting, since: datetime | None = None) -> JSONResponse:
    start = earliest(since)
    published = [comment for comment in visit.pull().review_comments if comment.review.state != "PENDING"]
    return visit.page([comment for comment in published if comment.updated_at >= start], review_comment_json)


@router.post("/{number:int}/comments", status_code=201)
async def create_comment(visit: Visiting, new: NewReply | NewThread) -> Json:
    if isinstance(new, NewReply):
        return await create_reply(visit, new.in_reply_to, new)
    review = await reviews.submit_review(
        visit.world, visit.actor, visit.pull(), "COMMENT", "", new.commit_id, [new]
    )
    return review_comment_json(review.comments[0])


@router.post("/{number:int}/comments/{comment_id:int}/replies", status_code=201)
async def create_reply(visit: Visiting, comment_id: int, text: Text) -> Json:
    parent = _comment(visit, comment_id)
    if parent.thread.pull is not visit.pull():
        raise not_found("Parent comment not found")
    return review_comment_json(reviews.reply(visit.world, visit.actor, parent, text.body))


@router.get("/comments")
async def list_comments_of_repo(
    visit: Visiting,
    since: datetime | None = None,
    sort: DateOrder | None = None,
    direction: Direction = "desc",
) -> JSONResponse:
    published = (
        comment
        for pull in visit.repo("pull_requests").pulls
        for comment in pull.review_comments
        if comment.review.state != "PENDING"
    )
    return visit.page(by_date(published, since, sort, direction), review_comment_json)


@router.get("/comments/{comment_id:int}")
async def get_comment(visit: Visiting, comment_id: int) -> Json:
    return review_comment_json(_comment(visit, comment_id))


@router.patch("/comments/{comment_id:int}")
async def edit_comment(visit: Visiting, comment_id: int, text: Text) -> Json:
    comment = _comment(visit, comment_id)
    reviews.edit_review_comment(visit.world, visit.actor, comment, text.body)
    return review_comment_json(comment)


@router.delete("/comments/{comment_id:int}", status_code=204)
async def delete_comment(visit: Visiting, comment_id: int) -> None:
    reviews.delete_review_comment(visit.world, visit.actor, _comment(visit, comment_id))
