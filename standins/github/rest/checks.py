"""Check runs, which only an App may create."""

from typing import Annotated, Literal

from fastapi import APIRouter, Query
from pydantic import BaseModel, Field
from starlette.responses import JSONResponse

from standins.github.errors import GitHubError, not_found
from standins.github.model import CheckRun, Json
from standins.github.payloads.repos import check_run_json
from standins.github.rest.context import REPO_PREFIX, Visiting, commit_named

router = APIRouter(prefix=REPO_PREFIX)

Conclusion = Literal["action_required", "cancelled", "failure", "neutral", "success", "skipped", "timed_out"]


class Output(BaseModel, strict=True):
    title: str
    summary: str = Field(max_length=65_535)
    text: str | None = Field(default=None, max_length=65_535)
    annotations: list[Json] = Field(default=[], max_length=50)


class NewCheckRun(BaseModel, strict=True):
    name: str
    head_sha: str
    status: Literal["queued", "in_progress", "completed"] = "queued"
    conclusion: Conclusion | None = None
    external_id: str = ""
    details_url: str | None = None
    output: Output | None = None


@router.post("/check-runs", status_code=201)
async def create_check_run(visit: Visiting, new: NewCheckRun) -> Json:
    repo = visit.repo()
    if visit.actor.installation is None:
        raise GitHubError(403, "You must authenticate via a GitHub App.")
    visit.actor.require_write(repo, "checks", "write")
    if new.status == "completed" and new.conclusion is None:
        raise GitHubError(422, 'Invalid request.\n\n"conclusion" wasn\'t supplied.')
    if await repo.git.find_commit(new.head_sha) != new.head_sha:
        raise GitHubError(422, f"No commit found for SHA: {new.head_sha}")
    run = CheckRun(
        id=visit.world.next_id(),
        repo=repo,
        app=visit.world.app,
        name=new.name,
        head_sha=new.head_sha,
        status="completed" if new.conclusion else new.status,
        conclusion=new.conclusion,
        external_id=new.external_id,
        details_url=new.details_url,
        output=new.output.model_dump() if new.output else {},
    )
    repo.check_runs.append(run)
    return check_run_json(run)


@router.get("/check-runs/{run_id:int}")
async def get_check_run(visit: Visiting, run_id: int) -> Json:
    for run in visit.repo("checks").check_runs:
        if run.id == run_id:
            return check_run_json(run)
    raise not_found()


@router.get("/commits/{ref:path}/check-runs")
async def list_check_runs(
    visit: Visiting,
    ref: str,
    check_name: str | None = None,
    which: Annotated[Literal["latest", "all"], Query(alias="filter")] = "latest",
) -> JSONResponse:
    repo = visit.repo("checks")
    sha = await commit_named(repo, ref)
    runs = [run for run in repo.check_runs if run.head_sha == sha and check_name in (None, run.name)]
    if which == "latest":
        runs = list({run.name: run for run in runs}.values())
    return visit.page(runs[::-1], check_run_json, "check_runs")
