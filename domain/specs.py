"""Which issue a pull request belongs to, and which pull requests and files are that issue's spec."""

import re

from domain.diffs import Changes
from domain.facts import RelatedPull, Snapshot

_MOST_SPEC_FILES = 20
_ISSUE_BRANCH = re.compile(r"(?:^|/)(?:spec|implement)-issue-(\d{1,9})(?:$|[/-])")
_SPEC_FILE = re.compile(r"specs/GH(\d{1,9})/(?:product|tech)\.md")
_REFERENCE = re.compile(
    r"\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?|refs?|reference[sd]?|related(?: issue| to)?)"
    r":? +#(\d{1,9})\b",
    re.IGNORECASE,
)
_HIDDEN = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)


def spec_paths(issue: int) -> tuple[str, ...]:
    return f"specs/GH{issue}/product.md", f"specs/GH{issue}/tech.md"


def spec_branch(issue: int) -> str:
    return f"oz-agent/spec-issue-{issue}"


def implement_branch(issue: int) -> str:
    return f"oz-agent/implement-issue-{issue}"


def is_on_branch(pull: RelatedPull, branch: str) -> bool:
    """oz-for-oss could add a slug to the name, and we add a number when the name is taken."""
    return not pull.from_fork and (pull.head_branch == branch or pull.head_branch.startswith(f"{branch}-"))


def is_spec_for(pull: RelatedPull, issue: int) -> bool:
    if is_on_branch(pull, spec_branch(issue)):
        return True
    if is_on_branch(pull, implement_branch(issue)) or not pull.paths:
        return False
    named = _issues_named(pull.head_branch, pull.paths, [issue] if pull.closes_issue else [], pull.body)
    has_spec = any(path.startswith("specs/") for path in pull.paths)
    return named == {issue} and (has_spec or all(map(is_prose, pull.paths)))


def spec_files(pull: RelatedPull, issue: int) -> list[str]:
    """The files that an approval of this pull request covers."""
    in_folder = [path for path in pull.paths if path.startswith("specs/")]
    others = in_folder or [path for path in pull.paths if is_prose(path)]
    return list(dict.fromkeys([*spec_paths(issue), *others]))[:_MOST_SPEC_FILES]


def is_spec_only(changes: Changes) -> bool:
    paths = [path for file in changes.files for path in (file.filename, file.previous_filename) if path]
    return bool(paths) and all(map(is_prose, paths)) and not changes.unlisted


def linked_issue(snapshot: Snapshot, repo_id: int, paths: list[str]) -> int | None:
    """Several issues mean none."""
    if snapshot.pull is None:
        return snapshot.thread.number
    closes = [issue.number for issue in snapshot.pull.closes if issue.repo_id == repo_id]
    named = _issues_named(snapshot.pull.head_branch, paths, closes, snapshot.thread.body)
    return named.pop() if len(named) == 1 else None


def likely_issue(branch: str, body: str) -> int | None:
    return min(_issues_named(branch, [], [], body), default=None)


def _issues_named(branch: str, paths: list[str], closes: list[int], body: str) -> set[int]:
    """The first kind of evidence that names any issue decides."""
    by_convention = _ISSUE_BRANCH.findall(branch) + [
        found[1] for path in paths if (found := _SPEC_FILE.fullmatch(path))
    ]
    return {int(number) for number in by_convention or closes or _REFERENCE.findall(_HIDDEN.sub("", body))}


def is_prose(path: str) -> bool:
    return path.startswith("specs/") or path.lower().endswith(".md")
