"""Everything that happened to an issue or a pull request, as one list."""

import re
from collections.abc import Iterator

from standins.github.model import Authored, Issue, Json, Pull, timestamp
from standins.github.payloads.accounts import user_json
from standins.github.payloads.issues import comment_json, event_json, issue_json
from standins.github.payloads.pulls import review_json
from standins.github.payloads.repos import commit_object_json, repo_json

# Dates are in whole seconds, so the id settles the order within one.
Dated = tuple[str, int, Json]


def timeline_json(issue: Issue, readable: list[Issue]) -> list[Json]:
    """Mentions are looked for in `readable`."""
    items = [*_conversation(issue), *_mentions(issue, readable)]
    if isinstance(issue, Pull):
        items += _commits_and_reviews(issue)
    return [shown for _, _, shown in sorted(items, key=lambda item: item[:2])]


def _conversation(issue: Issue) -> Iterator[Dated]:
    for event in issue.events:
        yield event.created_at, event.id, event_json(issue, event)
    for comment in issue.comments:
        shown = comment_json(comment) | {"event": "commented", "actor": user_json(comment.author)}
        yield comment.created_at, comment.id, shown


def _commits_and_reviews(pull: Pull) -> Iterator[Dated]:
    for commit in pull.comparison.commits:
        shown = commit_object_json(pull.repo, commit) | {"event": "committed"}
        yield timestamp(commit.committer.seconds), 0, shown
    for review in pull.reviews:
        if review.state != "PENDING":
            shown = review_json(review) | {"event": "reviewed", "state": review.state.lower()}
            yield review.created_at, review.id, shown


def _mentions(issue: Issue, readable: list[Issue]) -> Iterator[Dated]:
    reference = re.compile(rf"(?<![\w/])#{issue.number}\b")
    for other in readable:
        texts: list[Authored] = [other, *other.comments]
        first = next((text for text in texts if reference.search(text.body)), None)
        if first and other is not issue:
            shown = {
                "event": "cross-referenced",
                "actor": user_json(first.author),
                **dict.fromkeys(["created_at", "updated_at"], first.created_at),
                "source": {
                    "type": "issue",
                    "issue": issue_json(other) | {"repository": repo_json(other.repo)},
                },
            }
            yield first.created_at, first.id, shown
