"""History: commits, and comparisons between them."""

from datetime import datetime

from fastapi import APIRouter
from starlette.responses import JSONResponse, Response

from standins.github.errors import not_found
from standins.github.git import EMPTY_TREE, GitError
from standins.github.model import Json, Repo, timestamp
from standins.github.payloads.pulls import pull_summary_json
from standins.github.payloads.repos import commit_json, file_json
from standins.github.rest.context import REPO_PREFIX, Visit, Visiting, commit_named, earliest
from standins.github.rest.media import diff_response, patch_response

router = APIRouter(prefix=REPO_PREFIX)

MAX_COMPARED_COMMITS = 250
MAX_SHOWN_FILES = 300
MAX_LISTED_FILES = 3000


@router.get("/commits")
async def list_commits(
    visit: Visiting,
    sha: str | None = None,
    path: str = "",
    author: str | None = None,
    since: datetime | None = None,
    until: datetime | None = None,
) -> JSONResponse:
    repo = visit.repo("contents")
    head = await repo.git.find_commit(sha or repo.default_branch)
    if head is None:
        raise not_found()
    try:
        history = await repo.git.log(head, path=path.strip("/"))
    except GitError:
        # Git refuses a path that leaves the repository, which no commit touches.
        history = []
    user = visit.world.find_user(author or "")
    email = user.signature().email if user else author
    found = [
        commit
        for commit in reversed(history)
        if email in (None, commit.author.email)
        if (date := timestamp(commit.committer.seconds)) >= earliest(since)
        if until is None or date <= earliest(until)
    ]
    return visit.page(found, lambda commit: commit_json(repo, commit))


@router.get("/commits/{ref:path}/pulls")
async def list_pulls_of_commit(visit: Visiting, ref: str) -> JSONResponse:
    repo = visit.repo("pull_requests")
    sha = await commit_named(repo, ref)
    found = [
        pull
        for pull in repo.pulls
        if pull.state == "open" or pull.merged
        if sha in (pull.merge_commit, *(commit.sha for commit in pull.comparison.commits))
    ]
    return visit.page(found, pull_summary_json)


@router.get("/commits/{ref:path}")
async def get_commit(visit: Visiting, ref: str) -> Response:
    repo = visit.repo("contents")
    commit = await repo.git.commit(await commit_named(repo, ref))
    if visit.accepts("sha"):
        return Response(commit.sha, media_type="application/vnd.github.sha; charset=utf-8")
    if visit.accepts("patch"):
        return await patch_response(repo, commit.sha, *commit.parents)
    diff = await repo.git.diff(commit.parents[0] if commit.parents else EMPTY_TREE, commit.sha)
    if visit.accepts("diff"):
        return diff_response(diff)
    additions = sum(file.additions for file in diff.files)
    deletions = sum(file.deletions for file in diff.files)
    files, headers = visit.cut(diff.files[:MAX_LISTED_FILES], MAX_SHOWN_FILES)
    details = {
        "stats": {"additions": additions, "deletions": deletions, "total": additions + deletions},
        "files": [file_json(repo, commit.sha, file) for file in files],
    }
    return JSONResponse(commit_json(repo, commit) | details, headers=headers)


@router.get("/compare/{span:path}")
async def compare(visit: Visiting, span: str) -> Response:
    repo = visit.repo("contents")
    base_name, _, head_name = span.rpartition("...")
    base, head = (
        await _side(visit, repo, base_name or repo.default_branch),
        await _side(visit, repo, head_name),
    )
    merge_base = await repo.git.merge_base(base, head)
    if merge_base is None:
        raise not_found(f"No common ancestor between {base_name} and {head_name}.")
    if visit.accepts("patch"):
        return await patch_response(repo, head, base)
    diff = await repo.git.diff(merge_base, head)
    if visit.accepts("diff"):
        return diff_response(diff)
    ahead, behind = await repo.git.log(head, f"^{base}"), await repo.git.log(base, f"^{head}")
    commits, headers = visit.cut(ahead) if visit.asks_for_page else (ahead[-MAX_COMPARED_COMMITS:], {})
    html_url = f"{repo.html_url}/compare/{span}"
    body: Json = {
        "url": f"{repo.api_url}/compare/{span}",
        "html_url": html_url,
        "permalink_url": f"{repo.html_url}/compare/{base}...{head}",
        "diff_url": f"{html_url}.diff",
        "patch_url": f"{html_url}.patch",
        "base_commit": commit_json(repo, await repo.git.commit(base)),
        "merge_base_commit": commit_json(repo, await repo.git.commit(merge_base)),
        "status": ("diverged" if behind else "ahead") if ahead else ("behind" if behind else "identical"),
        "ahead_by": len(ahead),
        "behind_by": len(behind),
        "total_commits": len(ahead),
        "commits": [commit_json(repo, commit) for commit in commits],
    }
    if visit.number("page", 1) == 1:
        body["files"] = [file_json(repo, head, file) for file in diff.files[:MAX_SHOWN_FILES]]
    return JSONResponse(body, headers=headers)


async def _side(visit: Visit, repo: Repo, name: str) -> str:
    """A ref, or "login:ref" or "login:repository:ref" for one in the parent or a fork."""
    place, _, ref = name.rpartition(":")
    login, _, repo_name = (place or repo.owner.login).lower().partition(":")
    for other in (repo, *visit.world.repos.values()):
        related = (other.parent or other) is (repo.parent or repo)
        named = other.owner.login.lower() == login and repo_name in ("", other.name.lower())
        if related and named and visit.reader.can_see(other) and (sha := await other.git.find_commit(ref)):
            return sha
    raise not_found()
