"""Comments in the conversation of an issue or a pull request."""

from typing import Any

from standins.github.access import Actor
from standins.github.actions.announce import announce
from standins.github.actions.issues import check_body
from standins.github.errors import GitHubError
from standins.github.model import Comment, Issue
from standins.github.payloads.issues import comment_json, issue_json
from standins.github.world import World


def add_comment(world: World, actor: Actor, issue: Issue, body: str) -> Comment:
    actor.require_write(issue.repo, issue.SCOPE, "read")
    if issue.locked and not actor.can_write(issue.repo, issue.SCOPE, "write"):
        raise GitHubError(403, "Unable to create comment because issue is locked.")
    check_body("IssueComment", body, required=True)
    comment = world.add(
        Comment(id=world.next_id(), repo=issue.repo, issue=issue, author=actor.user, body=body)
    )
    issue.comments.append(comment)
    _announce(world, actor, comment, "created")
    return comment


def edit_comment(world: World, actor: Actor, comment: Comment, body: str) -> None:
    actor.require_write(comment.repo, comment.issue.SCOPE, "write", comment.author)
    check_body("IssueComment", body, required=True)
    if body != comment.body:
        _announce(world, actor, comment, "edited", changes=comment.rewrite(body, actor.user))


def delete_comment(world: World, actor: Actor, comment: Comment) -> None:
    actor.require_write(comment.repo, comment.issue.SCOPE, "write", comment.author)
    comment.issue.comments.remove(comment)
    del world.nodes[comment.node_id]
    _announce(world, actor, comment, "deleted")


def _announce(world: World, actor: Actor, comment: Comment, action: str, **details: Any) -> None:
    comment.issue.touch()
    payload = {
        "action": action,
        "issue": issue_json(comment.issue),
        "comment": comment_json(comment),
        **details,
    }
    announce(world, actor.user, comment.repo, "issue_comment", payload, comment.issue.number)
