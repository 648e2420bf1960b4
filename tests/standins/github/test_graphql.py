import os
from pathlib import Path

import pytest
from graphql import build_schema, get_named_type, is_leaf_type, is_union_type

from standins.github.graph.schema import subset_schema

SEARCH = (
    "query($q: String!) { search(query: $q, type: ISSUE, first: 10) { nodes { ... on Issue { number } } } }"
)


def members(kind):
    """Every name and type that a schema type declares."""
    found = {type(kind).__name__, *getattr(kind, "values", ())}
    found |= {part.name for part in (*getattr(kind, "types", ()), *getattr(kind, "interfaces", ()))}
    for name, field in getattr(kind, "fields", {}).items():
        found.add(f"{name}: {field.type}")
        found |= {f"{name}({key}: {argument.type})" for key, argument in getattr(field, "args", {}).items()}
    return found


@pytest.mark.skipif(
    "OZFLOW_CORPORA" not in os.environ, reason="set OZFLOW_CORPORA to compare with GitHub's schema"
)
def test_the_subset_is_part_of_githubs_schema():
    source = Path(os.environ["OZFLOW_CORPORA"], "github-graphql", "schema.graphql").read_text()
    real = build_schema(source, assume_valid=True).type_map
    invented = {name: members(kind) - members(real[name]) for name, kind in subset_schema().type_map.items()}
    assert {name: extra for name, extra in invented.items() if extra} == {}


def everything(kind, depth):
    """A selection of each field that needs no argument but a page size."""
    if is_union_type(kind):
        return "{ __typename }"
    selected = ["__typename"]
    for name, field in kind.fields.items():
        inner = get_named_type(field.type)
        if is_leaf_type(inner):
            selected.append(name)
        elif depth and ("first" in field.args or not field.args) and inner.name != "Repository":
            selected.append(f"{name}{'(first: 5)' if field.args else ''} {everything(inner, depth - 1)}")
    return "{" + " ".join(selected) + "}"


async def test_every_field_of_an_issue_and_a_pull_request_resolves(repo, app, maintainer, pull):
    await maintainer.open_issue("Crash", labels=["bug"], assignees=["oz-agent"])
    await maintainer.edit(1, title="Fix the crash", body="Closes #2")
    await maintainer.request_review(1, "collaborator")
    await app.comment(2, "Looking")
    await maintainer.reply(1, (await app.review_comment(1, "Why?", "numbers.txt", 5))["id"], "Because")
    types = subset_schema().type_map
    query = f'{{ repository(owner: "acme", name: "{repo.name}") {everything(types["Repository"], 6)} }}'
    reply = await app.graphql(query)
    assert "errors" not in reply
    [issue], [found] = (reply["data"]["repository"][name]["nodes"] for name in ("issues", "pullRequests"))
    assert found["id"] == pull["node_id"]
    assert found["closingIssuesReferences"]["nodes"][0]["number"] == 2
    assert issue["closedByPullRequestsReferences"]["nodes"][0]["number"] == 1
    author = issue["comments"]["nodes"][0]["author"]
    assert (author["__typename"], author["login"]) == ("Bot", "ozflow-standin")


async def test_files_are_read_by_expression_and_a_missing_issue_leaves_the_rest(repo, app):
    reply = await app.graphql(
        """query($name: String!) { repository(owner: "acme", name: $name) {
            config: object(expression: "HEAD:.github/oz/config.yml") { ... on Blob { text isBinary } }
            folder: object(expression: "main:widgets") { ... on Tree { entries { name mode } } }
            absent: object(expression: "HEAD:absent") { oid }
            issue(number: 9) { id }
        } }""",
        name=repo.name,
    )
    assert reply["data"]["repository"] == {
        "config": {"text": "version: 1\n", "isBinary": False},
        "folder": {
            "entries": [{"name": "__init__.py", "mode": 33188}, {"name": "pricing.py", "mode": 33188}]
        },
        "absent": None,
        "issue": None,
    }
    assert [(error["type"], error["path"]) for error in reply["errors"]] == [
        ("NOT_FOUND", ["repository", "issue"])
    ]


async def test_connections_page_and_demand_a_size(repo, app):
    async def labels(paging):
        selection = f"labels{paging} {{ nodes {{ name }} pageInfo {{ endCursor }} }}"
        return await app.graphql(f'{{ repository(owner: "acme", name: "{repo.name}") {{ {selection} }} }}')

    cursor = (await labels("(first: 1)"))["data"]["repository"]["labels"]["pageInfo"]["endCursor"]
    second = await labels(f'(first: 1, after: "{cursor}")')
    assert second["data"]["repository"]["labels"]["nodes"] == [{"name": "bug"}]
    assert (await labels(""))["errors"][0]["type"] == "MISSING_PAGINATION_BOUNDARIES"
    assert (await labels("(first: 101)"))["errors"][0]["type"] == "EXCESSIVE_PAGINATION"


async def test_mutations_run_in_order_and_fail_one_by_one(github, repo, app, pull):
    await app.review_comment(1, "Why?", "numbers.txt", 5)
    repo.installation.permissions["contents"] = "read"
    reply = await app.graphql(
        """mutation Finish($pull: ID!, $thread: ID!, $labels: [ID!]!) {
            addComment(input: {subjectId: $pull, body: "Done"}) { commentEdge { node { viewerDidAuthor } } }
            resolveReviewThread(input: {threadId: $thread}) { thread { isResolved } }
            addLabelsToLabelable(input: {labelableId: $pull, labelIds: $labels}) { clientMutationId }
        }""",
        pull=pull["node_id"],
        thread=repo.issues[1].threads[0].node_id,
        labels=[repo.labels["bug"].node_id],
    )
    assert [(error["type"], error["path"]) for error in reply["errors"]] == [
        ("FORBIDDEN", ["resolveReviewThread"])
    ]
    assert [delivery.action for delivery in github.webhooks.deliveries(repo)[-2:]] == ["created", "labeled"]
    assert github.calls(repo)[-1].operation == "Finish"


@pytest.mark.parametrize(
    ("words", "numbers"),
    [
        ("crash", [1, 2]),
        ("crash empty", [1]),
        ("empty OR slow", [3, 1]),
        ("crash in:title", [1]),
        ("is:closed", []),
    ],
)
async def test_search_puts_the_best_match_first(repo, app, words, numbers):
    for title, body in [("Crash on an empty list", ""), ("Wrong total", "then a crash"), ("Slow", "")]:
        await app.open_issue(title, body)
    reply = await app.graphql(SEARCH, q=f"repo:{repo.full_name} is:issue {words}")
    assert [node["number"] for node in reply["data"]["search"]["nodes"]] == numbers


@pytest.mark.parametrize("words", [" OR ".join("abcdefg"), "x" * 257])
async def test_search_refuses_long_queries(app, words):
    assert (await app.graphql(SEARCH, q=words))["errors"][0]["type"] == "UNPROCESSABLE"


async def test_the_search_index_can_lag(repo, app):
    repo.search_lag_seconds = 60
    await app.open_issue("Crash")
    assert (await app.graphql(SEARCH, q=f"repo:{repo.full_name} crash"))["data"]["search"]["nodes"] == []
