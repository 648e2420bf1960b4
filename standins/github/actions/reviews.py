"""Reviews and their threads."""

from typing import Any

from standins.github.access import Actor
from standins.github.actions.anchors import InlineComment, current_line, diff_at, place
from standins.github.actions.announce import announce
from standins.github.actions.issues import MAX_BODY, check_body
from standins.github.errors import invalid, unprocessable
from standins.github.model import Json, Pull, Review, ReviewComment, Thread, timestamp
from standins.github.payloads.pulls import pull_summary_json, review_comment_json, review_json
from standins.github.world import World

STATES = {
    None: "PENDING",
    "COMMENT": "COMMENTED",
    "APPROVE": "APPROVED",
    "REQUEST_CHANGES": "CHANGES_REQUESTED",
}
OWN_PULL_REFUSALS = {
    "APPROVE": "Can not approve your own pull request",
    "REQUEST_CHANGES": "Can not request changes on your own pull request",
}


async def submit_review(
    world: World,
    actor: Actor,
    pull: Pull,
    event: str | None,
    body: str,
    commit: str | None,
    comments: list[InlineComment],
) -> Review:
    _require_voice(actor, pull)
    _check_review(actor, pull, event, body, *(comment.body for comment in comments))
    if any(not comment.body.strip() for comment in comments):
        raise unprocessable("Body can't be blank")
    commit = commit or pull.head_sha
    diff = await diff_at(pull, commit)
    anchors = [place(comment, diff, commit) for comment in comments]
    lines = [await current_line(pull, anchor) for anchor in anchors]

    review = _add_review(world, actor, pull, STATES[event], body, commit)
    for comment, anchor, line in zip(comments, anchors, lines, strict=True):
        thread = world.add(Thread(id=world.next_id(), repo=pull.repo, pull=pull, anchor=anchor, line=line))
        pull.threads.append(thread)
        _add_comment(world, review, thread, comment.body)
    if event:
        _publish(world, actor, review)
    return review


def submit_pending_review(world: World, actor: Actor, review: Review, event: str, body: str | None) -> None:
    actor.require_write(review.repo, "pull_requests", "write" if review.pull.locked else "read")
    if review.state != "PENDING":
        raise unprocessable("Can not submit a non-pending pull request review")
    body = review.body if body is None else body
    _check_review(actor, review.pull, event, body)
    if event != "APPROVE" and not body.strip() and not review.comments:
        raise unprocessable(f"Body is required for a review with the event {event}")
    review.state, review.body = STATES[event], body
    # A review's one date is shown as the time of its submission.
    review.created_at = review.updated_at = timestamp()
    _publish(world, actor, review)


def edit_review(world: World, actor: Actor, review: Review, body: str) -> None:
    actor.require_write(review.repo, "pull_requests", "write", review.author)
    _check_review(actor, review.pull, None, body)
    if not body.strip():
        raise unprocessable("Body can't be blank")
    if body != review.body:
        changes = review.rewrite(body, actor.user)
        if review.state != "PENDING":
            _announce_review(world, actor, review, "edited", changes=changes)


def delete_pending_review(world: World, actor: Actor, review: Review) -> None:
    actor.require_write(review.repo, "pull_requests", "write", review.author)
    if review.state != "PENDING":
        raise unprocessable("Can not delete a non-pending pull request review")
    for comment in review.comments:
        _remove_comment(world, comment)
    review.pull.reviews.remove(review)
    del world.nodes[review.node_id]


def reply(world: World, actor: Actor, parent: ReviewComment, body: str) -> ReviewComment:
    """As on GitHub, a reply arrives inside an empty review of its own."""
    pull = parent.thread.pull
    _require_voice(actor, pull)
    check_body("PullRequestReviewComment", body, required=True)
    if parent.reply_to:
        raise invalid(
            "PullRequestReviewComment", "invalid", "in_reply_to", "Replies to replies are not supported"
        )
    review = _add_review(world, actor, pull, "COMMENTED", "", pull.head_sha)
    comment = _add_comment(world, review, parent.thread, body)
    _publish(world, actor, review)
    return comment


def dismiss_review(world: World, actor: Actor, review: Review) -> None:
    actor.require_write(review.repo, "pull_requests", "write")
    if review.state not in ("APPROVED", "CHANGES_REQUESTED"):
        raise unprocessable(f"Can not dismiss a {review.state.lower()} pull request review")
    review.state = "DISMISSED"
    _announce_review(world, actor, review, "dismissed")


def edit_review_comment(world: World, actor: Actor, comment: ReviewComment, body: str) -> None:
    actor.require_write(comment.repo, "pull_requests", "write", comment.author)
    check_body("PullRequestReviewComment", body, required=True)
    if body != comment.body:
        _announce_comment(world, actor, comment, "edited", changes=comment.rewrite(body, actor.user))


def delete_review_comment(world: World, actor: Actor, comment: ReviewComment) -> None:
    actor.require_write(comment.repo, "pull_requests", "write", comment.author)
    _announce_comment(world, actor, comment, "deleted")
    _remove_comment(world, comment)


def resolve_thread(actor: Actor, thread: Thread) -> None:
    for scope in ("pull_requests", "contents"):
        actor.require_write(thread.repo, scope, "write", thread.pull.author)
    thread.resolved_by = thread.resolved_by or actor.user


def is_visible(review: Review, actor: Actor) -> bool:
    return review.state != "PENDING" or review.author is actor.user


def _require_voice(actor: Actor, pull: Pull) -> None:
    actor.require_write(pull.repo, "pull_requests", "write" if pull.locked else "read")
    if any(review.state == "PENDING" and review.author is actor.user for review in pull.reviews):
        raise unprocessable("User can only have one pending review per pull request")


def _check_review(actor: Actor, pull: Pull, event: str | None, *texts: str) -> None:
    if pull.author is actor.user and event in OWN_PULL_REFUSALS:
        raise unprocessable(OWN_PULL_REFUSALS[event])
    if any(len(text) > MAX_BODY for text in texts):
        raise unprocessable(f"Body is too long (maximum is {MAX_BODY} characters)")


def _add_review(world: World, actor: Actor, pull: Pull, state: str, body: str, commit: str) -> Review:
    review = Review(
        id=world.next_id(),
        repo=pull.repo,
        pull=pull,
        author=actor.user,
        body=body,
        state=state,
        commit=commit,
    )
    pull.reviews.append(review)
    return world.add(review)


def _add_comment(world: World, review: Review, thread: Thread, body: str) -> ReviewComment:
    comment = ReviewComment(
        id=world.next_id(), repo=review.repo, thread=thread, review=review, author=review.author, body=body
    )
    thread.comments.append(comment)
    return world.add(comment)


def _remove_comment(world: World, comment: ReviewComment) -> None:
    thread = comment.thread
    thread.comments.remove(comment)
    del world.nodes[comment.node_id]
    if not thread.comments:
        thread.pull.threads.remove(thread)
        del world.nodes[thread.node_id]


def _publish(world: World, actor: Actor, review: Review) -> None:
    review.pull.reviewers = [user for user in review.pull.reviewers if user is not actor.user]
    _announce_review(world, actor, review, "submitted")
    for comment in review.comments:
        _announce_comment(world, actor, comment, "created")


def _announce_review(world: World, actor: Actor, review: Review, action: str, **details: Any) -> None:
    # Unlike REST, webhooks spell the state in lower case and send an empty body as null.
    shown = review_json(review) | {"state": review.state.lower(), "body": review.body or None}
    _announce(
        world, actor, review.pull, "pull_request_review", {"action": action, "review": shown, **details}
    )


def _announce_comment(
    world: World, actor: Actor, comment: ReviewComment, action: str, **details: Any
) -> None:
    if comment.review.state == "PENDING":
        return
    payload = {"action": action, "comment": review_comment_json(comment), **details}
    _announce(world, actor, comment.thread.pull, "pull_request_review_comment", payload)


def _announce(world: World, actor: Actor, pull: Pull, event: str, payload: Json) -> None:
    pull.touch()
    announce(
        world, actor.user, pull.repo, event, payload | {"pull_request": pull_summary_json(pull)}, pull.number
    )
