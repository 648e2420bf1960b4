"""The only place where tests construct requests and facts, so that a new field needs one default."""

from datetime import UTC, datetime, timedelta

import pytest

from domain.diffs import ChangedFile, Changes
from domain.events import Event, Request, Role, Source, Subject, Surface, Trigger
from domain.facts import (
    Context,
    EarlierIssue,
    Facts,
    Label,
    LabelChange,
    LinkedIssue,
    Post,
    PostedReview,
    Pull,
    Repository,
    Snapshot,
    Thread,
    ThreadComment,
)
from domain.journal import Outcome, RunRecord
from domain.names import Names
from domain.people import Actor
from domain.repository.files import RepositoryFiles

NOW = datetime(2026, 3, 2, 12, tzinfo=UTC)
REPO_ID = 42
NUMBER = 7
HEAD = "a" * 40
NAMES = Names(app_slug="ozflow")
APP = Actor(login="ozflow[bot]", type="Bot")
OTHER_BOT = Actor(login="other[bot]", type="Bot")
AUTHOR = Actor(login="author")
MAINTAINER = Actor(login="maintainer")
OUTSIDER = Actor(login="outsider")

# New lines 1 to 4 and 21 to 23 are in the diff, as are old lines 1 to 3 and 20 to 22.
PATCH = "@@ -1,3 +1,4 @@\n one\n-two\n+TWO\n+extra\n three\n@@ -20,3 +21,3 @@ def f():\n a\n-b\n+B\n c"


def table(names, rows):
    """Parametrize a test by rows that each have a name."""
    return pytest.mark.parametrize(names, rows.values(), ids=rows.keys())


def ago(**span):
    return NOW - timedelta(**span)


def event(trigger, *, is_pull=False, sender=AUTHOR, comment_id=100, **fields):
    subject = Subject(installation_id=1, repo_id=REPO_ID, repo="org/repo", number=NUMBER, is_pull=is_pull)
    source = Source(surface=Surface.CONVERSATION, id=comment_id, node_id=f"IC_{comment_id}")
    has_source = trigger.is_written or trigger is Trigger.REPLY
    defaults = {"delivery": "d1", "at": NOW, "source": source if has_source else None}
    return Event(subject=subject, trigger=trigger, sender=sender, **defaults | fields)


def request(role=Role.TRIAGE, trigger=Trigger.OPENED, *, restarts=0, **fields):
    cause = event(trigger, **{"is_pull": role is Role.REVIEW} | fields)
    return Request(**dict(cause), role=role, restarts=restarts)


def run(role=Role.REVIEW, *, started=NOW, **fields):
    defaults = {
        "run_id": f"run-{started.isoformat()}",
        "trigger": Trigger.OPENED,
        "trusted": False,
        "ended": started + timedelta(minutes=5),
        "outcome": Outcome.DELIVERED,
    }
    return RunRecord(role=role, started=started, **defaults | fields)


def comment(body, author=APP, number=1):
    return ThreadComment(id=number, node_id=f"IC_{number}", author=author, body=body, created_at=NOW)


def label(name):
    return Label(name=name, node_id=f"LA_{name}")


def added(name, actor):
    return LabelChange(label=name, added=True, actor=actor)


def removed(name, actor):
    return LabelChange(label=name, added=False, actor=actor)


def earlier_issue(number, state="OPEN", state_reason=None):
    return EarlierIssue(number=number, title="Crash", body="", state=state, state_reason=state_reason)


def closes(number, *, repo_id=REPO_ID, assignees=()):
    return LinkedIssue(number=number, repo_id=repo_id, assignees=list(assignees))


def posted_review(author, state="CHANGES_REQUESTED", number=1):
    return PostedReview(id=number, state=state, author=author)


def changed(path="src/app.py", patch=PATCH, **fields):
    defaults = {"status": "modified", "changes": 5 if patch else 0}
    return ChangedFile(filename=path, patch=patch, **defaults | fields)


def changes(*files, total=None):
    files = list(files) or [changed()]
    return Changes.select(files, total or len(files), RepositoryFiles({}).generated_test())


def pull(**fields):
    defaults = {
        "draft": False,
        "head": HEAD,
        "head_branch": "topic",
        "base": "b" * 40,
        "base_branch": "main",
        "changed_files": 1,
        "requested_reviewers": [],
        "reviews": [],
        "closes": [],
    }
    return Pull(**defaults | fields)


def facts(
    asked=None,
    *,
    trusted=False,
    names=NAMES,
    files=None,
    labels=(),
    repository_labels=(),
    history=(),
    source_deleted=False,
    repository=None,
    pull_fields=None,
    context=None,
    **thread_fields,
):
    asked = asked or request()
    is_pull = asked.subject.is_pull
    thread = {
        "node_id": "T_1",
        "number": NUMBER,
        "title": "It crashes",
        "body": "On start.",
        "url": "https://example.com/org/repo/issues/7",
        "state": "OPEN",
        "created_at": NOW,
        "author": AUTHOR,
        "labels": [label(name) for name in labels],
        "assignees": [],
        "comments": [],
        "comment_count": len(thread_fields.get("comments", ())),
    }
    repository_defaults = {
        "name": "org/repo",
        "archived": False,
        "default_branch": "main",
        "default_head": "c" * 40,
        "labels": [label(name) for name in dict.fromkeys([*repository_labels, *labels])],
    }
    source = None
    if asked.source and not source_deleted:
        source = Post(node_id=asked.source.node_id, author=asked.sender, body="Please look.", created_at=NOW)
    snapshot = Snapshot(
        repository=Repository(**repository_defaults | (repository or {})),
        files=RepositoryFiles(files or {}),
        thread=Thread(**thread | thread_fields),
        pull=pull(**pull_fields or {}) if is_pull else None,
        source=source,
        label_history=list(history),
    )
    needed = ({"changes": changes()} if is_pull else {}) | (context or {})
    return Facts(request=asked, names=names, trusted=trusted, snapshot=snapshot, context=Context(**needed))


def review_facts(trigger=Trigger.OPENED, *, sender=AUTHOR, **fields):
    return facts(request(Role.REVIEW, trigger, sender=sender), **fields)


def review_config(**settings):
    lines = "".join(f"  {key}: {value}\n" for key, value in settings.items())
    return {".github/oz/config.yml": f"version: 1\nreview:\n{lines}"}
