"""Reads git's diff output into the files and hunks that GitHub shows."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

STATUSES = {"A": "added", "D": "removed", "M": "modified", "R": "renamed", "T": "changed"}
HUNK_HEADER = re.compile(r"@@ -(\d+)(?:,\d+)? \+(\d+)")
# GitHub documents the limits of a file's diff in its web view; the API's are unpublished.
MAX_PATCH_LINES = 20_000
MAX_PATCH_CHARACTERS = 500_000


@dataclass(frozen=True)
class DiffLine:
    text: str
    hunk: int
    position: int
    old: int | None
    new: int | None


@dataclass(frozen=True)
class FileDiff:
    path: str
    previous_path: str | None
    status: str
    blob: str
    hunks: str

    @cached_property
    def additions(self) -> int:
        return self.hunks.count("\n+")

    @cached_property
    def deletions(self) -> int:
        return self.hunks.count("\n-")

    @property
    def patch(self) -> str | None:
        too_large = len(self.hunks) > MAX_PATCH_CHARACTERS or self.hunks.count("\n") > MAX_PATCH_LINES
        return None if too_large else self.hunks or None

    @cached_property
    def lines(self) -> list[DiffLine]:
        lines = []
        hunk = old = new = 0
        for position, text in enumerate(self.hunks.split("\n")):
            if header := HUNK_HEADER.match(text):
                hunk, old, new = position, int(header[1]), int(header[2])
            elif text and text[0] in " +-":
                in_old, in_new = text[0] != "+", text[0] != "-"
                lines.append(DiffLine(text, hunk, position, old if in_old else None, new if in_new else None))
                old += in_old
                new += in_new
        return lines

    def find(self, number: int, side: str) -> DiffLine | None:
        return next(
            (line for line in self.lines if number == (line.old if side == "LEFT" else line.new)), None
        )

    def hunk_up_to(self, line: DiffLine) -> str:
        return "\n".join(self.hunks.split("\n")[line.hunk : line.position + 1])

    def follow(self, number: int) -> int | None:
        """Where a line of the old file is in the new one, unless it was changed."""
        shift = 0
        for line in self.lines:
            if line.old == number:
                return line.new
            if line.old is not None and line.old > number:
                break
            shift += (line.old is None) - (line.new is None)
        return number + shift


@dataclass(frozen=True)
class Diff:
    files: list[FileDiff]
    text: str

    def file(self, path: str) -> FileDiff | None:
        return next((file for file in self.files if file.path == path), None)


def parse_diff(output: bytes) -> Diff:
    """Read `git diff-tree -z --raw -p`. Paths come from the raw part, where they are never quoted."""
    raw, _, text = output.decode(errors="replace").partition("\0\0")
    fields = iter(raw.split("\0"))
    files = []
    for hunks in _hunks_per_file(text):
        _, _, old_blob, new_blob, change = next(fields).split()
        previous_path = next(fields) if change[0] == "R" else None
        blob = old_blob if change == "D" else new_blob
        files.append(FileDiff(next(fields), previous_path, STATUSES[change[0]], blob, hunks))
    return Diff(files, text)


def _hunks_per_file(text: str) -> Iterator[str]:
    # A file that becomes a symlink has two sections under the same header.
    sections: dict[str, list[str]] = {}
    for section in f"\n{text}".removesuffix("\n").split("\ndiff --git ")[1:]:
        _, marker, rest = section.partition("\n@@ ")
        sections.setdefault(section.partition("\n")[0], []).append(marker + rest)
    return ("".join(parts).removeprefix("\n") for parts in sections.values())
