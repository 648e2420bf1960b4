"""Listings, pending reviews, label upkeep and reading without a token."""

from githubkit_schemas.latest import models

REMARK = {"path": "numbers.txt", "line": 5, "body": "Why?"}
NO_TOKEN = {"authorization": ""}


async def test_listings(repo, app, maintainer, outsider, pull):
    repo.protected_branches.add("main")
    await outsider.fork()
    await maintainer.open_issue("Crash")
    for number, body in [(2, "first"), (1, "second")]:
        await maintainer.comment(number, body)
    await app.review(1, "Remarks", comments=[REMARK])
    await maintainer.review(1, event=None, comments=[REMARK | {"body": "Unsent"}])
    for path, model, key, expected in [
        ("branches", models.ShortBranch, "name", ["main", "topic"]),
        ("branches?protected=false", models.ShortBranch, "name", ["topic"]),
        ("forks", models.MinimalRepository, "full_name", [f"outsider/{repo.name}"]),
        ("collaborators?permission=admin", models.Collaborator, "login", ["maintainer"]),
        ("assignees?per_page=2", models.SimpleUser, "login", ["collaborator", "maintainer"]),
        ("issues/comments", models.IssueComment, "body", ["first", "second"]),
        ("issues/comments?sort=created&direction=desc", models.IssueComment, "body", ["second", "first"]),
        ("pulls/comments", models.PullRequestReviewComment, "body", ["Why?"]),
    ]:
        assert [getattr(model.model_validate(item), key) for item in await app.call("GET", path)] == expected
    assert (await outsider.request("GET", "collaborators")).status_code == 403
    found = await app.call("GET", "/search/issues", params={"q": f"repo:{repo.full_name} crash"})
    assert [item.number for item in models.SearchIssuesGetResponse200.model_validate(found).items] == [2]
    assert (await app.request("GET", "/search/issues", params={"q": "a OR " * 6})).status_code == 422
    run = await app.call("POST", "check-runs", {"name": "review", "head_sha": repo.branch("main")})
    assert await app.call("GET", f"check-runs/{run['id']}") == run
    limits = models.RateLimitOverview.model_validate(await app.call("GET", "/rate_limit")).resources
    assert limits.core.used > limits.graphql.used == 0


async def test_the_timeline_is_in_order(app, maintainer, pull):
    await maintainer.label(1, "bug")
    await app.comment(1, "Looking")
    await maintainer.open_issue("Related", "See #1")
    await app.review(1, "Fine")
    await app.review(1, "Unsent", event=None)
    shapes = [
        models.TimelineCommittedEvent,
        models.LabeledIssueEvent,
        models.TimelineCommentEvent,
        models.TimelineCrossReferencedEvent,
        models.TimelineReviewedEvent,
    ]
    for model, item in zip(shapes, await app.list_all("issues/1/timeline"), strict=True):
        model.model_validate(item)
    assert (await app.request("GET", "pulls/1/merge")).status_code == 404
    await maintainer.merge(1)
    assert (await app.request("GET", "pulls/1/merge")).status_code == 204


async def test_a_pending_review_is_silent_until_it_is_submitted(github, repo, maintainer, outsider, pull):
    discarded = await maintainer.review(1, event=None, comments=[REMARK])
    path = f"pulls/1/reviews/{discarded['id']}"
    assert (await maintainer.request("POST", f"{path}/events", {"event": "APPROVE"})).status_code == 422
    assert (await outsider.request("DELETE", path)).status_code == 404
    await maintainer.call("DELETE", path)
    path = f"pulls/1/reviews/{(await maintainer.review(1, event=None, comments=[REMARK]))['id']}"
    await maintainer.call("PUT", path, {"body": "Draft"})
    await maintainer.call("POST", f"{path}/events", {"event": "COMMENT"})
    await maintainer.call("PUT", path, {"body": "Final"})
    submitted, edited = github.webhooks.deliveries(repo, "pull_request_review")
    assert submitted.payload["review"]["state"] == "commented"
    assert models.WebhookPullRequestReviewEdited.model_validate(edited.payload).changes.body.from_ == "Draft"
    assert len(github.webhooks.deliveries(repo, "pull_request_review_comment")) == 1
    assert (await maintainer.pull(1))["review_comments"] == 1
    assert (await outsider.request("PUT", path, {"body": "Mine"})).status_code == 403
    assert (await maintainer.request("DELETE", path)).status_code == 422
    assert (await maintainer.request("POST", f"{path}/events", {"event": "COMMENT"})).status_code == 422


async def test_issues_follow_a_renamed_or_deleted_label(github, repo, maintainer):
    await maintainer.open_issue("Crash", labels=["one", "two", "three"])
    assert (await github.person("triager", repo).request("DELETE", "labels/one")).status_code == 403
    assert (await maintainer.request("PATCH", "labels/one", {"new_name": "TWO"})).status_code == 422
    await maintainer.call("PATCH", "labels/one", {"new_name": "first"})
    await maintainer.call("DELETE", "labels/two")
    assert await maintainer.labels(1) == ["first", "three"]
    assert [(await maintainer.request("GET", f"labels/{n}")).status_code for n in ("one", "first")] == [
        404,
        200,
    ]
    await maintainer.call("DELETE", "issues/1/labels")
    assert await maintainer.labels(1) == []
    assert len(github.webhooks.deliveries(repo, "issues", "unlabeled")) == 3


async def test_without_a_token_only_public_data_is_read(repo, outsider, pull):
    for method, path, status in [
        ("GET", "", 200),
        ("GET", "pulls/1/reviews", 200),
        ("GET", "readme", 200),
        ("GET", "collaborators", 401),
        ("GET", "/user", 401),
        ("POST", "forks", 401),
    ]:
        assert (await outsider.request(method, path, headers=NO_TOKEN)).status_code == status, path
    assert (await outsider.request("GET", "", headers={"authorization": "Bearer wrong"})).status_code == 401
    repo.private = True
    assert (await outsider.request("GET", "readme", headers=NO_TOKEN)).status_code == 404
    found = await outsider.call(
        "GET", "/search/issues", params={"q": f"repo:{repo.full_name}"}, headers=NO_TOKEN
    )
    assert found["total_count"] == 0
