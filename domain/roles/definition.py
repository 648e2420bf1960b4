"""A role is a skill, the context that it needs, a result model and one pure function that plans effects."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Generic, TypeVar

from pydantic import BaseModel, BeforeValidator, ValidationError

from domain.comments import Result, ResultKind, readable
from domain.effects import Effect, ShowResult
from domain.facts import Facts, Need, Post
from domain.names import Names
from domain.text.compose import BODY_BYTES, Fold, code_span, compose
from domain.value import Sparse

_COMMENT_CHARACTERS = 20_000


class InvalidResultError(Exception):
    pass


class MissingPatchError(InvalidResultError):
    def __init__(self) -> None:
        super().__init__("The agent reported a change but returned no patch.")


class AgentValue(Sparse):
    pass


T = TypeVar("T")
Lowered = Annotated[T, BeforeValidator(lambda word: word.strip().lower() if isinstance(word, str) else word)]
Uppered = Annotated[T, BeforeValidator(lambda word: word.strip().upper() if isinstance(word, str) else word)]
ResultT = TypeVar("ResultT", bound=BaseModel)


@dataclass(frozen=True)
class Brief:
    skills: tuple[str, ...]
    task: str
    """Our own words only. Whatever people wrote goes into the attachments."""
    attachments: dict[str, str]


@dataclass(frozen=True)
class RoleDefinition(Generic[ResultT]):
    folder: str
    """The skill beside which its `job.toml` lies."""
    title: str
    """Takes `{number}`."""
    working: str
    retry: str
    """Completes "To try again, ...". Takes `{handle}`."""
    needs: frozenset[Need]
    result_file: str
    result_model: type[ResultT]
    brief: Callable[[Facts], Brief]
    plan: Callable[[ResultT, Facts], list[Effect]]
    keeps_session: bool = False
    returns_patch: bool = False
    runs_code: bool = False
    """Whether the agent checks out the commit and may execute what is in it."""
    follows_head: bool = False
    """Whether a new head makes the result worthless."""

    def retry_hint(self, names: Names) -> str:
        return self.retry.format(handle=names.handle)

    def parse(self, text: str) -> ResultT:
        try:
            return self.result_model.model_validate_json(text)
        except ValidationError as error:
            faults = [
                f"{code_span('.'.join(map(str, fault['loc'])))}: {fault['msg']}"
                if fault["loc"]
                else fault["msg"]
                for fault in error.errors()[:5]
            ]
            raise InvalidResultError(
                f"The agent's `{self.result_file}` is not valid. {'; '.join(faults)}."
            ) from None


def outcome(facts: Facts, kind: ResultKind, *blocks: str | Fold, limit: int = BODY_BYTES) -> ShowResult:
    return ShowResult(
        thread_node_id=facts.thread.node_id, result=Result(kind=kind, text=compose(*blocks, limit=limit))
    )


def as_json(data: object) -> str:
    return json.dumps(data, ensure_ascii=False, indent=1)


def describe_thread(facts: Facts, keeps: Callable[[Post], bool] = lambda _: True) -> dict[str, object]:
    """The issue or pull request and its conversation, for an attachment."""
    thread, source, names = facts.thread, facts.snapshot.source, facts.names

    def describe(post: Post) -> dict[str, object]:
        is_ours = names.is_app(post.author)
        return {
            "author": "you, in an earlier run" if is_ours else post.author.login,
            "by_the_author": post.author.is_same(thread.author),
            "at": post.created_at.isoformat(),
            "body": (readable(post.body) if is_ours else post.body)[:_COMMENT_CHARACTERS],
        }

    conversation = [
        describe(comment)
        for comment in thread.comments
        if (names.is_app(comment.author) or not comment.author.is_bot)
        and not (source and source.node_id == comment.node_id)
        and keeps(comment)
    ]
    return {
        "number": thread.number,
        "title": thread.title,
        "body": thread.body,
        "author": thread.author.login,
        "state": thread.state.lower(),
        "created_at": thread.created_at.isoformat(),
        "labels": thread.label_names,
        "assignees": [assignee.login for assignee in thread.assignees],
        "older_comments_left_out": thread.comment_count - len(thread.comments),
        "comments": [comment for comment in conversation if comment["body"]],
        "triggering_comment": source and {**describe(source), "by_a_maintainer": facts.trusted},
    }
