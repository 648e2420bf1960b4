"""Appliers for reviews, reviewers and check runs."""

from activities.github.replies import RefusedError
from activities.github.writing import Receipt, Writing
from domain.comments import link, render_signed, write_marker
from domain.effects import CheckRun, DismissReview, InlineComment, PostReview, RequestReviewer
from domain.text.compose import Markdown


async def post_review(effect: PostReview, writing: Writing) -> Receipt:
    path = f"/pulls/{writing.number}/reviews"
    marker = write_marker("review", writing.request)
    if writing.is_retry and (found := await writing.find_ours(path, marker)):
        return _posted(found[0].html_url)

    async def post(body: Markdown, comments: list[InlineComment]) -> Receipt:
        review = await writing.github.write(
            "POST",
            path,
            commit_id=effect.commit,
            event="REQUEST_CHANGES" if effect.blocking else "COMMENT",
            body=render_signed(body, marker),
            comments=[_inline(comment) for comment in comments],
        )
        return _posted(review["html_url"])

    try:
        return await post(effect.body, effect.comments)
    except RefusedError as refusal:
        if refusal.status != 422 or not effect.comments:
            raise
        return await post(effect.body_alone, [])


def _posted(url: str) -> Receipt:
    return Receipt(url=url, remark=link("Read the review", url))


def _inline(comment: InlineComment) -> dict[str, object]:
    anchor = comment.anchor
    start = {"start_side": anchor.side} if anchor.start_line else {}
    return {**anchor.model_dump(exclude_none=True), **start, "body": comment.body}


async def dismiss_review(effect: DismissReview, writing: Writing) -> Receipt:
    path = f"/pulls/{writing.number}/reviews/{effect.review_id}"
    if not (writing.is_retry and (await writing.github.get(path))["state"] == "DISMISSED"):
        await writing.github.write("PUT", f"{path}/dismissals", message=effect.message)
    return Receipt()


async def request_reviewer(effect: RequestReviewer, writing: Writing) -> Receipt:
    login, _, team = effect.owner.partition("/")
    who = {"team_reviewers": [team]} if team else {"reviewers": [login]}
    await writing.github.write("POST", f"/pulls/{writing.number}/requested_reviewers", **who)
    return Receipt()


async def create_check_run(effect: CheckRun, writing: Writing) -> Receipt:
    if not await writing.github.may_write("checks"):
        return Receipt(skipped="The App has no Checks permission.")
    run_id = writing.request.run_id
    if writing.is_retry:
        listed = await writing.github.get(
            f"/commits/{effect.commit}/check-runs", check_name=effect.name, filter="all", per_page=100
        )
        if any(check["external_id"] == run_id for check in listed["check_runs"]):
            return Receipt()
    await writing.github.write(
        "POST",
        "/check-runs",
        name=effect.name,
        head_sha=effect.commit,
        external_id=run_id,
        status="completed",
        conclusion=effect.conclusion,
        output={"title": effect.title, "summary": effect.summary},
    )
    return Receipt()
