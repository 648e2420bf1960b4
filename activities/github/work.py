"""Reads the work on an issue: its pull requests, our branches and our own comments."""

from activities.github import documents
from activities.github.client import RepositoryClient
from activities.github.replies import unless_gone
from activities.github.shapes import linked_issue, related_pull, without_connections
from domain import specs
from domain.diffs import Changes
from domain.facts import Facts, LinkedIssue, ThreadComment, Work


async def read_work(github: RepositoryClient, facts: Facts, issue: int) -> Work:
    reply = await github.query(
        documents.WORK,
        number=issue,
        spec=specs.spec_branch(issue),
        implement=specs.implement_branch(issue),
        approved=facts.names.labels.plan_approved,
    )
    found = without_connections(reply["repository"])
    thread = found["issue"]
    closing = thread["closing"] or []
    nodes = [
        *found["on_spec"],
        *found["on_implement"],
        *closing,
        *(each["source"] for each in thread["mentions"]),
    ]
    nodes += [node for node in found["approved"] if specs.is_spec_for(related_pull(node), issue)]
    # A merged spec that never mentions its issue is on none of these lists.
    for number in {facts.request.spec_pull, facts.request.host} - {
        None,
        *(node.get("number") for node in nodes),
    }:
        if named := await unless_gone(github.query(documents.RELATED_PULL, number=number)):
            nodes.append(without_connections(named["repository"]["pullRequest"]))
    pulls = {
        node["number"]: related_pull(node, closes_issue=node in closing)
        for node in nodes
        if node and node["repository"]["databaseId"] == github.subject.repo_id
    }

    comments = thread["comments"]
    if thread["all_comments"]["totalCount"] > len(comments):
        listed = await github.pages(f"/issues/{issue}/comments")
        comments = [{**each, "author": each["user"], "edited_at": each["updated_at"]} for each in listed]
    return Work(
        issue=issue,
        pulls=[pulls[number] for number in sorted(pulls, reverse=True)],
        branches={
            ref["name"]: ref["target"]["oid"]
            for ref in (found["spec_branch"], found["implement_branch"])
            if ref
        },
        our_comments=[
            each for each in map(ThreadComment.model_validate, comments) if facts.names.wrote_as(each.author)
        ],
        renames=thread["renames"],
        unassignments=thread["unassignments"],
    )


async def read_links(github: RepositoryClient, facts: Facts, changes: Changes) -> list[LinkedIssue]:
    """The issues of this repository that a pull request closes, and the one that it otherwise belongs to."""
    links = [issue for issue in facts.pull.closes if issue.repo_id == github.subject.repo_id]
    number = specs.linked_issue(facts.snapshot, github.subject.repo_id, changes.paths)
    if number and all(issue.number != number for issue in links):
        reply = await unless_gone(github.query(documents.LINKED_ISSUE, number=number))
        if node := reply and reply["repository"]["issueOrPullRequest"]:
            links.append(linked_issue(without_connections(node)))
    return links
