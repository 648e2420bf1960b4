"""Reads an issue's spec: as it was approved, else as the default branch has it."""

from activities.github import documents
from activities.github.blobs import read_blobs
from activities.github.client import RepositoryClient
from activities.github.replies import unless_gone
from activities.github.work import read_work
from domain.diffs import Changes
from domain.events import Role
from domain.facts import Blob, Facts, RelatedPull, Spec, Work
from domain.lifecycle import approval
from domain.specs import is_spec_for, linked_issue, spec_files, spec_paths


async def read_spec(
    github: RepositoryClient, facts: Facts, changes: Changes, work: Work | None
) -> Spec | None:
    repository = facts.snapshot.repository
    issue = linked_issue(facts.snapshot, github.subject.repo_id, changes.paths)
    if issue is None:
        return None
    if work is None and any(is_spec_for(pull, issue) for pull in repository.approved_pulls):
        work = await unless_gone(read_work(github, facts, issue))
    pull = approval.approved_pull(work, facts.names, facts.request.spec_pull) if work else None
    if work and pull and (spec := await _approved(github, facts, work, pull)):
        return spec
    if f"GH{issue}" not in repository.spec_folders or repository.default_head is None:
        return None
    blobs = await _read(github, facts, repository.default_head, list(spec_paths(issue)))
    return _spec("the default branch", repository.default_head, blobs)


async def _approved(github: RepositoryClient, facts: Facts, work: Work, pull: RelatedPull) -> Spec | None:
    record = approval.record_of(work, pull)
    seen = facts.request.head if facts.request.role is Role.APPROVE_PLAN else None
    is_on_record = record is not None and not seen and approval.covers_latest_label(record, pull, facts.names)
    paths = list(record.blobs) if record and is_on_record else spec_files(pull, work.issue)
    current = await _read(github, facts, pull.head, paths)

    commit: str | None
    if record and (is_on_record or record.blobs == _ids(current)):
        commit = record.commit
    elif seen == pull.head:
        commit = seen
    else:
        reply = await github.query(documents.COMMITS, number=pull.number)
        nodes = reply["repository"]["pullRequest"]["commits"]["nodes"]
        commits = [approval.PullCommit.model_validate(node["commit"]) for node in nodes]
        commit = approval.commit_when_labelled(pull, commits, seen, facts.names)
    if commit is None:
        return None

    is_current = commit == pull.head or (
        record is not None and commit == record.commit and record.blobs == _ids(current)
    )
    approved = current if is_current else await _read(github, facts, commit, paths)
    spec = _spec(f"the approved pull request #{pull.number}", commit, approved)
    return spec and spec.model_copy(update={"pull": pull.number, "changed_since": approved != current})


def _spec(origin: str, commit: str, blobs: dict[str, Blob]) -> Spec | None:
    files = {path: blob.text for path, blob in blobs.items() if blob.text}
    return Spec(origin=origin, files=files, blobs=_ids(blobs), commit=commit) if files else None


def _ids(blobs: dict[str, Blob]) -> dict[str, str]:
    return {path: blob.oid for path, blob in blobs.items()}


async def _read(github: RepositoryClient, facts: Facts, commit: str, paths: list[str]) -> dict[str, Blob]:
    at_hand = facts.snapshot.at_hand
    known = {path: blob for path in paths if (blob := at_hand.get((commit, path)))}
    return known | await read_blobs(github, commit, [path for path in paths if (commit, path) not in at_hand])
