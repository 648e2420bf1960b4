"""The fields of Query and Mutation."""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

from standins.github.access import Actor
from standins.github.actions import comments, labels, pulls, reviews
from standins.github.graph.connections import TypedError, connection
from standins.github.graph.search import search_issues
from standins.github.graph.views import Views, label_view, user_view
from standins.github.model import (
    Comment,
    Issue,
    Json,
    Label,
    Node,
    Pull,
    Repo,
    RepoNode,
    Review,
    ReviewComment,
    Thread,
    User,
)
from standins.github.world import World

MAX_SEARCH_RESULTS = 1000

NodeT = TypeVar("NodeT", bound=Node)


class Roots:
    def __init__(self, world: World, actor: Actor) -> None:
        self._world = world
        self._actor = actor
        self._views = Views(world, actor)

    def fields(self) -> Json:
        mutations: dict[str, Callable[[Json], Json]] = {
            "addComment": self._add_comment,
            "addLabelsToLabelable": self._add_labels,
            "convertPullRequestToDraft": partial(self._set_draft, draft=True),
            "deleteIssueComment": self._delete_comment,
            "updateIssueComment": self._update_comment,
            "markPullRequestReadyForReview": partial(self._set_draft, draft=False),
            "removeLabelsFromLabelable": self._remove_labels,
            "resolveReviewThread": self._resolve_thread,
        }
        return {
            "node": self._node,
            "nodes": lambda ids: [self._node_or_error(node_id) for node_id in ids],
            "repository": self._repository,
            "search": self._search,
            # The schema types the viewer as a User, so an App keeps its suffix here.
            "viewer": lambda: user_view(self._actor.user) | {"login": self._actor.user.login},
            **{name: partial(_mutate, mutation) for name, mutation in mutations.items()},
        }

    def _find(self, kind: type[NodeT], node_id: str) -> NodeT:
        node = self._world.nodes.get(node_id)
        repo = node.repo if isinstance(node, RepoNode) else node if isinstance(node, Repo) else None
        if not isinstance(node, kind) or (repo and not self._actor.can_see(repo)):
            raise _unknown_node(node_id)
        return node

    def _node(self, node_id: str) -> Json:
        views: dict[type[Node], Callable[[Any], Json]] = {
            Comment: self._views.comment,
            Issue: self._views.issue,
            Label: label_view,
            Pull: self._views.issue,
            Repo: self._views.repository,
            Review: self._views.review,
            ReviewComment: self._views.review_comment,
            Thread: self._views.thread,
            User: user_view,
        }
        node = self._find(Node, node_id)
        if type(node) not in views:
            raise _unknown_node(node_id)
        return views[type(node)](node)

    def _node_or_error(self, node_id: str) -> Json | TypedError:
        try:
            return self._node(node_id)
        except TypedError as error:
            return error

    def _repository(self, owner: str, name: str) -> Json:
        repo = self._world.find_repo(f"{owner}/{name}")
        if repo is None or not self._actor.can_see(repo):
            raise TypedError(
                "NOT_FOUND", f"Could not resolve to a Repository with the name '{owner}/{name}'."
            )
        return self._views.repository(repo)

    def _search(self, query: str, search_type: str, **paging: Any) -> Json:
        found = search_issues(self._world, self._actor, query)
        return connection(found[:MAX_SEARCH_RESULTS], self._views.issue, **paging) | {
            "issueCount": len(found)
        }

    def _add_comment(self, given: Json) -> Json:
        issue = self._find(Issue, given["subjectId"])
        comment = comments.add_comment(self._world, self._actor, issue, given["body"])
        return {"commentEdge": {"node": self._views.comment(comment)}, "subject": self._views.issue(issue)}

    def _delete_comment(self, given: Json) -> Json:
        comments.delete_comment(self._world, self._actor, self._find(Comment, given["id"]))
        return {}

    def _update_comment(self, given: Json) -> Json:
        comments.edit_comment(self._world, self._actor, self._find(Comment, given["id"]), given["body"])
        return {}

    def _labelling(self, given: Json) -> tuple[Issue, list[Label]]:
        issue = self._find(Issue, given["labelableId"])
        named = [self._find(Label, node_id) for node_id in given.get("labelIds") or ()]
        if any(label.repo is not issue.repo for label in named):
            raise TypedError("UNPROCESSABLE", "Labels must belong to the same repository as the labelable.")
        return issue, named

    def _add_labels(self, given: Json) -> Json:
        issue, named = self._labelling(given)
        labels.add_labels(self._world, self._actor, issue, [label.name for label in named])
        return {"labelable": self._views.issue(issue)}

    def _remove_labels(self, given: Json) -> Json:
        issue, named = self._labelling(given)
        labels.remove_labels(self._world, self._actor, issue, named)
        return {"labelable": self._views.issue(issue)}

    def _resolve_thread(self, given: Json) -> Json:
        thread = self._find(Thread, given["threadId"])
        reviews.resolve_thread(self._actor, thread)
        return {"thread": self._views.thread(thread)}

    def _set_draft(self, given: Json, draft: bool) -> Json:
        pull = self._find(Pull, given["pullRequestId"])
        pulls.set_draft(self._world, self._actor, pull, draft)
        return {"pullRequest": self._views.issue(pull)}


def _mutate(mutation: Callable[[Json], Json], given: Json) -> Json:
    return mutation(given) | {"clientMutationId": given.get("clientMutationId")}


def _unknown_node(node_id: str) -> TypedError:
    return TypedError("NOT_FOUND", f"Could not resolve to a node with the global id of '{node_id}'")
