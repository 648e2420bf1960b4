"""Repositories, their forks and the people who have a role in them."""

from typing import Literal

from fastapi import APIRouter
from starlette.responses import JSONResponse

from standins.github.access import has_role
from standins.github.actions.branches import fork_repo
from standins.github.errors import GitHubError, not_found
from standins.github.model import Json, Repo, User
from standins.github.payloads.accounts import user_json
from standins.github.payloads.repos import repo_json
from standins.github.rest.context import REPO_PREFIX, Visit, Visiting

router = APIRouter(prefix=REPO_PREFIX)

LEGACY_PERMISSIONS = {"maintain": "write", "triage": "read"}


def _rights_json(repo: Repo, user: User) -> Json:
    return {
        "admin": has_role(repo, user, "admin"),
        "maintain": has_role(repo, user, "maintain"),
        "push": has_role(repo, user, "write"),
        "triage": has_role(repo, user, "triage"),
        "pull": has_role(repo, user, "read"),
    }


def _repo_with_push_access(visit: Visit, subject: str) -> Repo:
    actor, repo = visit.actor, visit.repo()
    if not actor.is_installed_on(repo) and not has_role(repo, actor.user, "write"):
        raise GitHubError(403, f"Must have push access to view {subject}.")
    return repo


def _collaborators(visit: Visit, repo: Repo) -> list[User]:
    return [
        user
        for _, user in sorted(visit.world.users.items())
        if user.type == "User" and (user is repo.owner or repo.roles.get(user.login, "none") != "none")
    ]


@router.get("")
async def get_repo(visit: Visiting) -> Json:
    repo = visit.repo()
    parent = {"parent": repo_json(repo.parent)} if repo.parent else {}
    rights = {} if visit.anonymous else {"permissions": _rights_json(repo, visit.actor.user)}
    return {**repo_json(repo), **parent, **rights}


@router.get("/forks")
async def list_forks(
    visit: Visiting, sort: Literal["newest", "oldest", "stargazers", "watchers"] = "newest"
) -> JSONResponse:
    repo, reader = visit.repo(), visit.reader
    forks = [fork for fork in visit.world.repos.values() if fork.parent is repo and reader.can_see(fork)]
    return visit.page(forks if sort == "oldest" else forks[::-1], repo_json)


@router.post("/forks", status_code=202)
async def create_fork(visit: Visiting) -> Json:
    repo = visit.repo("contents")
    return {**repo_json(await fork_repo(visit.world, visit.actor, repo)), "parent": repo_json(repo)}


@router.get("/collaborators/{login}/permission")
async def get_permission(visit: Visiting, login: str) -> Json:
    repo = _repo_with_push_access(visit, "collaborator permission")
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


@router.get("/collaborators")
async def list_collaborators(
    visit: Visiting, permission: Literal["pull", "triage", "push", "maintain", "admin"] = "pull"
) -> JSONResponse:
    repo = _repo_with_push_access(visit, "repository collaborators")
    return visit.page(
        [user for user in _collaborators(visit, repo) if _rights_json(repo, user)[permission]],
        lambda user: (
            user_json(user) | {"permissions": _rights_json(repo, user), "role_name": repo.role_of(user)}
        ),
    )


@router.get("/collaborators/{login}", status_code=204)
async def check_collaborator(visit: Visiting, login: str) -> None:
    repo = _repo_with_push_access(visit, "repository collaborators")
    if visit.world.find_user(login) not in _collaborators(visit, repo):
        raise not_found()


@router.get("/assignees")
async def list_assignees(visit: Visiting) -> JSONResponse:
    return visit.page(_collaborators(visit, visit.repo()), user_json)


@router.get("/assignees/{login}", status_code=204)
async def check_assignee(visit: Visiting, login: str) -> None:
    if visit.world.find_user(login) not in _collaborators(visit, visit.repo()):
        raise not_found()
