"""Titles and commit messages. GitHub acts on words in both, so an agent's are made inert."""

import re

from domain.facts import Facts
from domain.names import Names
from domain.text.compose import compose, one_line
from domain.text.secrets import redact

_TITLE_CHARACTERS = 120
_CONVENTIONAL = re.compile(
    r"(?:build|chore|ci|docs|feat|fix|perf|refactor|revert|spec|style|test)(?:\([^)]+\))?!?: \S"
)
_TYPES = {
    "bug": "fix",
    "enhancement": "feat",
    "feature": "feat",
    "documentation": "docs",
    "performance": "perf",
    **{name: name for name in ("refactor", "chore", "test", "ci")},
}
_CLOSING = re.compile(
    r"\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?)\b(?=[:*_\s\[]++(?:(?:[\w.-]++/[\w.-]++)?#\d|GH-\d|https?://\S*/issues/))",
    re.IGNORECASE,
)
_DIRECTIVE = re.compile(
    r"\[(?:skip (?:ci|actions)|(?:ci|actions) skip|no ci)\]|^(?:[\w-]+-by|ozflow-run|skip-checks):.*$",
    re.IGNORECASE | re.MULTILINE,
)


def run_trailer(run_id: str) -> str:
    return f"Ozflow-Run: {run_id}"


def author_of_commits(names: Names) -> tuple[str, str]:
    return names.app_login, f"{names.app_login}@users.noreply.github.com"


def without_closing(text: str) -> str:
    """Merging closes the issue that we name, and no other."""
    return _CLOSING.sub("see", text)


def conventional(title: str, labels: list[str], kind: str | None = None) -> str:
    title = _inert(redact(one_line(title)))
    if not _CONVENTIONAL.match(title):
        by_label = (_TYPES[label.casefold()] for label in labels if label.casefold() in _TYPES)
        title = f"{kind or next(by_label, 'feat')}: {title}"
    return title if len(title) <= _TITLE_CHARACTERS else f"{title[: _TITLE_CHARACTERS - 1]}…"


def commit_message(facts: Facts, subject: str, body: str = "") -> str:
    sender, trailers = facts.request.sender, []
    if not (sender.is_bot or sender.is_ghost):
        mailbox = f"{sender.id}+{sender.login}" if sender.id else sender.login
        trailers.append(f"Co-authored-by: {sender.login} <{mailbox}@users.noreply.github.com>")
    if facts.files.config.commits.sign_off or facts.snapshot.repository.wants_sign_off:
        trailers.append("Signed-off-by: {} <{}>".format(*author_of_commits(facts.names)))
    trailers.append(run_trailer(facts.request.run_id))
    # Every commit that cites the issue would add a line to its timeline.
    subject = (
        re.sub(rf"\s*\(?(?:see )?#{facts.thread.number}\b\)?", "", one_line(_inert(subject))) or "Update"
    )
    return "\n\n".join(filter(None, [subject, _inert(body), "\n".join(trailers)])) + "\n"


def _inert(text: str) -> str:
    return compose(without_closing(_DIRECTIVE.sub("", text)), limit=4_000).replace("&lt;", "<")
