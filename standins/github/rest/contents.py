"""Files and folders, by path."""

import base64

from fastapi import APIRouter
from pydantic import BaseModel
from starlette.responses import JSONResponse, Response

from standins.github.actions.branches import commit_files
from standins.github.actions.trees import check_path
from standins.github.errors import GitHubError, not_found
from standins.github.git import TreeEntry
from standins.github.model import Json, Repo
from standins.github.payloads.repos import (
    commit_object_json,
    entry_json,
)
from standins.github.rest.context import REPO_PREFIX, Visit, Visiting
from standins.github.rest.media import from_base64

router = APIRouter(prefix=REPO_PREFIX)

MAX_INLINE_BYTES = 1024 * 1024
MAX_FOLDER_ENTRIES = 1000
README_FOLDERS = (".github", "", "docs")


class NewContent(BaseModel, strict=True):
    message: str
    content: str
    sha: str | None = None
    branch: str | None = None


class Deletion(BaseModel, strict=True):
    message: str
    sha: str
    branch: str | None = None


async def _commit_at(repo: Repo, ref: str | None) -> str:
    commit = await repo.git.find_commit(ref or repo.default_branch)
    if commit is None:
        raise not_found(f"No commit found for the ref {ref}")
    return commit


def _tip(repo: Repo, branch: str) -> str:
    sha = repo.branch(branch)
    if sha is None:
        raise not_found(f"Branch {branch} not found")
    return sha


@router.get("/readme")
@router.get("/readme/{folder:path}")
async def get_readme(visit: Visiting, ref: str | None = None) -> Response:
    repo, named = visit.repo("contents"), visit.request.path_params.get("folder", "").strip("/")
    commit = await _commit_at(repo, ref)
    for folder in [named] if named else README_FOLDERS:
        for entry in await repo.git.folder(commit, folder):
            if entry.type == "blob" and entry.name.lower().partition(".")[0] == "readme":
                return await _file_response(visit, repo, commit, entry)
    raise not_found()


@router.get("/contents")
@router.get("/contents/{path:path}")
async def get_contents(visit: Visiting, ref: str | None = None) -> Response:
    repo, path = visit.repo("contents"), visit.request.path_params.get("path", "").strip("/")
    commit = await _commit_at(repo, ref)
    entry = (await repo.git.tree(commit)).get(path)
    if not path or (entry and entry.type == "tree"):
        entries = await repo.git.folder(commit, path)
        return JSONResponse([entry_json(repo, commit, child) for child in entries[:MAX_FOLDER_ENTRIES]])
    if entry is None or entry.type != "blob":
        raise not_found()
    return await _file_response(visit, repo, commit, entry)


async def _file_response(visit: Visit, repo: Repo, commit: str, entry: TreeEntry) -> Response:
    content = await repo.git.blob(entry.oid)
    if visit.accepts("raw"):
        return Response(content, media_type="application/vnd.github.raw")
    inline = {"encoding": "none", "content": ""}
    if len(content) <= MAX_INLINE_BYTES:
        inline = {"encoding": "base64", "content": base64.encodebytes(content).decode()}
    return JSONResponse(entry_json(repo, commit, entry) | inline)


@router.put("/contents/{path:path}")
async def put_contents(visit: Visiting, path: str, new: NewContent) -> JSONResponse:
    repo = visit.writable_repo()
    check_path(path)
    content = from_base64(new.content)
    branch = new.branch or repo.default_branch
    async with repo.git.lock:
        parent = _tip(repo, branch)
        existing = (await repo.git.tree(parent)).get(path)
        if existing and (new.sha is None or existing.type != "blob"):
            raise GitHubError(422, 'Invalid request.\n\n"sha" wasn\'t supplied.')
        if existing and new.sha != existing.oid:
            raise GitHubError(409, f"{path} does not match {new.sha}")
        commit = await commit_files(
            visit.world, visit.actor, repo, branch, parent, {path: content}, new.message
        )
    entry = (await repo.git.tree(commit.sha))[path]
    body = {"content": entry_json(repo, commit.sha, entry), "commit": commit_object_json(repo, commit)}
    return JSONResponse(body, 200 if existing else 201)


@router.delete("/contents/{path:path}")
async def delete_contents(visit: Visiting, path: str, deletion: Deletion) -> Json:
    repo = visit.writable_repo()
    branch = deletion.branch or repo.default_branch
    async with repo.git.lock:
        parent = _tip(repo, branch)
        existing = (await repo.git.tree(parent)).get(path)
        if existing is None:
            raise not_found()
        if existing.type != "blob":
            raise GitHubError(422, f"{path} is not a file")
        if deletion.sha != existing.oid:
            raise GitHubError(409, f"{path} does not match {deletion.sha}")
        commit = await commit_files(
            visit.world, visit.actor, repo, branch, parent, {path: None}, deletion.message
        )
    return {"content": None, "commit": commit_object_json(repo, commit)}
