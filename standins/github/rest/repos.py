"""Repositories, collaborators, branches, refs and files."""

import base64

from fastapi import APIRouter
from pydantic import BaseModel
from starlette.responses import JSONResponse, Response

from standins.github.access import has_role
from standins.github.actions.branches import commit_files, fork_repo, write_ref
from standins.github.errors import GitHubError, not_found
from standins.github.git import ZERO_SHA, GitError
from standins.github.model import Json, Repo, User
from standins.github.payloads.accounts import user_json
from standins.github.payloads.repos import commit_json, entry_json, git_commit_json, ref_json, repo_json
from standins.github.rest.context import REPO_PREFIX, Visit, Visiting

router = APIRouter(prefix=REPO_PREFIX)

LEGACY_PERMISSIONS = {"maintain": "write", "triage": "read"}
MAX_INLINE_BYTES = 1024 * 1024
MAX_FOLDER_ENTRIES = 1000


class NewRef(BaseModel, strict=True):
    ref: str
    sha: str


class NewContent(BaseModel, strict=True):
    message: str
    content: str
    sha: str | None = None
    branch: str | None = None


def _rights_json(repo: Repo, user: User) -> Json:
    return {
        "admin": has_role(repo, user, "admin"),
        "maintain": has_role(repo, user, "maintain"),
        "push": has_role(repo, user, "write"),
        "triage": has_role(repo, user, "triage"),
        "pull": has_role(repo, user, "read"),
    }


def _writable_repo(visit: Visit) -> Repo:
    repo = visit.repo("contents")
    if not visit.actor.installation and not has_role(repo, visit.actor.user, "write"):
        raise not_found()
    visit.actor.require_write(repo, "contents", "write")
    return repo


@router.get("")
async def get_repo(visit: Visiting) -> Json:
    repo = visit.repo()
    parent = {"parent": repo_json(repo.parent)} if repo.parent else {}
    return {**repo_json(repo), **parent, "permissions": _rights_json(repo, visit.actor.user)}


@router.post("/forks", status_code=202)
async def create_fork(visit: Visiting) -> Json:
    repo = visit.repo("contents")
    return {**repo_json(await fork_repo(visit.world, visit.actor, repo)), "parent": repo_json(repo)}


@router.get("/collaborators/{login}/permission")
async def get_permission(visit: Visiting, login: str) -> Json:
    repo, actor = visit.repo(), visit.actor
    if not actor.is_installed_on(repo) and not has_role(repo, actor.user, "write"):
        raise GitHubError(403, "Must have push access to view collaborator permission.")
    user = visit.world.find_user(login)
    if user is None or user.type == "Organization":
        raise not_found(f"{login} is not a user")
    role = "none" if user.type == "Bot" else repo.role_of(user)
    role_name = "" if role == "none" else role
    return {
        "permission": LEGACY_PERMISSIONS.get(role, role),
        "role_name": role_name,
        "user": {**user_json(user), "role_name": role_name},
    }


@router.get("/branches/{branch:path}")
async def get_branch(visit: Visiting, branch: str) -> Json:
    repo = visit.repo("contents")
    sha = repo.branch(branch)
    if sha is None:
        raise not_found("Branch not found")
    url, protected = f"{repo.api_url}/branches/{branch}", branch in repo.protected_branches
    return {
        "name": branch,
        "commit": commit_json(repo, (await repo.git.log("-1", sha))[0]),
        "protected": protected,
        "protection": {"enabled": protected},
        "protection_url": f"{url}/protection",
        "_links": {"self": url, "html": f"{repo.html_url}/tree/{branch}"},
    }


@router.get("/git/ref/{name:path}")
@router.get("/git/refs/{name:path}")
async def get_ref(visit: Visiting, name: str) -> Json:
    repo = visit.repo("contents")
    if f"refs/{name}" not in repo.git.refs:
        raise not_found()
    return ref_json(repo, f"refs/{name}")


@router.post("/git/refs", status_code=201)
async def create_ref(visit: Visiting, new: NewRef) -> Json:
    repo = _writable_repo(visit)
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


@router.delete("/git/refs/{name:path}", status_code=204)
async def delete_ref(visit: Visiting, name: str) -> None:
    repo = _writable_repo(visit)
    async with repo.git.lock:
        if f"refs/{name}" not in repo.git.refs:
            raise GitHubError(422, "Reference does not exist")
        await write_ref(visit.world, visit.actor, repo, f"refs/{name}", ZERO_SHA)


@router.get("/contents")
@router.get("/contents/{path:path}")
async def get_contents(visit: Visiting, ref: str | None = None) -> Response:
    repo, path = visit.repo("contents"), visit.request.path_params.get("path", "").strip("/")
    commit = await repo.git.find_commit(ref or repo.default_branch)
    if commit is None:
        raise not_found(f"No commit found for the ref {ref}")
    entry = (await repo.git.tree(commit)).get(path)
    if not path or (entry and entry.type == "tree"):
        entries = await repo.git.folder(commit, path)
        return JSONResponse([entry_json(repo, commit, child) for child in entries[:MAX_FOLDER_ENTRIES]])
    if entry is None or entry.type != "blob":
        raise not_found()
    content = await repo.git.blob(entry.oid)
    if visit.accepts("raw"):
        return Response(content, media_type="application/vnd.github.raw")
    inline = {"encoding": "none", "content": ""}
    if len(content) <= MAX_INLINE_BYTES:
        inline = {"encoding": "base64", "content": base64.encodebytes(content).decode()}
    return JSONResponse(entry_json(repo, commit, entry) | inline)


@router.put("/contents/{path:path}")
async def put_contents(visit: Visiting, path: str, new: NewContent) -> JSONResponse:
    repo = _writable_repo(visit)
    if {"", ".", "..", ".git"} & set(path.split("/")):
        raise GitHubError(422, "path contains a malformed path component")
    try:
        content = base64.b64decode("".join(new.content.split()), validate=True)
    except ValueError:
        raise GitHubError(422, "content is not valid Base64") from None
    branch = new.branch or repo.default_branch
    async with repo.git.lock:
        parent = repo.branch(branch)
        if parent is None:
            raise not_found(f"Branch {branch} not found")
        existing = (await repo.git.tree(parent)).get(path)
        if existing and (new.sha is None or existing.type != "blob"):
            raise GitHubError(422, 'Invalid request.\n\n"sha" wasn\'t supplied.')
        if existing and new.sha != existing.oid:
            raise GitHubError(409, f"{path} does not match {new.sha}")
        commit = await commit_files(
            visit.world, visit.actor, repo, branch, parent, {path: content}, new.message
        )
    entry = (await repo.git.tree(commit.sha))[path]
    body = {"content": entry_json(repo, commit.sha, entry), "commit": git_commit_json(repo, commit)}
    return JSONResponse(body, 200 if existing else 201)
