"""The layout of our comments and the markers by which we find them again."""

import json
import re
from collections.abc import Sequence
from enum import StrEnum

from domain.events import Request, Role
from domain.facts import ThreadComment
from domain.names import Names
from domain.text.compose import Markdown, folded
from domain.value import Value

GITHUB_BODY_LIMIT = 65_536
# A later run puts its status above the result.
_STATUS_ROOM = 5_000
_FOOTER = "<sub>Posted by ozflow. An agent's work can be wrong."
# Anchored to the end, where no agent's text can stand.
_MARKER = re.compile(
    r'<!-- oz-agent-metadata: \{"type":"issue-status","workflow":"(?P<workflow>[\w-]+)",'
    r'"issue":\d+(?:,"run_id":"(?P<run_id>[\w-]+)")?\} -->\s*\Z'
)
_RESULT = re.compile(
    rf"<!-- ozflow:(?P<kind>report|questions|answer) -->(?P<text>.*){re.escape(_FOOTER)}", re.DOTALL
)
_PLAIN_URL = re.compile(r"https?://[\w.~:/?#@&=%+-]{1,500}", re.ASCII)


class ResultKind(StrEnum):
    REPORT = "report"
    QUESTIONS = "questions"
    ANSWER = "answer"

    @property
    def must_be_read(self) -> bool:
        """GitHub sends no email for an edit, so these are posted as new comments."""
        return self is not ResultKind.REPORT


class Result(Value):
    kind: ResultKind
    text: Markdown


class CommentRef(Value):
    id: int
    node_id: str


class Earlier(Value):
    """An earlier run's comment, which an automatic repeat takes over."""

    comment: CommentRef
    run_id: str
    result: Result | None


def oz_marker(role: Role, number: int, **more: str) -> str:
    fields = {"type": "issue-status", "workflow": role.long_name, "issue": number, **more}
    return f"<!-- oz-agent-metadata: {json.dumps(fields, separators=(',', ':'))} -->"


def run_marker(request: Request, run_id: str | None = None) -> str:
    return oz_marker(request.role, request.subject.number, run_id=run_id or request.run_id)


def marked_role(body: str) -> str | None:
    """The long name of the role that wrote one of our comments, or one of oz-for-oss."""
    marker = _MARKER.search(body)
    return marker["workflow"] if marker else None


def tag(name: str) -> str:
    """A fact to be read back from our own comment. The gate keeps an agent from writing one."""
    return f"<!-- ozflow:{name} -->"


def write_marker(kind: str, request: Request) -> str:
    """Marks a write other than the progress comment, such as a notice or a review."""
    return tag(f"{kind} {request.run_id}")


def link(title: str, url: str | None) -> str:
    return f"[{title}]({url})" if url and _PLAIN_URL.fullmatch(url) else ""


def render_status(request: Request, status: Markdown, session: str | None, earlier: Earlier | None) -> str:
    """A run without a result. An earlier result stays on show until there is a newer one."""
    kept = _result_section(earlier.result) if earlier and earlier.result else ""
    return _framed(request, [status, kept], session)


def render_result(request: Request, result: Result, session: str | None, earlier: Earlier | None) -> str:
    """Questions that this result replaces stay under it, or the reporter's reply would answer nothing."""
    plain = _framed(request, [_result_section(result)], session)
    if not (earlier and earlier.result and earlier.result.kind is ResultKind.QUESTIONS):
        return plain
    questions = folded("Earlier questions", earlier.result.text)
    full = _framed(request, [_result_section(result), questions], session)
    return full if len(full) < GITHUB_BODY_LIMIT - _STATUS_ROOM else plain


def render_restored(request: Request, result: Result, run_id: str) -> str:
    return _framed(request, [_result_section(result)], None, run_id)


def render_notice(request: Request, text: Markdown, marker: str, *, addressed: bool) -> str:
    return _joined(_addressee(request) if addressed else "", text, marker)


def render_signed(text: Markdown, marker: str) -> str:
    """An agent's words outside the run's comment: a review, a reply, a pull request's description."""
    return _joined(text, f"{_FOOTER}</sub>", marker)


def result_in(body: str) -> Result | None:
    found = _RESULT.search(body)
    return Result(kind=ResultKind(found["kind"]), text=Markdown(found["text"].strip())) if found else None


def readable(body: str) -> str:
    """One of our comments without its frame."""
    result = result_in(body)
    return result.text if result else ""


def earlier_result(comments: Sequence[ThreadComment], request: Request, names: Names) -> Earlier | None:
    for comment in reversed(comments):
        marker = _MARKER.search(comment.body) if names.is_app(comment.author) else None
        # A comment of oz-for-oss has the marker but not our footer. Its content is unknown, so it is left be.
        if not marker or marker["workflow"] != request.role.long_name or _FOOTER not in comment.body:
            continue
        result = result_in(comment.body)
        if result is None or result.kind is not ResultKind.ANSWER:
            reference = CommentRef(id=comment.id, node_id=comment.node_id)
            return Earlier(comment=reference, run_id=marker["run_id"], result=result)
    return None


def _result_section(result: Result) -> str:
    return f"<!-- ozflow:{result.kind} -->\n\n{result.text}"


def _addressee(request: Request) -> str:
    sender = request.sender
    return "" if sender.is_bot or sender.is_ghost else f"@{sender.login}"


def _framed(request: Request, sections: list[str], session: str | None, run_id: str | None = None) -> str:
    footer = f"{_FOOTER} {link('Agent session', session)}".rstrip() + "</sub>"
    return _joined(_addressee(request), *sections, footer, run_marker(request, run_id))


def _joined(*sections: str) -> str:
    return "\n\n".join(section for section in sections if section)
