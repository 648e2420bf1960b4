"""A pull request's changes: what the agent is shown, and where a comment may stand."""

import json
import re
import unicodedata
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from unidiff.errors import UnidiffParseError
from unidiff.patch import Hunk, PatchSet

from domain.value import Value

Side = Literal["LEFT", "RIGHT"]

# More than this is beyond what an agent reads with care, and the rest is listed as unread.
DIFF_CHARACTERS = 1_500_000
_LINE_END = "\r\n"
_BLOB_IDS = re.compile(r"^index ([0-9a-f]{7,})\.\.([0-9a-f]{7,})", re.MULTILINE)


class Anchor(Value):
    path: str
    side: Side
    line: int
    start_line: int | None = None


class ChangedFile(Value):
    """As GitHub lists it."""

    filename: str
    previous_filename: str | None = None
    status: str
    changes: int
    sha: str | None = None
    patch: str | None = None
    commentable: bool = True

    @property
    def lacks_patch(self) -> bool:
        return self.patch is None and self.changes > 0

    def hunks(self) -> list[Hunk]:
        """Empty unless the whole patch can be read."""
        if not self.patch:
            return []
        try:
            hunks = list(PatchSet(f"--- a/file\n+++ b/file\n{self.patch}\n")[0])
        except UnidiffParseError:
            return []
        # The parser passes over lines that a hunk's header does not count.
        changed = self.patch.count("\n+") + self.patch.count("\n-")
        return hunks if changed == sum(hunk.added + hunk.removed for hunk in hunks) else []


@dataclass(frozen=True)
class Placement:
    """An anchor that GitHub will accept, with the lines at and around it."""

    anchor: Anchor
    lines: list[str]
    before: str | None
    after: str | None


@dataclass(frozen=True)
class Changes:
    files: list[ChangedFile] = field(default_factory=list)
    unread: dict[str, str] = field(default_factory=dict)
    """Why the agent is not shown a file, by path."""
    unlisted: int = 0
    """GitHub lists at most 3,000 files."""

    @classmethod
    def select(cls, files: list[ChangedFile], total: int, is_generated: Callable[[str], bool]) -> "Changes":
        unread = {}
        room = DIFF_CHARACTERS
        # Smallest first, so that one huge file does not crowd out fifty ordinary ones.
        for file in sorted(files, key=lambda file: len(file.patch or "")):
            if is_generated(file.filename):
                unread[file.filename] = "generated"
            elif file.lacks_patch:
                unread[file.filename] = "GitHub gives no diff for it"
            elif file.patch is None and file.status not in ("renamed", "removed", "changed"):
                unread[file.filename] = "binary or empty"
            elif len(file.patch or "") > room:
                unread[file.filename] = "past the size limit of one review"
            elif file.patch and not file.hunks():
                unread[file.filename] = "its diff is malformed"
            else:
                room -= len(file.patch or "")
        kept = [
            file.model_copy(update={"patch": None}) if file.filename in unread else file for file in files
        ]
        return cls(kept, unread, max(0, total - len(files)))

    @property
    def paths(self) -> list[str]:
        return [file.filename for file in self.files]

    @property
    def size(self) -> int:
        return sum(len(file.patch or "") + 500 for file in self.files)

    def annotated(self) -> str:
        """The diff with each line's numbers in front, so that the agent copies them and never counts."""
        return "".join(line for file in self.files for line in self._annotated(file))

    def find(self, path: str) -> ChangedFile | None:
        """The path as written wins, since a repository can have a real folder named `a` or `b`."""
        for spelling in (path, re.sub(r"^[ab.]?/", "", path)):
            if file := self._by_path.get(spelling) or self._by_path.get(_composed(spelling)):
                return file
            if path.startswith(("a/", "b/")) and any(known.startswith(path[:2]) for known in self._by_path):
                break
        return None

    def place(self, path: str, side: Side, start: int, end: int) -> Placement | None:
        """Where the range stands, if all of it lies in one hunk."""
        file = self.find(path)
        if file is None or not file.commentable or start > end:
            return None
        for lines in self._numbered(file, side):
            if start in lines and end in lines:
                return Placement(
                    Anchor(
                        path=file.filename, side=side, line=end, start_line=start if start < end else None
                    ),
                    [lines[number] for number in range(start, end + 1)],
                    lines.get(start - 1),
                    lines.get(end + 1),
                )
        return None

    @cached_property
    def _by_path(self) -> dict[str, ChangedFile]:
        old = {file.previous_filename: file for file in self.files if file.previous_filename}
        new = {file.filename: file for file in self.files}
        return {_composed(path): file for path, file in (old | new).items()} | old | new

    @cached_property
    def _parsed(self) -> dict[tuple[str, Side], list[dict[int, str]]]:
        return {}

    def _numbered(self, file: ChangedFile, side: Side) -> list[dict[int, str]]:
        """Each hunk's lines by number. Parsed once, as a file can have hundreds of findings."""
        if (file.filename, side) not in self._parsed:
            self._parsed[file.filename, side] = [
                {
                    number: line.value.rstrip(_LINE_END)
                    for line in hunk
                    if (number := line.target_line_no if side == "RIGHT" else line.source_line_no)
                }
                for hunk in file.hunks()
            ]
        return self._parsed[file.filename, side]

    def _annotated(self, file: ChangedFile) -> Iterable[str]:
        origin = f" from {_quoted(file.previous_filename)}" if file.previous_filename else ""
        hidden = f"; not shown: {self.unread[file.filename]}" if file.filename in self.unread else ""
        yield f"=== {_quoted(file.filename)} ({file.status}{origin}{hidden})\n"
        for hunk in file.hunks():
            yield f"@@ {hunk.section_header.strip()}\n"
            for line in hunk:
                sides = (("OLD", line.source_line_no), ("NEW", line.target_line_no))
                if numbers := ",".join(f"{side}:{number}" for side, number in sides if number):
                    yield f"[{numbers}] {line.line_type}{line.value.rstrip(_LINE_END)}\n"


def fill_patches(files: list[ChangedFile], whole_diff: str) -> list[ChangedFile]:
    """Supply the patches that the file list left out. Blob ids match them without unquoting paths."""
    by_blob: dict[str, dict[str, str]] = {}
    for section in whole_diff.split("\ndiff --git "):
        header, found, hunks = section.partition("\n@@ ")
        if found and (blobs := _BLOB_IDS.search(header)):
            blob = (blobs[2] if blobs[2].strip("0") else blobs[1])[:7]
            by_blob.setdefault(blob, {})[header.partition("\n")[0]] = f"@@ {hunks}".removesuffix("\n")

    def patch_of(file: ChangedFile) -> str | None:
        """Files with the same content share a blob id, and then only the path tells them apart."""
        sections = by_blob.get((file.sha or "")[:7], {})
        named = (patch for title, patch in sections.items() if title.endswith(f" b/{file.filename}"))
        return next(iter(sections.values()) if len(sections) == 1 else named, None)

    return [
        # GitHub refuses comments on a file whose diff it will not show.
        file.model_copy(update={"patch": patch_of(file), "commentable": False}) if file.lacks_patch else file
        for file in files
    ]


def _composed(path: str) -> str:
    return unicodedata.normalize("NFC", path)


def _quoted(path: str) -> str:
    return json.dumps(path, ensure_ascii=False)
