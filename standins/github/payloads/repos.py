"""Repositories, commits, refs, files and check runs."""

from urllib.parse import quote

from standins.github.diffs import FileDiff
from standins.github.git import Commit, Signature, TreeEntry
from standins.github.model import CheckRun, Json, Repo, node_id, timestamp
from standins.github.payloads.accounts import app_json, user_json

REPO_LINKS = """
    archive assignees blobs branches collaborators comments commits compare contents contributors
    deployments downloads events forks git_commits git_refs git_tags hooks issue_comment issue_events
    issues keys labels languages merges milestones notifications pulls releases stargazers statuses
    subscribers subscription tags teams trees
"""
UNUSED_COUNTS = (
    "forks forks_count network_count size stargazers_count subscribers_count watchers watchers_count"
)
UNUSED_FEATURES = "disabled has_discussions has_downloads has_pages has_projects has_wiki is_template"


def repo_json(repo: Repo) -> Json:
    url = repo.api_url
    open_issues = sum(issue.state == "open" for issue in repo.issues.values())
    return {
        "id": repo.id,
        "node_id": repo.node_id,
        "name": repo.name,
        "full_name": repo.full_name,
        "owner": user_json(repo.owner),
        "private": repo.private,
        "visibility": "private" if repo.private else "public",
        "fork": repo.parent is not None,
        "archived": repo.archived,
        "default_branch": repo.default_branch,
        "web_commit_signoff_required": repo.web_commit_signoff_required,
        "url": url,
        "html_url": repo.html_url,
        **dict.fromkeys(["clone_url", "git_url", "ssh_url", "svn_url"], repo.clone_url),
        **{f"{link}_url": f"{url}/{link}" for link in REPO_LINKS.split()},
        **dict.fromkeys(["description", "homepage", "language", "license", "mirror_url"]),
        **dict.fromkeys(["created_at", "updated_at"], repo.created_at),
        "pushed_at": repo.pushed_at,
        **dict.fromkeys(UNUSED_COUNTS.split(), 0),
        **dict.fromkeys(UNUSED_FEATURES.split(), False),
        "has_issues": True,
        "topics": [],
        "open_issues": open_issues,
        "open_issues_count": open_issues,
    }


def _signature_json(signature: Signature) -> Json:
    return {"name": signature.name, "email": signature.email, "date": timestamp(signature.seconds)}


def git_commit_json(repo: Repo, commit: Commit) -> Json:
    return {
        "sha": commit.sha,
        "url": f"{repo.api_url}/git/commits/{commit.sha}",
        "author": _signature_json(commit.author),
        "committer": _signature_json(commit.committer),
        "message": commit.message,
        "tree": {"sha": commit.tree, "url": f"{repo.api_url}/git/trees/{commit.tree}"},
    }


def commit_object_json(repo: Repo, commit: Commit) -> Json:
    """A commit on its own. Signatures are not kept, so none is shown."""
    return {
        **git_commit_json(repo, commit),
        "node_id": node_id("C", commit.sha),
        "html_url": f"{repo.html_url}/commit/{commit.sha}",
        "parents": [
            {
                "sha": sha,
                "url": f"{repo.api_url}/git/commits/{sha}",
                "html_url": f"{repo.html_url}/commit/{sha}",
            }
            for sha in commit.parents
        ],
        "verification": {
            "verified": False,
            "reason": "unsigned",
            **dict.fromkeys(["signature", "payload", "verified_at"]),
        },
    }


def tree_entry_json(repo: Repo, entry: TreeEntry) -> Json:
    return {
        "path": entry.path,
        "mode": entry.mode,
        "type": entry.type,
        "sha": entry.oid,
        **({"size": entry.size} if entry.type == "blob" else {}),
        **({} if entry.type == "commit" else {"url": f"{repo.api_url}/git/{entry.type}s/{entry.oid}"}),
    }


def commit_json(repo: Repo, commit: Commit) -> Json:
    return {
        "sha": commit.sha,
        "node_id": node_id("C", commit.sha),
        "url": f"{repo.api_url}/commits/{commit.sha}",
        "html_url": f"{repo.html_url}/commit/{commit.sha}",
        "comments_url": f"{repo.api_url}/commits/{commit.sha}/comments",
        "commit": {**git_commit_json(repo, commit), "comment_count": 0},
        "author": None,
        "committer": None,
        "parents": [{"sha": sha, "url": f"{repo.api_url}/commits/{sha}"} for sha in commit.parents],
    }


def pushed_commit_json(repo: Repo, commit: Commit) -> Json:
    def paths(statuses: str) -> list[str]:
        return [path for path, status in commit.changes.items() if status in statuses]

    return {
        "id": commit.sha,
        "tree_id": commit.tree,
        "distinct": True,
        "message": commit.message,
        "timestamp": timestamp(commit.committer.seconds),
        "url": f"{repo.html_url}/commit/{commit.sha}",
        "author": _signature_json(commit.author),
        "committer": _signature_json(commit.committer),
        "added": paths("A"),
        "removed": paths("D"),
        "modified": paths("MT"),
    }


def ref_json(repo: Repo, ref: str) -> Json:
    sha = repo.git.refs[ref]
    return {
        "ref": ref,
        "node_id": node_id("REF", f"{repo.id}:{ref}"),
        "url": f"{repo.api_url}/git/{ref}",
        "object": {"type": "commit", "sha": sha, "url": f"{repo.api_url}/git/commits/{sha}"},
    }


def entry_json(repo: Repo, commit: str, entry: TreeEntry) -> Json:
    path = quote(entry.path)
    links = {
        "self": f"{repo.api_url}/contents/{path}?ref={commit}",
        "git": f"{repo.api_url}/git/{entry.type}s/{entry.oid}",
        "html": f"{repo.html_url}/{entry.type}/{commit}/{path}",
    }
    return {
        "type": "dir" if entry.type == "tree" else "file",
        "name": entry.name,
        "path": entry.path,
        "sha": entry.oid,
        "size": entry.size,
        "url": links["self"],
        "git_url": links["git"],
        "html_url": links["html"],
        "download_url": None,
        "_links": links,
    }


def file_json(repo: Repo, commit: str, file: FileDiff) -> Json:
    path = quote(file.path, safe="")
    optional = {"patch": file.patch, "previous_filename": file.previous_path}
    return {
        "sha": file.blob,
        "filename": file.path,
        "status": file.status,
        "additions": file.additions,
        "deletions": file.deletions,
        "changes": file.additions + file.deletions,
        "blob_url": f"{repo.html_url}/blob/{commit}/{path}",
        "raw_url": f"{repo.html_url}/raw/{commit}/{path}",
        "contents_url": f"{repo.api_url}/contents/{path}?ref={commit}",
        **{key: value for key, value in optional.items() if value},
    }


def check_run_json(run: CheckRun) -> Json:
    url = f"{run.repo.api_url}/check-runs/{run.id}"
    return {
        "id": run.id,
        "node_id": run.node_id,
        "name": run.name,
        "head_sha": run.head_sha,
        "external_id": run.external_id,
        "url": url,
        "html_url": f"{run.repo.html_url}/runs/{run.id}",
        "details_url": run.details_url,
        "status": run.status,
        "conclusion": run.conclusion,
        "started_at": run.created_at,
        "completed_at": run.created_at if run.conclusion else None,
        "output": {
            **{key: run.output.get(key) for key in ("title", "summary", "text")},
            "annotations_count": len(run.output.get("annotations", [])),
            "annotations_url": f"{url}/annotations",
        },
        "check_suite": {"id": int(run.head_sha[:8], 16)},
        "app": app_json(run.app),
        "pull_requests": [],
    }
