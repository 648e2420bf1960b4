"""Reads an issue or pull request, with the repository's files, in one query."""

from itertools import product
from typing import Any

from activities.errors import FinalError
from activities.github import documents
from activities.github.client import RepositoryClient
from activities.github.shapes import (
    entries,
    label_history,
    linked_issue,
    related_pull,
    text_of,
    without_connections,
)
from domain.events import Request, Surface
from domain.facts import Blob, Label, Post, Pull, Repository, Snapshot, Thread
from domain.names import Names
from domain.repository.files import ISSUE_FILES, PULL_FILES, TEMPLATE_FOLDER, RepositoryFiles
from domain.specs import spec_branch, spec_paths

_MOST_LABEL_PAGES = 20


async def read_snapshot(
    github: RepositoryClient, request: Request, names: Names, known_labels: list[Label] | None = None
) -> Snapshot:
    subject = request.subject
    reply = await github.query(
        documents.PULL if subject.is_pull else documents.ISSUE,
        optional=("source",),
        number=subject.number,
        source=request.source.node_id if request.source else "",
        hasSource=request.source is not None,
        **(_pull_variables(request, names) if subject.is_pull else {}),
    )
    repository = without_connections(reply["repository"])
    if repository["id"] != subject.repo_id:
        raise FinalError(f"The name {subject.repo} now belongs to another repository.")
    thread = repository["thread"]
    branch = repository["defaultBranchRef"]
    return Snapshot(
        repository=Repository.model_validate(
            {
                **repository,
                "default_branch": branch and branch["name"],
                "default_head": branch and branch["target"]["oid"],
                "labels": await _labels(github, repository.get("label_page"), known_labels),
                "approved_pulls": [related_pull(node) for node in repository.get("approved_pulls", ())],
                "spec_folders": [entry["name"] for entry in entries(repository.get("specs"))],
            }
        ),
        files=_files(repository, PULL_FILES if subject.is_pull else ISSUE_FILES),
        thread=Thread.model_validate({**thread, "comment_count": thread["all_comments"]["totalCount"]}),
        pull=_pull(thread) if subject.is_pull else None,
        source=_source(reply.get("source"), thread, request),
        label_history=label_history(thread),
        at_hand=_specs_at_hand(repository, request) if subject.is_pull else {},
    )


def _source(node: dict[str, Any] | None, thread: dict[str, Any], request: Request) -> Post | None:
    if node is None and request.source and request.source.surface is Surface.CONVERSATION:
        node = next((each for each in thread["comments"] if int(each["id"]) == request.source.id), None)
    return Post.model_validate(node) if node else None


def _pull_variables(request: Request, names: Names) -> dict[str, Any]:
    issue = request.likely_issue or 0
    places = product(("HEAD", spec_branch(issue)), spec_paths(issue))
    specs = {f"spec{index}": f"{revision}:{path}" for index, (revision, path) in enumerate(places)}
    return {"approved": names.labels.plan_approved, "specBranch": spec_branch(issue), **specs}


def _specs_at_hand(repository: dict[str, Any], request: Request) -> dict[tuple[str, str], Blob | None]:
    places = product(
        (repository["defaultBranchRef"], repository["spec_branch"]), spec_paths(request.likely_issue or 0)
    )
    return {
        (ref["target"]["oid"], path): Blob(blob["oid"], text_of(blob))
        if (blob := repository[f"spec{index}"])
        else None
        for index, (ref, path) in enumerate(places)
        if ref
    }


def _pull(thread: dict[str, Any]) -> Pull:
    # A team is no Actor, and the App may not see it at all. Either way somebody has been asked.
    asked = [each["requestedReviewer"] or {"login": "a team"} for each in thread["review_requests"] or ()]
    return Pull.model_validate(
        {
            **thread,
            "requested_reviewers": asked,
            "closes": [linked_issue(node) for node in thread["closes"] or ()],
            "head_repo": (thread["headRepository"] or {}).get("nameWithOwner"),
            "head_repo_pushed_at": (thread["headRepository"] or {}).get("pushedAt"),
        }
    )


def _files(repository: dict[str, Any], paths: tuple[str, ...]) -> RepositoryFiles:
    blobs = {path: repository[f"file{index}"] for index, path in enumerate(paths)}
    for entry in entries(repository.get("templates")):
        if entry["name"].lower().endswith((".md", ".yml", ".yaml")):
            blobs[f"{TEMPLATE_FOLDER}/{entry['name']}"] = entry["object"]
    return RepositoryFiles({path: text_of(blob) for path, blob in blobs.items() if blob})


async def _labels(
    github: RepositoryClient, page: dict[str, Any] | None, known: list[Label] | None
) -> list[Label]:
    labels: list[Label] = []
    for _ in range(_MOST_LABEL_PAGES):
        if page is None:
            break
        labels += map(Label.model_validate, page["nodes"])
        if not page["pageInfo"]["hasNextPage"]:
            break
        if known:
            return known
        reply = await github.query(documents.MORE_LABELS, after=page["pageInfo"]["endCursor"])
        page = reply["repository"]["label_page"]
    return labels
