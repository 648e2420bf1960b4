"""Respond: answer a maintainer on a pull request, with a commit if they asked for a change."""

from typing import Self

from pydantic import Field, model_validator

from domain.comments import ResultKind
from domain.commits import commit_message
from domain.effects import Effect, ThreadReply
from domain.facts import Facts, Need, ReviewThread
from domain.patches import path_rule
from domain.roles.definition import AgentValue, Brief, RoleDefinition, as_json, describe_thread, outcome
from domain.roles.proposing import push
from domain.text.compose import code_span, compose

_MOST_REPLIES = 50
_ALL_REPLIES_BYTES = 100_000
_POST_CHARACTERS = 10_000


class Reply(AgentValue):
    thread_id: int = Field(description="From review_threads.json.")
    body: str = Field(pattern=r"\S", description="Markdown: the answer, or what you changed for this thread.")
    resolved: bool = Field(
        default=False, description="True only if your change fully does what the thread asks."
    )


class Response(AgentValue):
    changed: bool = Field(description="Whether you changed any file.")
    answer: str = Field(
        default="", description="Markdown for the conversation. Empty if `replies` say it all."
    )
    replies: list[Reply] = []
    commit_title: str = Field(
        default="", description="In the repository's style. Required if you changed files."
    )
    commit_body: str = Field(default="", description="Why, where the title does not say.")

    @model_validator(mode="after")
    def _says_something(self) -> Self:
        if not (self.answer.strip() or self.replies):
            raise ValueError("it needs an `answer` or `replies`")
        return self


def brief(facts: Facts) -> Brief:
    pull, spec, source = describe_thread(facts), facts.context.spec, facts.request.source
    if source and source.review_id:
        pull["triggering_comment"] = {
            "author": facts.request.sender.login,
            "by_a_maintainer": facts.trusted,
            "body": _review_body(facts),
            "inline_comments": [
                {"thread_id": thread.comments[0].id, "body": post.body}
                for thread in facts.context.threads
                for post in thread.comments
                if post.review_id == source.review_id
            ],
        }
    asked = _asked_in(facts)
    threads = [
        _describe(thread, facts) for thread in facts.context.threads if thread in asked or not thread.resolved
    ]
    return Brief(
        skills=("respond-to-comment", "change-code"),
        task=f"Respond to the triggering comment on pull request #{facts.thread.number} of "
        f"{facts.snapshot.repository.name}. Its base is commit {facts.pull.base}. {path_rule(None)}",
        attachments={
            "pull_request.json": as_json(pull),
            "review_threads.json": as_json(threads),
            "pr_diff.txt": facts.context.changes.annotated(),
            "spec_context.md": spec.as_markdown() if spec else "",
        },
    )


def _review_body(facts: Facts) -> str:
    source = facts.request.source
    return next(
        (review.body for review in facts.pull.reviews if source and review.id == source.review_id), ""
    )


def _asked_in(facts: Facts) -> list[ReviewThread]:
    source = facts.request.source
    review = source.review_id if source else None
    return [
        each
        for each in facts.context.threads
        if review and any(post.review_id == review for post in each.comments)
    ]


def _describe(thread: ReviewThread, facts: Facts) -> dict[str, object]:
    return {
        "thread_id": thread.comments[0].id,
        **thread.model_dump(include={"path", "line", "outdated", "resolved"}),
        "diff_hunk": thread.diff_hunk[-2_000:],
        "comments": [
            {
                "author": "you, in an earlier run" if facts.names.is_app(post.author) else post.author.login,
                "body": post.body[:_POST_CHARACTERS],
            }
            for post in thread.comments
        ],
    }


def _by_thread(replies: list[Reply], threads: dict[int, ReviewThread]) -> dict[int, Reply]:
    joined: dict[int, Reply] = {}
    for reply in replies:
        if earlier := joined.get(reply.thread_id):
            both = {
                "body": f"{earlier.body}\n\n{reply.body}",
                "resolved": earlier.resolved and reply.resolved,
            }
            joined[reply.thread_id] = reply.model_copy(update=both)
        elif reply.thread_id in threads:
            joined[reply.thread_id] = reply
    return joined


def plan(result: Response, facts: Facts) -> list[Effect]:
    threads = {thread.comments[0].id: thread for thread in facts.context.threads}
    replies = dict(list(_by_thread(result.replies, threads).items())[:_MOST_REPLIES])
    answer = [result.answer, *(reply.body for reply in result.replies if reply.thread_id not in replies)]

    # A question asked in one thread is answered there.
    asked = _asked_in(facts)
    if len(asked) == 1 and not (replies or _review_body(facts).strip()):
        only = asked[0].comments[0].id
        replies, answer = {only: Reply(thread_id=only, body="\n\n".join(answer))}, []

    effects: list[Effect] = []
    if result.changed:
        message = commit_message(facts, result.commit_title or "Address review feedback", result.commit_body)
        words = [
            *answer,
            *(f"{code_span(threads[each].path)}: {reply.body}" for each, reply in replies.items()),
        ]
        effects.append(push(facts, message, "\n\n".join(words)))
    effects += [
        ThreadReply(
            comment_id=number,
            thread_node_id=threads[number].node_id,
            text=compose(reply.body, limit=min(50_000, _ALL_REPLIES_BYTES // len(replies))),
            # Whether words alone settle a thread is for its author to say.
            resolve=reply.resolved and result.changed and not threads[number].resolved,
        )
        for number, reply in replies.items()
    ]
    return [*effects, outcome(facts, ResultKind.ANSWER, *answer, facts.files.problem_report())]


RESPOND = RoleDefinition(
    folder="respond-to-comment",
    title="Respond to PR comment #{number}",
    working="Working on your comment.",
    retry="mention `@{handle}` again",
    needs=frozenset({Need.CHANGES, Need.SPEC, Need.THREADS}),
    result_file="response.json",
    result_model=Response,
    brief=brief,
    plan=plan,
    returns_patch=True,
    runs_code=True,
)
