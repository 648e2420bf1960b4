"""Facts about a pull request on which somebody has asked for something."""

from datetime import UTC, datetime

from domain.events import Request, Role, Source, Subject, Surface, Trigger
from domain.facts import (
    Context,
    Facts,
    InlinePost,
    Post,
    PostedReview,
    Pull,
    Repository,
    ReviewThread,
    Snapshot,
    Target,
    Thread,
)
from domain.names import Names
from domain.people import Actor
from domain.repository.files import RepositoryFiles

NOW = datetime(2025, 1, 1, 12, tzinfo=UTC)
HEAD = "a" * 40
REVIEW_ID = 50
MAINTAINER, OUTSIDER = Actor(login="maintainer"), Actor(login="outsider")


def request(role=Role.RESPOND, surface=Surface.CONVERSATION, **more):
    review = None if surface is Surface.CONVERSATION else REVIEW_ID
    return Request(
        subject=Subject(installation_id=1, repo_id=1, repo="acme/widgets", number=7, is_pull=True),
        delivery="delivery",
        trigger=Trigger.MENTION,
        sender=MAINTAINER,
        at=NOW,
        source=Source(surface=surface, id=1, node_id="source", review_id=review),
        role=role,
        **more,
    )


def thread(number, *, asked=False, resolved=False):
    post = InlinePost(
        id=number, node_id=f"c{number}", body="Hm.", created_at=NOW, review_id=REVIEW_ID if asked else 1
    )
    return ReviewThread(
        node_id=f"t{number}",
        resolved=resolved,
        outdated=False,
        path="a.py",
        line=1,
        diff_hunk="",
        comments=[post],
    )


def facts(asked=None, *, review_body="", config="version: 1", pull=None, **context):
    snapshot = Snapshot(
        repository=Repository(
            name="acme/widgets", archived=False, default_branch="main", default_head="b" * 40
        ),
        files=RepositoryFiles({".github/oz/config.yml": config}),
        thread=Thread(
            **dict.fromkeys(("node_id", "title", "body", "url"), ""),
            **{name: [] for name in ("labels", "assignees", "comments")},
            number=7,
            state="OPEN",
            created_at=NOW,
            author=OUTSIDER,
            comment_count=0,
        ),
        pull=Pull(
            draft=False,
            head=HEAD,
            head_branch="change",
            base="b" * 40,
            base_branch="main",
            changed_files=1,
            requested_reviewers=[],
            reviews=[PostedReview(id=REVIEW_ID, state="COMMENTED", body=review_body)],
            closes=[],
            **(pull or {}),
        ),
        source=Post(node_id="source", body="@oz-agent", created_at=NOW),
    )
    return Facts(
        request=asked or request(),
        names=Names(app_slug="ozflow"),
        trusted=True,
        snapshot=snapshot,
        context=Context(**context),
        target=Target(commit=HEAD, branch="change", at=NOW),
        patch="handle",
    )
