"""Labels, of a repository and of an issue."""

from typing import Annotated

from fastapi import APIRouter, Body
from pydantic import BaseModel
from starlette.responses import JSONResponse

from standins.github.actions import labels
from standins.github.errors import not_found
from standins.github.model import Json, Label, Repo
from standins.github.payloads.issues import label_json
from standins.github.rest.context import REPO_PREFIX, Visit, Visiting

router = APIRouter(prefix=REPO_PREFIX)


class NewLabel(BaseModel, strict=True):
    name: str
    color: str = labels.DEFAULT_COLOR
    description: str | None = None


class LabelChange(BaseModel, strict=True):
    new_name: str | None = None
    color: str | None = None
    description: str | None = None


class LabelNames(BaseModel, strict=True):
    labels: list[str]


def _managed_repo(visit: Visit) -> Repo:
    repo = visit.repo()
    scope = "issues" if visit.actor.is_granted("issues", "write") else "pull_requests"
    visit.actor.require_write(repo, scope, "write")
    return repo


def _label(repo: Repo, name: str) -> Label:
    label = repo.labels.get(name.lower())
    if label is None:
        raise not_found()
    return label


@router.get("/labels")
async def list_labels(visit: Visiting) -> JSONResponse:
    return visit.page([label for _, label in sorted(visit.repo().labels.items())], label_json)


@router.post("/labels", status_code=201)
async def create_label(visit: Visiting, new: NewLabel) -> Json:
    repo = _managed_repo(visit)
    return label_json(labels.define_label(visit.world, repo, new.name, new.color, new.description))


@router.get("/labels/{name:path}")
async def get_label(visit: Visiting, name: str) -> Json:
    return label_json(_label(visit.repo(), name))


@router.patch("/labels/{name:path}")
async def edit_label(visit: Visiting, name: str, change: LabelChange) -> Json:
    label = _label(_managed_repo(visit), name)
    labels.edit_label(
        label,
        label.name if change.new_name is None else change.new_name,
        label.color if change.color is None else change.color,
        change.description if "description" in change.model_fields_set else label.description,
    )
    return label_json(label)


@router.delete("/labels/{name:path}", status_code=204)
async def delete_label(visit: Visiting, name: str) -> None:
    labels.delete_label(visit.world, visit.actor, _label(_managed_repo(visit), name))


@router.get("/issues/{number:int}/labels")
async def list_issue_labels(visit: Visiting) -> JSONResponse:
    return visit.page(visit.issue().labels, label_json)


@router.api_route("/issues/{number:int}/labels", methods=["POST", "PUT"])
async def add_or_set_labels(visit: Visiting, named: Annotated[LabelNames | list[str], Body()]) -> list[Json]:
    issue = visit.issue()
    change = labels.add_labels if visit.request.method == "POST" else labels.set_labels
    change(visit.world, visit.actor, issue, named if isinstance(named, list) else named.labels)
    return [label_json(label) for label in issue.labels]


@router.delete("/issues/{number:int}/labels", status_code=204)
async def remove_all_labels(visit: Visiting) -> None:
    labels.set_labels(visit.world, visit.actor, visit.issue(), [])


@router.delete("/issues/{number:int}/labels/{name:path}")
async def remove_label(visit: Visiting, name: str) -> list[Json]:
    issue = visit.issue()
    present = [label for label in issue.labels if label.name.lower() == name.lower()]
    labels.remove_labels(visit.world, visit.actor, issue, present)
    if not present:
        raise not_found("Label does not exist")
    return [label_json(label) for label in issue.labels]
