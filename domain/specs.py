"""Which issue a pull request belongs to, and where that issue's spec is."""

import re
from dataclasses import dataclass

from domain.diffs import Changes
from domain.facts import Snapshot

_ISSUE_BRANCH = re.compile(r"(?:^|/)(?:spec|implement)-issue-(\d{1,9})(?:$|[/-])")
_SPEC_FILE = re.compile(r"specs/GH(\d{1,9})/(?:product|tech)\.md")
_REFERENCE = re.compile(
    r"\b(?:clos\w+|fix\w*|resolv\w+|ref\w*|related(?: issue| to)?):? +#(\d{1,9})\b", re.IGNORECASE
)


@dataclass(frozen=True)
class SpecLocation:
    origin: str
    commit: str
    paths: tuple[str, ...]


def spec_paths(issue: int) -> tuple[str, ...]:
    return f"specs/GH{issue}/product.md", f"specs/GH{issue}/tech.md"


def spec_branch(issue: int) -> str:
    return f"oz-agent/spec-issue-{issue}"


def is_spec_only(changes: Changes) -> bool:
    paths = [path for file in changes.files for path in (file.filename, file.previous_filename) if path]
    is_prose = all(path.startswith("specs/") or path.lower().endswith(".md") for path in paths)
    return bool(paths) and is_prose and not changes.unlisted


def linked_issue(snapshot: Snapshot, repo_id: int, paths: list[str]) -> int | None:
    """The first kind of evidence that names any issue decides. Several issues mean none."""
    if snapshot.pull is None:
        return snapshot.thread.number
    by_convention = _ISSUE_BRANCH.findall(snapshot.pull.head_branch) + [
        found[1] for path in paths if (found := _SPEC_FILE.fullmatch(path))
    ]
    by_link = [issue.number for issue in snapshot.pull.closes if issue.repo_id == repo_id]
    for evidence in (by_convention, by_link, _REFERENCE.findall(snapshot.thread.body)):
        if numbers := {int(number) for number in evidence}:
            return numbers.pop() if len(numbers) == 1 else None
    return None


def locate_spec(snapshot: Snapshot, issue: int) -> SpecLocation | None:
    """An approved spec pull request that is still open, else the default branch."""
    repository = snapshot.repository
    for pull in repository.approved_pulls:
        if pull.head_branch == spec_branch(issue) and not pull.from_fork:
            return SpecLocation(
                f"the approved spec pull request #{pull.number}", pull.head, spec_paths(issue)
            )
    if f"GH{issue}" in repository.spec_folders and repository.default_head:
        return SpecLocation("the default branch", repository.default_head, spec_paths(issue))
    return None
