"""Pull requests, their files and commits, and requests for review."""

from typing import Literal

from fastapi import APIRouter
from pydantic import BaseModel
from starlette.responses import JSONResponse, Response

from standins.github.actions import pulls
from standins.github.actions.branches import merge_pull
from standins.github.actions.issues import edit_issue
from standins.github.errors import not_found
from standins.github.model import Json
from standins.github.payloads.pulls import pull_json, pull_summary_json
from standins.github.payloads.repos import commit_json, file_json
from standins.github.rest.context import REPO_PREFIX, Visiting
from standins.github.rest.media import diff_response, patch_response

router = APIRouter(prefix=f"{REPO_PREFIX}/pulls")

MAX_LISTED_FILES = 3000
MAX_LISTED_COMMITS = 250


class NewPull(BaseModel, strict=True):
    title: str
    head: str
    base: str
    body: str | None = None
    draft: bool = False
    maintainer_can_modify: bool = True


class PullChange(BaseModel, strict=True):
    title: str | None = None
    body: str | None = None
    state: Literal["open", "closed"] | None = None
    base: str | None = None
    maintainer_can_modify: bool | None = None


class Merge(BaseModel, strict=True):
    sha: str | None = None
    merge_method: Literal["merge", "squash", "rebase"] = "merge"


class Reviewers(BaseModel, strict=True):
    reviewers: list[str] = []
    team_reviewers: list[str] = []


@router.post("", status_code=201)
async def create_pull(visit: Visiting, new: NewPull) -> Json:
    details: Json = new.model_dump() | {"body": new.body or ""}
    return pull_json(await pulls.open_pull(visit.world, visit.actor, visit.repo(), **details))


@router.get("")
async def list_pulls(
    visit: Visiting,
    state: Literal["open", "closed", "all"] = "open",
    head: str = "",
    base: str | None = None,
    direction: Literal["asc", "desc"] = "desc",
) -> JSONResponse:
    found = [
        pull
        for pull in visit.repo("pull_requests").pulls
        if state in ("all", pull.state) and base in (None, pull.base_ref)
        # GitHub ignores a `head` that does not name its owner.
        if ":" not in head or head == f"{pull.head_repo.owner.login}:{pull.head_ref}"
    ]
    return visit.page(found[::-1] if direction == "desc" else found, pull_summary_json)


@router.get("/{number:int}")
async def get_pull(visit: Visiting) -> Response:
    pull = visit.pull()
    if visit.accepts("patch"):
        return await patch_response(pull.repo, pull.head_sha, pull.comparison.base_sha)
    return diff_response(pull.comparison.diff) if visit.accepts("diff") else JSONResponse(pull_json(pull))


@router.patch("/{number:int}")
async def change_pull(visit: Visiting, change: PullChange) -> Json:
    world, actor, pull = visit.world, visit.actor, visit.pull()
    actor.require_write(pull.repo, "pull_requests", "triage", pull.author)
    edit_issue(world, actor, pull, change.title, change.body)
    if change.base and change.base != pull.base_ref:
        await pulls.retarget(world, actor, pull, change.base)
    if change.maintainer_can_modify is not None and actor.user is pull.head_repo.owner:
        pull.maintainer_can_modify = change.maintainer_can_modify
    await pulls.set_state(world, actor, pull, change.state)
    return pull_json(pull)


@router.get("/{number:int}/merge", status_code=204)
async def check_merged(visit: Visiting) -> None:
    if not visit.pull().merged:
        raise not_found()


@router.put("/{number:int}/merge")
async def merge(visit: Visiting, how: Merge | None = None) -> Json:
    how = how or Merge()
    sha = await merge_pull(visit.world, visit.actor, visit.pull(), how.merge_method, how.sha)
    return {"sha": sha, "merged": True, "message": "Pull Request successfully merged"}


@router.get("/{number:int}/files")
async def list_files(visit: Visiting) -> JSONResponse:
    pull = visit.pull()
    return visit.page(
        pull.comparison.diff.files[:MAX_LISTED_FILES], lambda file: file_json(pull.repo, pull.head_sha, file)
    )


@router.get("/{number:int}/commits")
async def list_commits(visit: Visiting) -> JSONResponse:
    pull = visit.pull()
    return visit.page(
        pull.comparison.commits[:MAX_LISTED_COMMITS], lambda commit: commit_json(pull.repo, commit)
    )


@router.get("/{number:int}/requested_reviewers")
async def list_requested_reviewers(visit: Visiting) -> Json:
    summary = pull_summary_json(visit.pull())
    return {"users": summary["requested_reviewers"], "teams": summary["requested_teams"]}


@router.post("/{number:int}/requested_reviewers", status_code=201)
async def request_reviewers(visit: Visiting, named: Reviewers) -> Json:
    pull = visit.pull()
    pulls.request_reviewers(visit.world, visit.actor, pull, named.reviewers, named.team_reviewers)
    return pull_summary_json(pull)
