"""Issues, with their labels, comments and events."""

from urllib.parse import quote

from standins.github.model import Authored, Comment, Issue, IssueEvent, Json, Label, Pull
from standins.github.payloads.accounts import user_json, via_app_json

REACTIONS = ["total_count", "+1", "-1", "laugh", "hooray", "confused", "heart", "rocket", "eyes"]


def reactions_json(url: str) -> Json:
    return {"url": f"{url}/reactions", **dict.fromkeys(REACTIONS, 0)}


def authored_json(written: Authored) -> Json:
    return {
        "id": written.id,
        "node_id": written.node_id,
        "user": user_json(written.author),
        "author_association": written.repo.association_of(written.author),
        "body": written.body,
        "created_at": written.created_at,
        "updated_at": written.updated_at,
    }


def label_json(label: Label) -> Json:
    return {
        "id": label.id,
        "node_id": label.node_id,
        "url": f"{label.repo.api_url}/labels/{quote(label.name)}",
        "name": label.name,
        "color": label.color,
        "description": label.description,
        "default": False,
        "archived_at": None,
        "archived_by": None,
    }


def conversation_json(issue: Issue) -> Json:
    """What an issue and a pull request have in common."""
    assignees = [user_json(user) for user in issue.assignees]
    return {
        **authored_json(issue),
        "number": issue.number,
        "title": issue.title,
        "body": issue.body or None,
        "state": issue.state,
        "html_url": issue.html_url,
        "comments_url": f"{issue.repo.api_url}/issues/{issue.number}/comments",
        "labels": [label_json(label) for label in issue.labels],
        "assignee": assignees[0] if assignees else None,
        "assignees": assignees,
        "milestone": None,
        "locked": issue.locked,
        "active_lock_reason": None,
        "closed_at": issue.closed_at,
    }


def issue_json(issue: Issue) -> Json:
    url = f"{issue.repo.api_url}/issues/{issue.number}"
    payload = {
        **conversation_json(issue),
        **via_app_json(issue.author),
        "url": url,
        "repository_url": issue.repo.api_url,
        "labels_url": url + "/labels{/name}",
        "events_url": url + "/events",
        "timeline_url": url + "/timeline",
        "comments": len(issue.comments),
        "state_reason": issue.state_reason,
        "reactions": reactions_json(url),
    }
    if isinstance(issue, Pull):
        payload["draft"] = issue.draft
        payload["pull_request"] = {
            "url": f"{issue.repo.api_url}/pulls/{issue.number}",
            "html_url": issue.html_url,
            "diff_url": f"{issue.html_url}.diff",
            "patch_url": f"{issue.html_url}.patch",
            "merged_at": issue.closed_at if issue.merged else None,
        }
    return payload


def comment_json(comment: Comment) -> Json:
    url = f"{comment.repo.api_url}/issues/comments/{comment.id}"
    return {
        **authored_json(comment),
        **via_app_json(comment.author),
        "url": url,
        "html_url": comment.html_url,
        "issue_url": f"{comment.repo.api_url}/issues/{comment.issue.number}",
        "reactions": reactions_json(url),
    }


def event_json(issue: Issue, event: IssueEvent) -> Json:
    payload = {
        "id": event.id,
        "node_id": event.node_id,
        "url": f"{issue.repo.api_url}/issues/events/{event.id}",
        "actor": user_json(event.actor),
        "event": event.kind,
        "commit_id": None,
        "commit_url": None,
        "created_at": event.created_at,
        **via_app_json(event.actor),
    }
    if event.label:
        payload["label"] = {"name": event.label.name, "color": event.label.color}
    if event.assignee:
        payload |= {"assignee": user_json(event.assignee), "assigner": user_json(event.actor)}
    if event.rename:
        payload["rename"] = {"from": event.rename[0], "to": event.rename[1]}
    return payload
