"""A review's findings, and how each is shown: inline where GitHub will take it, else in the summary."""

import re
from dataclasses import dataclass
from enum import StrEnum

from pydantic import Field

from domain.diffs import Changes, Placement, Side
from domain.effects import InlineComment
from domain.roles.definition import AgentValue, Lowered, Uppered
from domain.text.compose import Markdown, clipped, code_block, code_span, compose
from domain.text.secrets import REDACTED

_MOST_INLINE = 50
_INLINE_BYTES = 8_000
# With both summaries, this keeps a review under the 256 KB that a workflow's history may carry.
_ALL_INLINE_BYTES = 80_000
_SUGGESTION_FENCE = re.compile(r"(```|~~~)[ \t]*+(?:suggestion|[a-z]*+&#)[^\n`]*+", re.IGNORECASE)
_BLOCK_START = re.compile(r"```|~~~|[>|]|(?:#+|[-*+]|\d+[.)]) ")


class Severity(StrEnum):
    CRITICAL = "critical"
    IMPORTANT = "important"
    SUGGESTION = "suggestion"
    NIT = "nit"


_BADGES = {
    Severity.CRITICAL: "🚨 [CRITICAL]",
    Severity.IMPORTANT: "⚠️ [IMPORTANT]",
    Severity.SUGGESTION: "💡 [SUGGESTION]",
    Severity.NIT: "🧹 [NIT]",
}


class Finding(AgentValue):
    path: str = Field(description="Exactly as in the file's header in pr_diff.txt.")
    line: int | None = Field(default=None, description="The last line concerned. Omit for a whole file.")
    start_line: int | None = Field(default=None, description="The first line, for a range within one hunk.")
    side: Uppered[Side] = Field(default="RIGHT", description="RIGHT for NEW numbers, LEFT for OLD ones.")
    severity: Lowered[Severity]
    body: str = Field(pattern=r"\S", description="Markdown: what goes wrong, when, and what to do.")
    suggestion: str | None = Field(
        default=None,
        description="Code that replaces exactly these lines, indentation included, with no fence.",
    )


@dataclass(frozen=True)
class Layout:
    inline: list[InlineComment]
    elsewhere: list[Finding]
    everything: list[Finding]


def lay_out(findings: list[Finding], changes: Changes) -> Layout:
    ordered = sorted(dict.fromkeys(findings), key=lambda finding: list(Severity).index(finding.severity))
    inline: list[InlineComment] = []
    elsewhere = []
    room = _ALL_INLINE_BYTES
    for finding in ordered:
        comment = _inline(finding, changes) if len(inline) < _MOST_INLINE and room > 0 else None
        if comment:
            inline.append(comment)
            room -= len(comment.model_dump_json().encode())
        else:
            elsewhere.append(finding)
    return Layout(inline, elsewhere, ordered)


def in_summary(finding: Finding) -> str:
    lines = dict.fromkeys(str(line) for line in (finding.start_line, finding.line) if line)
    place = code_span(f"{finding.path}:{'-'.join(lines)}" if lines else finding.path)
    code = f"\n\n{clipped(code_block(finding.suggestion), _INLINE_BYTES)}" if finding.suggestion else ""
    return f"{_BADGES[finding.severity]} {place}\n\n{_body(finding)}{code}"


def tally(findings: list[Finding]) -> str:
    found = [finding.severity for finding in findings]
    minor = found.count(Severity.SUGGESTION) + found.count(Severity.NIT)
    return (
        f"Found: {found.count(Severity.CRITICAL)} critical, {found.count(Severity.IMPORTANT)} important, "
        f"{minor} suggestion{'' if minor == 1 else 's'}"
    )


def _inline(finding: Finding, changes: Changes) -> InlineComment | None:
    if finding.line is None:
        return None
    placement = changes.place(finding.path, finding.side, finding.start_line or finding.line, finding.line)
    if placement is None:
        return None
    body = _body(finding)
    # A fence, list or table opens only at the start of a line.
    separator = "\n\n" if _BLOCK_START.match(body) else " "
    text = f"{_BADGES[finding.severity]}{separator}{body}"
    return InlineComment(anchor=placement.anchor, body=_with_suggestion(text, finding, placement))


def _body(finding: Finding) -> str:
    """Only the `suggestion` field is checked against the diff, so only it may become a one-click change."""
    return _SUGGESTION_FENCE.sub(r"\1text", clipped(finding.body, _INLINE_BYTES))


def _with_suggestion(text: str, finding: Finding, placement: Placement) -> Markdown:
    written = (finding.suggestion or "").replace("\r\n", "\n")
    code = written.removesuffix("\n")
    proposed = code.split("\n") if written else []
    if finding.suggestion is None or proposed == placement.lines:
        return compose(text, limit=_INLINE_BYTES)
    if finding.side == "RIGHT" and REDACTED not in code and not _is_slip(proposed, placement):
        block = code_block(code, "suggestion")
        # One click would commit whatever the gate cut or changed.
        if (body := compose(text, block, limit=_INLINE_BYTES)).endswith(block):
            return body
    return compose(text, code_block(code) if code else "", limit=_INLINE_BYTES)


def _is_slip(proposed: list[str], placement: Placement) -> bool:
    """The agent repeated a line next to the range, or wrapped the code in a fence."""
    return bool(proposed) and (
        placement.lines[0] != proposed[0] == placement.before
        or placement.lines[-1] != proposed[-1] == placement.after
        or (proposed[0].startswith("```") and proposed[-1] == "```" and "```" not in placement.lines[0])
    )
