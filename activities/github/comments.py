"""Appliers for a run's comment and for notices."""

from activities.github import documents
from activities.github.replies import unless_gone
from activities.github.writing import Receipt, Writing, Written
from domain.comments import (
    CommentRef,
    render_notice,
    render_restored,
    render_result,
    render_status,
    result_in,
    run_marker,
)
from domain.effects import Notice, RemoveComment, ShowResult, ShowStatus


async def show_status(effect: ShowStatus, writing: Writing) -> Receipt:
    board = writing.board
    return await _put(writing, render_status(writing.request, effect.text, board.session, board.earlier))


async def show_result(effect: ShowResult, writing: Writing) -> Receipt:
    board = writing.board
    if not effect.result.kind.must_be_read:
        return await _put(
            writing, render_result(writing.request, effect.result, board.session, board.earlier)
        )

    body = render_result(writing.request, effect.result, board.session, None)
    progress = [board.comment] if board.comment else []
    posted = None if effect.result.text else Receipt()
    if writing.is_retry or (board.maybe_posted and not progress):
        for comment in await _ours(writing, run_marker(writing.request)):
            reference = CommentRef(id=comment.id, node_id=comment.node_id)
            if reference != board.comment and result_in(comment.body or ""):
                posted = Receipt(url=comment.html_url)
            elif reference != board.comment:
                progress.append(reference)

    if posted is None and len(progress) == 1:
        restored = _restored(writing, progress[0])
        reply = await writing.github.graphql(
            documents.REPLACE_COMMENT,
            optional=("removed", "restored"),
            thread=effect.thread_node_id,
            body=body,
            old=progress[0].node_id,
            restores=bool(restored),
            restored=restored,
        )
        return Receipt(url=reply["addComment"]["commentEdge"]["node"]["url"])
    posted = posted or await _create(writing, body)
    for reference in progress:
        await _retire(writing, reference)
    return posted


async def post_notice(effect: Notice, writing: Writing) -> Receipt:
    body = render_notice(writing.request, effect.text, effect.marker, addressed=effect.addressed)
    if effect.replaces and (edited := await _edit(writing, effect.replaces, body)):
        return edited
    if writing.is_retry and (found := await _ours(writing, effect.marker)):
        return found[0].receipt
    return await _create(writing, body)


async def remove_comment(effect: RemoveComment, writing: Writing) -> Receipt:
    await unless_gone(writing.github.write("DELETE", f"/issues/comments/{effect.comment_id}"))
    return Receipt()


async def _put(writing: Writing, body: str) -> Receipt:
    """Edit the run's comment, or create it if there is none or somebody deleted it."""
    board = writing.board
    if board.comment and (edited := await _edit(writing, board.comment.id, body)):
        return edited
    if writing.is_retry or (board.maybe_posted and not board.comment):
        for comment in await _ours(writing, run_marker(writing.request)):
            if edited := await _edit(writing, comment.id, body):
                return edited
    return await _create(writing, body)


async def _retire(writing: Writing, comment: CommentRef) -> None:
    if restored := _restored(writing, comment):
        await _edit(writing, comment.id, restored)
    else:
        await remove_comment(RemoveComment(comment_id=comment.id), writing)


def _restored(writing: Writing, comment: CommentRef) -> str:
    """Progress is removed, but a comment taken over from an earlier run gets its own content back."""
    earlier = writing.board.earlier
    if not (earlier and earlier.result and earlier.comment == comment):
        return ""
    return render_restored(writing.request, earlier.result, earlier.run_id)


async def _ours(writing: Writing, marker: str) -> list[Written]:
    return await writing.find_ours(f"/issues/{writing.number}/comments", marker)


async def _create(writing: Writing, body: str) -> Receipt:
    reply = await writing.github.write("POST", f"/issues/{writing.number}/comments", body=body)
    return Written.model_validate(reply).receipt


async def _edit(writing: Writing, comment_id: int, body: str) -> Receipt | None:
    reply = await unless_gone(writing.github.write("PATCH", f"/issues/comments/{comment_id}", body=body))
    return Written.model_validate(reply).receipt if reply else None
