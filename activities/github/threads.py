"""Review threads: reading them, and the applier that replies in one."""

from typing import Any

from activities.github import documents
from activities.github.client import RepositoryClient
from activities.github.replies import unless_gone
from activities.github.shapes import without_connections
from activities.github.writing import Receipt, Writing
from domain.comments import render_signed, write_marker
from domain.effects import ThreadReply
from domain.facts import InlinePost, ReviewThread
from domain.text.compose import Markdown

_MOST_PAGES = 20


async def read_threads(github: RepositoryClient) -> list[ReviewThread]:
    threads: list[ReviewThread] = []
    after = None
    for _ in range(_MOST_PAGES):
        reply = await github.query(documents.REVIEW_THREADS, number=github.subject.number, after=after)
        page = without_connections(reply["repository"]["pullRequest"]["page"])
        threads += [_thread(node) for node in page["nodes"] if node["opening"]]
        if not page["pageInfo"]["hasNextPage"]:
            break
        after = page["pageInfo"]["endCursor"]
    return threads


def _thread(node: dict[str, Any]) -> ReviewThread:
    posts = {
        post["id"]: InlinePost.model_validate(
            {**post, "review_id": (post["pullRequestReview"] or {}).get("fullDatabaseId")}
        )
        for post in [*node["opening"], *node["latest"]]
    }
    return ReviewThread.model_validate(
        {**node, "diff_hunk": node["opening"][0]["diffHunk"], "comments": [*posts.values()]}
    )


async def reply_in_thread(effect: ThreadReply, writing: Writing) -> Receipt:
    path, conversation = f"/pulls/{writing.number}/comments", f"/issues/{writing.number}/comments"
    marker = write_marker(f"reply-{effect.comment_id}", writing.request)
    if not (writing.is_retry and await writing.find_ours(path, marker)):
        commit = f"\n\nDone in {writing.board.commit}." if effect.resolve and writing.board.commit else ""
        body = render_signed(Markdown(effect.text + commit), marker)
        replying = writing.github.write("POST", f"{path}/{effect.comment_id}/replies", body=body)
        if not await unless_gone(replying):
            # The thread was deleted during the run, and its reply may be the whole answer.
            if not (writing.is_retry and await writing.find_ours(conversation, marker)):
                await writing.github.write("POST", conversation, body=body)
            return Receipt()
    if effect.resolve:
        await writing.github.graphql(documents.RESOLVE_THREAD, thread=effect.thread_node_id)
    return Receipt()
