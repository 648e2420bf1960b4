"""Assigning people. Whoever cannot be assigned is left out without an error."""

from standins.github.access import Actor
from standins.github.actions.announce import announce_change, record_event
from standins.github.actions.labels import require_triage
from standins.github.model import Issue, User
from standins.github.payloads.accounts import user_json
from standins.github.world import World

MAX_ASSIGNEES = 10


def assignable(world: World, issue: Issue, logins: list[str]) -> list[User]:
    participants = {issue.author, *(comment.author for comment in issue.comments)}
    users = [
        user
        for user in dict.fromkeys(map(world.find_user, logins))
        if user and user.type == "User" and user not in issue.assignees
        if user in participants or user.login in issue.repo.roles
    ]
    return users[: MAX_ASSIGNEES - len(issue.assignees)]


def assign(world: World, actor: Actor, issue: Issue, logins: list[str]) -> None:
    require_triage(actor, issue)
    added = assignable(world, issue, logins)
    issue.assignees += added
    announce_assignees(world, actor, issue, "assigned", added)


def unassign(world: World, actor: Actor, issue: Issue, logins: list[str]) -> None:
    require_triage(actor, issue)
    removed = [user for user in issue.assignees if user in map(world.find_user, logins)]
    issue.assignees = [user for user in issue.assignees if user not in removed]
    announce_assignees(world, actor, issue, "unassigned", removed)


def set_assignees(world: World, actor: Actor, issue: Issue, logins: list[str]) -> None:
    wanted = {login.lower() for login in logins}
    unassign(
        world, actor, issue, [user.login for user in issue.assignees if user.login.lower() not in wanted]
    )
    assign(world, actor, issue, logins)


def announce_assignees(world: World, actor: Actor, issue: Issue, action: str, users: list[User]) -> None:
    for user in users:
        record_event(world, actor.user, issue, action, assignee=user)
        announce_change(world, actor.user, issue, action, assignee=user_json(user))
