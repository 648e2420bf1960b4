"""Where in a diff a review comment may be placed."""

from typing import Literal

from pydantic import BaseModel

from standins.github.diffs import Diff, DiffLine, FileDiff
from standins.github.errors import unprocessable
from standins.github.model import Anchor, Pull, Side


class InlineComment(BaseModel, strict=True):
    path: str
    body: str
    line: int | None = None
    side: Side = "RIGHT"
    start_line: int | None = None
    start_side: Side | None = None
    position: int | None = None
    subject_type: Literal["line", "file"] = "line"


async def diff_at(pull: Pull, commit: str) -> Diff:
    if commit == pull.head_sha:
        return pull.comparison.diff
    if commit not in (known.sha for known in pull.comparison.commits):
        raise unprocessable("The commitOID is not part of the pull request")
    merge_base = await pull.repo.git.merge_base(pull.comparison.base_sha, commit)
    return await pull.repo.git.diff(merge_base or pull.comparison.base_sha, commit)


def place(comment: InlineComment, diff: Diff, commit: str) -> Anchor:
    file = diff.file(comment.path)
    if file is None:
        raise unprocessable("Path could not be resolved")
    if comment.subject_type == "file":
        return Anchor(commit, file.path)
    if file.hunks and file.patch is None:
        raise unprocessable(f"Diff entry {file.path} diff is too large")
    end, side = _last_line(comment, file)
    start_side = None
    if comment.start_line is not None:
        start_side = comment.start_side or "RIGHT"
        start = file.find(comment.start_line, start_side)
        if start is None or start.hunk != end.hunk:
            raise unprocessable(
                "Pull request review thread start line must be part of the same hunk as the line."
            )
        if start.position >= end.position:
            raise unprocessable("Pull request review thread start line must precede the end line.")
    line = end.old if side == "LEFT" else end.new
    return Anchor(
        commit, file.path, line, side, comment.start_line, start_side, end.position, file.hunk_up_to(end)
    )


def _last_line(comment: InlineComment, file: FileDiff) -> tuple[DiffLine, Side]:
    if comment.line is None:
        for line in file.lines:
            if line.position == comment.position:
                return line, "LEFT" if line.new is None else "RIGHT"
    elif found := file.find(comment.line, comment.side):
        return found, comment.side
    raise unprocessable("Line could not be resolved")


async def current_line(pull: Pull, anchor: Anchor) -> int | None:
    """None once a later commit has changed the line, which makes its thread outdated."""
    if anchor.line is None or anchor.commit == pull.head_sha:
        return anchor.line
    if pull.comparison.diff.file(anchor.path) is None:
        return None
    changed = (await pull.repo.git.diff(anchor.commit, pull.head_sha)).file(anchor.path)
    return changed.follow(anchor.line) if changed and anchor.side == "RIGHT" else anchor.line
