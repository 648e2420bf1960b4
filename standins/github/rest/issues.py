"""Issues, their comments, events and assignees."""

from datetime import datetime
from typing import Literal

from fastapi import APIRouter
from pydantic import BaseModel
from starlette.responses import JSONResponse

from standins.github.actions import assignees, comments, issues
from standins.github.actions.labels import set_labels
from standins.github.actions.pulls import set_state
from standins.github.model import Comment, Json
from standins.github.payloads.issues import comment_json, event_json, issue_json
from standins.github.payloads.timeline import timeline_json
from standins.github.rest.context import REPO_PREFIX, DateOrder, Direction, Visit, Visiting, by_date, earliest

router = APIRouter(prefix=f"{REPO_PREFIX}/issues")


class NewIssue(BaseModel, strict=True):
    title: str
    body: str | None = None
    labels: list[str] = []
    assignees: list[str] = []


class IssueChange(BaseModel, strict=True):
    title: str | None = None
    body: str | None = None
    state: Literal["open", "closed"] | None = None
    state_reason: Literal["completed", "not_planned", "duplicate", "reopened"] | None = None
    labels: list[str] | None = None
    assignees: list[str] | None = None


class Text(BaseModel, strict=True):
    body: str


class Assignees(BaseModel, strict=True):
    assignees: list[str] = []


def _comment(visit: Visit, comment_id: int) -> Comment:
    comment = visit.world.get(Comment, visit.repo(), comment_id)
    visit.reader.require_read(comment.repo, comment.issue.SCOPE)
    return comment


@router.post("", status_code=201)
async def create_issue(visit: Visiting, new: NewIssue) -> Json:
    repo, body = visit.repo(), new.body or ""
    return issue_json(
        issues.open_issue(visit.world, visit.actor, repo, new.title, body, new.labels, new.assignees)
    )


@router.get("")
async def list_issues(
    visit: Visiting,
    state: Literal["open", "closed", "all"] = "open",
    labels: str = "",
    creator: str | None = None,
    since: datetime | None = None,
    sort: Literal["created", "updated"] = "created",
    direction: Literal["asc", "desc"] = "desc",
) -> JSONResponse:
    wanted = {name.strip().lower() for name in labels.split(",") if name}
    found = [
        issue
        for issue in visit.repo("issues").issues.values()
        if state in ("all", issue.state) and creator in (None, issue.author.login)
        if wanted <= {label.name.lower() for label in issue.labels} and issue.updated_at >= earliest(since)
    ]
    if sort == "updated":
        found.sort(key=lambda issue: issue.updated_at)
    return visit.page(found[::-1] if direction == "desc" else found, issue_json)


@router.get("/{number:int}")
async def get_issue(visit: Visiting) -> Json:
    return issue_json(visit.issue())


@router.patch("/{number:int}")
async def change_issue(visit: Visiting, change: IssueChange) -> Json:
    world, actor, issue = visit.world, visit.actor, visit.issue()
    actor.require_write(issue.repo, issue.SCOPE, "triage", issue.author)
    issues.edit_issue(world, actor, issue, change.title, change.body)
    if actor.can_write(issue.repo, issue.SCOPE, "triage"):
        if change.labels is not None:
            set_labels(world, actor, issue, change.labels)
        if change.assignees is not None:
            assignees.set_assignees(world, actor, issue, change.assignees)
    await set_state(world, actor, issue, change.state, change.state_reason)
    return issue_json(issue)


@router.api_route("/{number:int}/lock", methods=["PUT", "DELETE"], status_code=204)
async def lock_or_unlock(visit: Visiting) -> None:
    issues.set_locked(visit.world, visit.actor, visit.issue(), visit.request.method == "PUT")


@router.get("/{number:int}/events")
async def list_events(visit: Visiting) -> JSONResponse:
    issue = visit.issue()
    return visit.page(issue.events, lambda event: event_json(issue, event))


@router.get("/{number:int}/timeline")
async def list_timeline(visit: Visiting) -> JSONResponse:
    issue = visit.issue()
    return visit.page(timeline_json(issue, list(filter(visit.may_read, issue.repo.issues.values()))), dict)


@router.post("/{number:int}/assignees", status_code=201)
async def add_assignees(visit: Visiting, named: Assignees) -> Json:
    assignees.assign(visit.world, visit.actor, visit.issue(), named.assignees)
    return issue_json(visit.issue())


@router.delete("/{number:int}/assignees")
async def remove_assignees(visit: Visiting, named: Assignees) -> Json:
    assignees.unassign(visit.world, visit.actor, visit.issue(), named.assignees)
    return issue_json(visit.issue())


@router.post("/{number:int}/comments", status_code=201)
async def create_comment(visit: Visiting, text: Text) -> Json:
    return comment_json(comments.add_comment(visit.world, visit.actor, visit.issue(), text.body))


@router.get("/{number:int}/comments")
async def list_comments(visit: Visiting, since: datetime | None = None) -> JSONResponse:
    start = earliest(since)
    return visit.page(
        [comment for comment in visit.issue().comments if comment.updated_at >= start], comment_json
    )


@router.get("/comments")
async def list_comments_of_repo(
    visit: Visiting,
    since: datetime | None = None,
    sort: DateOrder | None = None,
    direction: Direction = "desc",
) -> JSONResponse:
    repo = visit.repo("issues" if visit.reader.is_granted("issues", "read") else "pull_requests")
    found = (comment for issue in filter(visit.may_read, repo.issues.values()) for comment in issue.comments)
    return visit.page(by_date(found, since, sort, direction), comment_json)


@router.get("/comments/{comment_id:int}")
async def get_comment(visit: Visiting, comment_id: int) -> Json:
    return comment_json(_comment(visit, comment_id))


@router.patch("/comments/{comment_id:int}")
async def edit_comment(visit: Visiting, comment_id: int, text: Text) -> Json:
    comment = _comment(visit, comment_id)
    comments.edit_comment(visit.world, visit.actor, comment, text.body)
    return comment_json(comment)


@router.delete("/comments/{comment_id:int}", status_code=204)
async def delete_comment(visit: Visiting, comment_id: int) -> None:
    comments.delete_comment(visit.world, visit.actor, _comment(visit, comment_id))
