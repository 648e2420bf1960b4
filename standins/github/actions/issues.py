"""Opening, editing, closing and locking. All but opening serve pull requests too."""

from standins.github.access import Actor
from standins.github.actions.announce import announce_change, record_event
from standins.github.actions.assignees import announce_assignees, assignable
from standins.github.actions.labels import announce_labels, labels_named
from standins.github.errors import invalid
from standins.github.model import Issue, Json, Pull, Repo, User, timestamp
from standins.github.world import World

MAX_BODY = 65_536
MAX_TITLE = 256


def check_body(resource: str, body: str, *, required: bool = False) -> None:
    if len(body) > MAX_BODY:
        raise invalid(
            resource, "unprocessable", "data", f"Body is too long (maximum is {MAX_BODY} characters)"
        )
    if required and not body.strip():
        raise invalid(resource, "unprocessable", "data", "Body cannot be blank")


def check_title(title: str) -> None:
    if not title.strip():
        raise invalid("Issue", "missing_field", "title")
    if len(title) > MAX_TITLE:
        raise invalid("Issue", "custom", "title", f"title is too long (maximum is {MAX_TITLE} characters)")


def open_issue(
    world: World, actor: Actor, repo: Repo, title: str, body: str, labels: list[str], assignees: list[str]
) -> Issue:
    actor.require_write(repo, "issues", "read")
    check_title(title)
    check_body("Issue", body)
    number = len(repo.issues) + 1
    issue = Issue(id=world.next_id(), repo=repo, number=number, author=actor.user, title=title, body=body)
    if actor.can_write(repo, "issues", "write"):
        issue.labels = labels_named(world, repo, labels)
        issue.assignees = assignable(world, issue, assignees)
    repo.issues[number] = world.add(issue)
    announce_change(world, actor.user, issue, "opened")
    announce_labels(world, actor, issue, "labeled", issue.labels)
    announce_assignees(world, actor, issue, "assigned", issue.assignees)
    return issue


def edit_issue(world: World, actor: Actor, issue: Issue, title: str | None, body: str | None) -> None:
    if title is None and body is None:
        return
    actor.require_write(issue.repo, issue.SCOPE, "write", issue.author)
    check_body("Issue", body or "")
    changes: Json = {}
    if title is not None and title != issue.title:
        check_title(title)
        record_event(world, actor.user, issue, "renamed", rename=(issue.title, title))
        changes["title"], issue.title = {"from": issue.title}, title
    if body is not None and body != issue.body:
        changes |= issue.rewrite(body, actor.user)
    if changes:
        announce_change(world, actor.user, issue, "edited", changes=changes)


def mark_closed(world: World, sender: User, issue: Issue, reason: str | None = None) -> None:
    if issue.state == "open":
        issue.state, issue.closed_at, issue.closed_by = "closed", timestamp(), sender
        issue.state_reason = None if isinstance(issue, Pull) else reason or "completed"
        record_event(world, sender, issue, "closed")
        announce_change(world, sender, issue, "closed")


def mark_reopened(world: World, sender: User, issue: Issue) -> None:
    issue.state, issue.closed_at, issue.closed_by = "open", None, None
    issue.state_reason = None if isinstance(issue, Pull) else "reopened"
    record_event(world, sender, issue, "reopened")
    announce_change(world, sender, issue, "reopened")


def set_locked(world: World, actor: Actor, issue: Issue, locked: bool) -> None:
    actor.require_write(issue.repo, issue.SCOPE, "write")
    if issue.locked != locked:
        issue.locked = locked
        action = "locked" if locked else "unlocked"
        record_event(world, actor.user, issue, action)
        announce_change(world, actor.user, issue, action)
