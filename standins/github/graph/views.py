"""The model as GraphQL objects: dicts in which a callable is a field that is resolved on demand."""

import re
from functools import partial
from typing import Any

from standins.github.access import Actor
from standins.github.actions.pulls import closing_issues
from standins.github.actions.reviews import is_visible
from standins.github.diffs import FileDiff
from standins.github.git import Commit
from standins.github.graph.connections import TypedError, connection
from standins.github.graph.git_views import commit_view, object_view, ref_view
from standins.github.model import (
    Comment,
    Issue,
    IssueEvent,
    Json,
    Label,
    Pull,
    Repo,
    Review,
    ReviewComment,
    Thread,
    User,
)
from standins.github.world import World

EVENT_TYPES = {
    "assigned": "ASSIGNED_EVENT",
    "closed": "CLOSED_EVENT",
    "labeled": "LABELED_EVENT",
    "renamed": "RENAMED_TITLE_EVENT",
    "reopened": "REOPENED_EVENT",
    "unassigned": "UNASSIGNED_EVENT",
    "unlabeled": "UNLABELED_EVENT",
}
ORDER_KEYS = {
    "COMMENTS": lambda issue: len(issue.comments),
    "CREATED_AT": lambda issue: issue.number,
    "UPDATED_AT": lambda issue: issue.updated_at,
}


def user_view(user: User) -> Json:
    return {
        "__typename": "Bot" if user.type == "Bot" else "User",
        "id": user.node_id,
        "databaseId": user.id,
        "login": user.login.removesuffix("[bot]"),
        "url": f"{user.site}/{user.login}",
        "createdAt": user.created_at,
    }


def label_view(label: Label) -> Json:
    return {
        "__typename": "Label",
        "id": label.node_id,
        "name": label.name,
        "color": label.color,
        "description": label.description,
    }


def _event_view(event: IssueEvent) -> Json:
    previous_title, current_title = event.rename or (None, None)
    return {
        "__typename": EVENT_TYPES[event.kind].title().replace("_", ""),
        "actor": user_view(event.actor),
        "createdAt": event.created_at,
        "label": event.label and label_view(event.label),
        "assignee": event.assignee and user_view(event.assignee),
        "previousTitle": previous_title,
        "currentTitle": current_title,
    }


def _file_view(file: FileDiff) -> Json:
    change = "DELETED" if file.status == "removed" else file.status.upper()
    return {"path": file.path, "changeType": change, "additions": file.additions, "deletions": file.deletions}


def _state(issue: Issue) -> str:
    return "MERGED" if isinstance(issue, Pull) and issue.merged else issue.state.upper()


def _mentioning(issue: Issue) -> list[Issue]:
    """Only descriptions in the same repository count here; on GitHub, comments and commits do too."""
    reference = re.compile(rf"(?<![\w/])#{issue.number}\b")
    return [
        other for other in issue.repo.issues.values() if other is not issue and reference.search(other.body)
    ]


def _commit_entry(repo: Repo, commit: Commit) -> Json:
    return {"commit": commit_view(repo, commit.sha)}


def _labels(repo: Repo, query: str | None = None, **paging: Any) -> Json:
    found = [label for name, label in repo.labels.items() if (query or "").lower() in name]
    return connection(found, label_view, **paging)


def _review_requests(pull: Pull, **paging: Any) -> Json:
    teams = [
        {"__typename": "Team", "slug": slug, "name": slug, "combinedSlug": f"{pull.repo.owner.login}/{slug}"}
        for slug in pull.review_teams
    ]
    return connection(
        [*map(user_view, pull.reviewers), *teams], lambda who: {"requestedReviewer": who}, **paging
    )


def _placement(thread: Thread) -> Json:
    return {
        "path": thread.anchor.path,
        "line": thread.line,
        "originalLine": thread.anchor.line,
        "startLine": thread.start_line,
    }


class Views:
    """What one actor sees."""

    def __init__(self, world: World, actor: Actor) -> None:
        self.world = world
        self.actor = actor

    def repository(self, repo: Repo) -> Json:
        return {
            "__typename": "Repository",
            "id": repo.node_id,
            "databaseId": repo.id,
            "name": repo.name,
            "nameWithOwner": repo.full_name,
            "url": repo.html_url,
            "isArchived": repo.archived,
            "isFork": repo.parent is not None,
            "isPrivate": repo.private,
            "pushedAt": repo.pushed_at,
            "webCommitSignoffRequired": repo.web_commit_signoff_required,
            "defaultBranchRef": partial(self._ref, repo, repo.default_branch),
            "ref": partial(self._ref, repo),
            "object": partial(self._object, repo),
            "label": lambda name: (label := repo.labels.get(name.lower())) and label_view(label),
            "labels": partial(_labels, repo),
            "issue": partial(self._numbered, repo, (Issue,), "an Issue"),
            "pullRequest": partial(self._numbered, repo, (Pull,), "a PullRequest"),
            "issueOrPullRequest": partial(self._numbered, repo, (Issue, Pull), "an issue or pull request"),
            "issues": partial(self._listed, repo, Issue),
            "pullRequests": partial(self._listed, repo, Pull),
        }

    def issue(self, issue: Issue) -> Json:
        self.actor.require_read(issue.repo, issue.SCOPE)
        shared = {
            **self._authored(issue),
            "number": issue.number,
            "title": issue.title,
            "state": _state(issue),
            "closed": issue.state == "closed",
            "closedAt": issue.closed_at,
            "locked": issue.locked,
            "repository": partial(self.repository, issue.repo),
            "labels": partial(connection, issue.labels, label_view),
            "assignees": partial(connection, issue.assignees, user_view),
            "comments": partial(connection, issue.comments, self.comment),
            "timelineItems": partial(self._timeline, issue),
        }
        if isinstance(issue, Pull):
            return shared | self._pull_fields(issue)
        return shared | {
            "__typename": "Issue",
            "stateReason": issue.state_reason and issue.state_reason.upper(),
            "closedByPullRequestsReferences": partial(self._closing_pulls, issue),
        }

    def comment(self, comment: Comment) -> Json:
        return {"__typename": "IssueComment", **self._authored(comment)}

    def review(self, review: Review) -> Json:
        return {
            "__typename": "PullRequestReview",
            **self._authored(review),
            "state": review.state,
            "submittedAt": None if review.state == "PENDING" else review.created_at,
            "commit": commit_view(review.repo, review.commit),
            "pullRequest": partial(self.issue, review.pull),
            "comments": lambda **paging: connection(review.comments, self.review_comment, **paging),
        }

    def review_comment(self, comment: ReviewComment) -> Json:
        return {
            "__typename": "PullRequestReviewComment",
            **self._authored(comment),
            **_placement(comment.thread),
            "diffHunk": comment.thread.anchor.diff_hunk,
            "outdated": comment.thread.outdated,
            "replyTo": comment.reply_to and partial(self.review_comment, comment.reply_to),
            "pullRequest": partial(self.issue, comment.thread.pull),
            "pullRequestReview": partial(self.review, comment.review),
        }

    def thread(self, thread: Thread) -> Json:
        return {
            "__typename": "PullRequestReviewThread",
            **_placement(thread),
            "id": thread.node_id,
            "isResolved": thread.resolved_by is not None,
            "isOutdated": thread.outdated,
            "diffSide": thread.anchor.side,
            "comments": partial(connection, thread.comments, self.review_comment),
        }

    def _timeline(self, issue: Issue, item_types: list[str] | None = None, **paging: Any) -> Json:
        wanted = item_types or [*EVENT_TYPES.values(), "CROSS_REFERENCED_EVENT"]
        items: list[Issue | IssueEvent] = [
            event for event in issue.events if EVENT_TYPES.get(event.kind) in wanted
        ]
        items += _mentioning(issue) if "CROSS_REFERENCED_EVENT" in wanted else []

        def view(item: Issue | IssueEvent) -> Json:
            if isinstance(item, IssueEvent):
                return _event_view(item)
            return {"__typename": "CrossReferencedEvent", "source": partial(self.issue, item)}

        return connection(sorted(items, key=lambda item: item.created_at), view, **paging)

    def _authored(self, written: Issue | Comment | Review | ReviewComment) -> Json:
        return {
            "id": written.node_id,
            "databaseId": written.id,
            "fullDatabaseId": str(written.id),
            "url": written.html_url,
            "body": written.body,
            "author": partial(user_view, written.author),
            "authorAssociation": written.repo.association_of(written.author),
            "viewerDidAuthor": written.author is self.actor.user,
            "createdAt": written.created_at,
            "updatedAt": written.updated_at,
            "lastEditedAt": written.edited_at,
            "editor": written.editor and user_view(written.editor),
        }

    def _pull_fields(self, pull: Pull) -> Json:
        files = pull.comparison.diff.files
        threads = [thread for thread in pull.threads if is_visible(thread.comments[0].review, self.actor)]
        return {
            "__typename": "PullRequest",
            "isDraft": pull.draft,
            "merged": pull.merged,
            "mergedAt": pull.closed_at if pull.merged else None,
            "headRefName": pull.head_ref,
            "headRefOid": pull.head_sha,
            "headRef": partial(ref_view, pull.head_repo, pull.head_ref),
            "headRepository": partial(self.repository, pull.head_repo),
            "baseRefName": pull.base_ref,
            "baseRefOid": pull.comparison.base_sha,
            "isCrossRepository": pull.head_repo is not pull.repo,
            "maintainerCanModify": pull.maintainer_can_modify,
            "changedFiles": len(files),
            "additions": lambda: sum(file.additions for file in files),
            "deletions": lambda: sum(file.deletions for file in files),
            "commits": partial(connection, pull.comparison.commits, partial(_commit_entry, pull.repo)),
            "files": partial(connection, files, _file_view),
            "closingIssuesReferences": partial(self._closing_issues, pull),
            "reviewRequests": partial(_review_requests, pull),
            "reviews": partial(self._reviews, pull),
            "reviewThreads": partial(connection, threads, self.thread),
        }

    def _ref(self, repo: Repo, qualified_name: str) -> Json | None:
        self.actor.require_read(repo, "contents")
        return ref_view(repo, qualified_name)

    async def _object(self, repo: Repo, expression: str | None = None, oid: str | None = None) -> Json | None:
        self.actor.require_read(repo, "contents")
        return await object_view(repo, expression or oid or "")

    def _numbered(self, repo: Repo, kinds: tuple[type[Issue], ...], described: str, number: int) -> Json:
        issue = None if repo.lagging_reads else repo.issues.get(number)
        repo.lagging_reads = max(0, repo.lagging_reads - 1)
        if issue is None or type(issue) not in kinds:
            raise TypedError("NOT_FOUND", f"Could not resolve to {described} with the number of {number}.")
        return self.issue(issue)

    def _listed(
        self,
        repo: Repo,
        kind: type[Issue],
        states: list[str] | None = None,
        labels: list[str] | None = None,
        head_ref_name: str | None = None,
        base_ref_name: str | None = None,
        order_by: dict[str, str] | None = None,
        **paging: Any,
    ) -> Json:
        any_of = {name.lower() for name in labels or ()}
        found = [
            issue
            for issue in repo.issues.values()
            if type(issue) is kind and (not states or _state(issue) in states)
            if not any_of or any(label.name.lower() in any_of for label in issue.labels)
            if not isinstance(issue, Pull)
            or (head_ref_name in (None, issue.head_ref) and base_ref_name in (None, issue.base_ref))
        ]
        if order_by:
            found.sort(key=ORDER_KEYS[order_by["field"]])
            if order_by["direction"] == "DESC":
                found.reverse()
        return connection(found, self.issue, **paging)

    def _closing_issues(self, pull: Pull, **paging: Any) -> Json:
        found = [issue for issue in closing_issues(self.world, pull) if self.actor.can_see(issue.repo)]
        return connection(found, self.issue, **paging)

    def _closing_pulls(self, issue: Issue, include_closed_prs: bool | None, **paging: Any) -> Json:
        found = [
            pull
            for pull in issue.repo.pulls
            if (include_closed_prs or _state(pull) != "CLOSED") and issue in closing_issues(self.world, pull)
        ]
        return connection(found, self.issue, **paging)

    def _reviews(self, pull: Pull, states: list[str] | None = None, **paging: Any) -> Json:
        visible = [review for review in pull.reviews if is_visible(review, self.actor)]
        return connection(
            [review for review in visible if not states or review.state in states], self.review, **paging
        )
