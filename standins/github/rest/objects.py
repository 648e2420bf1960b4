"""Git's own objects: blobs, trees and commits."""

import base64
from typing import Literal

from fastapi import APIRouter
from pydantic import AwareDatetime, BaseModel
from starlette.responses import JSONResponse, Response

from standins.github.actions.trees import NewEntry, build_tree
from standins.github.errors import GitHubError, not_found
from standins.github.git import GitError, Signature
from standins.github.model import Json, Repo, node_id
from standins.github.payloads.repos import (
    commit_object_json,
    tree_entry_json,
)
from standins.github.rest.context import REPO_PREFIX, Visiting
from standins.github.rest.media import from_base64

router = APIRouter(prefix=f"{REPO_PREFIX}/git")


class NewBlob(BaseModel, strict=True):
    content: str
    encoding: Literal["utf-8", "base64"] = "utf-8"


class NewTree(BaseModel, strict=True):
    tree: list[NewEntry]
    base_tree: str | None = None


class Identity(BaseModel):
    name: str
    email: str
    date: AwareDatetime | None = None

    def signature(self) -> Signature:
        if self.date is None:
            return Signature(self.name, self.email)
        return Signature(self.name, self.email, int(self.date.timestamp()))


class NewCommit(BaseModel, strict=True):
    message: str
    tree: str
    parents: list[str] = []
    author: Identity | None = None
    committer: Identity | None = None


@router.get("/blobs/{sha}")
async def get_blob(visit: Visiting, sha: str) -> Response:
    repo = visit.repo("contents")
    if not await repo.git.has_object(sha, "blob"):
        raise not_found()
    content = await repo.git.blob(sha)
    if visit.accepts("raw"):
        return Response(content, media_type="application/vnd.github.raw")
    return JSONResponse(
        {
            "sha": sha,
            "node_id": node_id("B", sha),
            "url": f"{repo.api_url}/git/blobs/{sha}",
            "size": len(content),
            "encoding": "base64",
            "content": base64.encodebytes(content).decode(),
        }
    )


@router.post("/blobs", status_code=201)
async def create_blob(visit: Visiting, new: NewBlob) -> Json:
    repo = visit.writable_repo()
    sha = await repo.git.write_blob(
        from_base64(new.content) if new.encoding == "base64" else new.content.encode()
    )
    return {"sha": sha, "url": f"{repo.api_url}/git/blobs/{sha}"}


@router.get("/trees/{name:path}")
async def get_tree(visit: Visiting, name: str, recursive: str | None = None) -> Json:
    """As on GitHub, any value of `recursive` turns it on, even "false"."""
    repo = visit.repo("contents")
    oid = await repo.git.find_object(name, "tree")
    if oid is None:
        raise not_found()
    return await _tree_json(repo, oid, recursive is not None)


@router.post("/trees", status_code=201)
async def create_tree(visit: Visiting, new: NewTree) -> Json:
    repo = visit.writable_repo()
    return await _tree_json(repo, await build_tree(repo.git, new.base_tree, new.tree), recursive=False)


async def _tree_json(repo: Repo, oid: str, recursive: bool) -> Json:
    entries = (await repo.git.read_tree(oid)).values()
    return {
        "sha": oid,
        "url": f"{repo.api_url}/git/trees/{oid}",
        "tree": [tree_entry_json(repo, entry) for entry in entries if recursive or "/" not in entry.path],
        "truncated": False,
    }


@router.get("/commits/{sha}")
async def get_commit(visit: Visiting, sha: str) -> Json:
    repo = visit.repo("contents")
    if not await repo.git.has_object(sha, "commit"):
        raise not_found()
    return commit_object_json(repo, await repo.git.commit(sha))


@router.post("/commits", status_code=201)
async def create_commit(visit: Visiting, new: NewCommit) -> Json:
    repo, actor = visit.writable_repo(), visit.actor
    if not await repo.git.has_object(new.tree, "tree"):
        raise GitHubError(422, "Tree SHA does not exist")
    for parent in new.parents:
        if not await repo.git.has_object(parent, "commit"):
            raise GitHubError(422, "Parent SHA does not exist or is not a commit object")
    author = new.author.signature() if new.author else actor.user.signature()
    committer = new.committer.signature() if new.committer else author
    try:
        sha = await repo.git.commit_tree(new.tree, new.parents, new.message, author, committer)
    except GitError as error:
        raise GitHubError(422, str(error).removeprefix("fatal: ")) from None
    # GitHub signs here only for an App that commits in its own name.
    if not actor.installation or new.author or new.committer:
        repo.git.unsigned.add(sha)
    return commit_object_json(repo, await repo.git.commit(sha))
