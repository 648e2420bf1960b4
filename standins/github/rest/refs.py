"""Branches and refs."""

from fastapi import APIRouter
from pydantic import BaseModel
from starlette.responses import JSONResponse

from standins.github.actions.branches import write_ref
from standins.github.errors import GitHubError, not_found
from standins.github.git import ZERO_SHA, GitError
from standins.github.model import Json, Repo
from standins.github.payloads.repos import (
    commit_json,
    ref_json,
)
from standins.github.rest.context import REPO_PREFIX, Visiting

router = APIRouter(prefix=REPO_PREFIX)


class NewRef(BaseModel, strict=True):
    ref: str
    sha: str


class RefChange(BaseModel, strict=True):
    sha: str
    force: bool = False


def _refs_under(repo: Repo, prefix: str) -> list[str]:
    return sorted(ref for ref in repo.git.refs if ref.startswith(f"refs/{prefix}"))


@router.get("/branches")
async def list_branches(visit: Visiting, protected: bool | None = None) -> JSONResponse:
    repo = visit.repo("contents")

    def render(name: str) -> Json:
        sha = repo.branch(name)
        commit = {"sha": sha, "url": f"{repo.api_url}/commits/{sha}"}
        return {"name": name, "commit": commit, "protected": name in repo.protected_branches}

    names = [ref.removeprefix("refs/heads/") for ref in _refs_under(repo, "heads/")]
    return visit.page(
        [name for name in names if protected in (None, name in repo.protected_branches)], render
    )


@router.get("/branches/{branch:path}")
async def get_branch(visit: Visiting, branch: str) -> Json:
    repo = visit.repo("contents")
    sha = repo.branch(branch)
    if sha is None:
        raise not_found("Branch not found")
    url, protected = f"{repo.api_url}/branches/{branch}", branch in repo.protected_branches
    return {
        "name": branch,
        "commit": commit_json(repo, await repo.git.commit(sha)),
        "protected": protected,
        "protection": {"enabled": protected},
        "protection_url": f"{url}/protection",
        "_links": {"self": url, "html": f"{repo.html_url}/tree/{branch}"},
    }


@router.get("/git/ref/{name:path}")
async def get_ref(visit: Visiting, name: str) -> Json:
    repo = visit.repo("contents")
    if f"refs/{name}" not in repo.git.refs:
        raise not_found()
    return ref_json(repo, f"refs/{name}")


@router.get("/git/refs")
@router.get("/git/refs/{name:path}")
async def get_or_list_refs(visit: Visiting) -> JSONResponse:
    """A name that is no ref is taken as a prefix."""
    repo, name = visit.repo("contents"), visit.request.path_params.get("name", "")
    if f"refs/{name}" in repo.git.refs:
        return JSONResponse(ref_json(repo, f"refs/{name}"))
    if not (refs := _refs_under(repo, name)):
        raise not_found()
    return visit.page(refs, lambda ref: ref_json(repo, ref))


@router.get("/git/matching-refs")
@router.get("/git/matching-refs/{name:path}")
async def list_matching_refs(visit: Visiting) -> JSONResponse:
    repo = visit.repo("contents")
    refs = _refs_under(repo, visit.request.path_params.get("name", ""))
    if visit.asks_for_page:
        return visit.page(refs, lambda ref: ref_json(repo, ref))
    return JSONResponse([ref_json(repo, ref) for ref in refs])


@router.post("/git/refs", status_code=201)
async def create_ref(visit: Visiting, new: NewRef) -> Json:
    repo = visit.writable_repo()
    if not new.ref.startswith("refs/") or new.ref.count("/") < 2:
        raise GitHubError(422, "Reference name must start with 'refs/' and have at least two slashes.")
    async with repo.git.lock:
        if new.ref in repo.git.refs:
            raise GitHubError(422, "Reference already exists")
        if await repo.git.find_commit(new.sha) != new.sha:
            raise GitHubError(422, "Object does not exist")
        try:
            await write_ref(visit.world, visit.actor, repo, new.ref, new.sha)
        except GitError:
            raise GitHubError(422, f"{new.ref} is not a valid ref name.") from None
        return ref_json(repo, new.ref)


@router.patch("/git/refs/{name:path}")
async def update_ref(visit: Visiting, name: str, change: RefChange) -> Json:
    repo, ref = visit.writable_repo(), f"refs/{name}"
    async with repo.git.lock:
        before = repo.git.refs.get(ref)
        if before is None:
            raise GitHubError(422, "Reference does not exist")
        if not await repo.git.has_object(change.sha, "commit"):
            raise GitHubError(422, "Object does not exist")
        if change.sha != before:
            if not change.force and await repo.git.merge_base(before, change.sha) != before:
                raise GitHubError(422, "Update is not a fast forward")
            await write_ref(visit.world, visit.actor, repo, ref, change.sha)
        return ref_json(repo, ref)


@router.delete("/git/refs/{name:path}", status_code=204)
async def delete_ref(visit: Visiting, name: str) -> None:
    repo = visit.writable_repo()
    async with repo.git.lock:
        if f"refs/{name}" not in repo.git.refs:
            raise GitHubError(422, "Reference does not exist")
        await write_ref(visit.world, visit.actor, repo, f"refs/{name}", ZERO_SHA)
