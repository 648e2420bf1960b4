"""Titles and commit messages. GitHub acts on words in both, so an agent's are made inert."""

import re

from domain.facts import Facts
from domain.names import Names
from domain.text.compose import compose, one_line

_TITLE_CHARACTERS = 120
_CONVENTIONAL = re.compile(
    r"(?:build|chore|ci|docs|feat|fix|perf|refactor|revert|spec|style|test)(?=(?:\([^)]+\))?!?: \S)",
    re.IGNORECASE,
)
_TYPES = {
    "bug": "fix",
    "enhancement": "feat",
    "feature": "feat",
    "documentation": "docs",
    "performance": "perf",
    **{name: name for name in ("refactor", "chore", "test", "ci")},
}
_BEFORE_ISSUE = r"(?=[:*_\s\[<\\]*+(?:(?:[\w.-]++/[\w.-]++)?#\d|GH-\d|https?://\S*/issues/))"
_CLOSING = re.compile(
    rf"(?<![a-z0-9])(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?)(?=[:*_\s\[]){_BEFORE_ISSUE}", re.IGNORECASE
)
_CLOSING_TYPE = re.compile(rf"^fix: {_BEFORE_ISSUE}", re.IGNORECASE)
_DIRECTIVE = re.compile(
    r"\[(?:skip (?:ci|actions)|(?:ci|actions) skip|no ci)\]|^(?:[\w-]+-by|ozflow-run|skip-checks):.*$",
    re.IGNORECASE | re.MULTILINE,
)


def run_trailer(run_id: str) -> str:
    return f"Ozflow-Run: {run_id}"


def author_of_commits(names: Names) -> tuple[str, str]:
    login = names.acting_as.login if names.acting_as else names.app_login
    return login, f"{login}@users.noreply.github.com"


def without_closing(text: str) -> str:
    """Merging closes the issue that we name, and no other."""
    # Composing drops control characters, which could otherwise hide a keyword until later.
    text = _CLOSING_TYPE.sub(r"\g<0>see ", compose(text))
    return _CLOSING.sub("see", text)


def conventional(title: str, labels: list[str], kind: str | None = None) -> str:
    title = one_line(_inert(one_line(title))) or "update"
    if typed := _CONVENTIONAL.match(title):
        title = typed[0].lower() + title[typed.end() :]
    else:
        by_label = (_TYPES[label.casefold()] for label in labels if label.casefold() in _TYPES)
        title = _inert(f"{kind or next(by_label, 'feat')}: {title}")
    return title if len(title) <= _TITLE_CHARACTERS else f"{title[: _TITLE_CHARACTERS - 1]}…"


def commit_message(facts: Facts, subject: str, body: str = "") -> str:
    sender, trailers = facts.request.sender, []
    if not (sender.is_bot or sender.is_ghost or facts.names.acting_as):
        mailbox = f"{sender.id}+{sender.login}" if sender.id else sender.login
        trailers.append(f"Co-authored-by: {sender.login} <{mailbox}@users.noreply.github.com>")
    if facts.files.config.commits.sign_off or facts.snapshot.repository.wants_sign_off:
        trailers.append("Signed-off-by: {} <{}>".format(*author_of_commits(facts.names)))
    trailers.append(run_trailer(facts.request.run_id))
    # Every commit that cites the issue would add a line to its timeline.
    subject = re.sub(rf"\s*\(?(?:see )?#{facts.thread.number}\b\)?", "", one_line(_inert(subject)))
    return "\n\n".join(filter(None, [_inert(subject) or "Update", _inert(body), "\n".join(trailers)])) + "\n"


def _inert(text: str) -> str:
    # Whatever replaces a directive must keep its neighbours from joining into another.
    return without_closing(_DIRECTIVE.sub(_gap, compose(text, limit=4_000))).replace("&lt;", "<")


def _gap(directive: re.Match[str]) -> str:
    return "…" if directive[0].startswith("[") else ""
