"""Builds the webhook and the timeline entry for something that happened."""

from typing import Any

from standins.github.model import Issue, IssueEvent, Json, Pull, Repo, User
from standins.github.payloads.accounts import user_json
from standins.github.payloads.issues import issue_json
from standins.github.payloads.pulls import pull_json
from standins.github.payloads.repos import repo_json
from standins.github.world import World


def announce(
    world: World, sender: User, repo: Repo, event: str, payload: Json, number: int | None = None
) -> None:
    if repo.installation:
        envelope = {
            "repository": repo_json(repo),
            "sender": user_json(sender),
            "installation": {"id": repo.installation.id, "node_id": repo.installation.node_id},
        }
        world.webhooks.send(event, payload | envelope, repo, number)


def announce_change(world: World, sender: User, issue: Issue, action: str, **details: Any) -> None:
    issue.touch()
    if isinstance(issue, Pull):
        event, subject = "pull_request", {"number": issue.number, "pull_request": pull_json(issue)}
    else:
        event, subject = "issues", {"issue": issue_json(issue)}
    announce(world, sender, issue.repo, event, {"action": action, **subject, **details}, issue.number)


def record_event(world: World, actor: User, issue: Issue, kind: str, **details: Any) -> None:
    issue.events.append(IssueEvent(id=world.next_id(), kind=kind, actor=actor, **details))
