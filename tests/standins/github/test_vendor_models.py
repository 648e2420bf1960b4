"""githubkit, generated from GitHub's OpenAPI description, accepts what the stand-in answers."""

import base64

import pytest
from githubkit import AppAuthStrategy, GitHub
from githubkit_schemas.latest import models
from pydantic import TypeAdapter


def check(model, reply):
    assert reply
    TypeAdapter(model).validate_python(reply)


async def test_the_app_signs_in_with_its_key(github, repo, maintainer):
    await maintainer.open_issue("Something to deliver")
    auth = AppAuthStrategy(github.app_id, github.private_key)
    async with GitHub(auth, base_url=github.api_url, http_cache=False, trust_env=False) as client:
        apps = client.rest.apps
        assert (await apps.async_get_authenticated()).parsed_data.slug == "ozflow-standin"
        installation = (await apps.async_get_repo_installation("acme", repo.name)).parsed_data
        token = (await apps.async_create_installation_access_token(installation.id)).parsed_data
        newest = (await apps.async_list_webhook_deliveries()).parsed_data[0]
        delivery = (await apps.async_get_webhook_delivery(newest.id)).parsed_data
    assert token.permissions.contents == "write"
    assert (delivery.event, delivery.repository_id) == ("issues", repo.id)


async def test_repository_replies(app, maintainer, outsider, repo):
    head = repo.branch("main")
    content = {"message": "Add", "content": base64.b64encode(b"new").decode(), "branch": "side"}
    check(models.PublicUser, await maintainer.call("GET", "/user"))
    check(models.PublicUser, await app.call("GET", "/users/automation[bot]"))
    check(models.FullRepository, await app.call("GET", ""))
    check(models.FullRepository, await outsider.call("POST", "forks"))
    check(models.RepositoryCollaboratorPermission, await app.call("GET", "collaborators/outsider/permission"))
    check(models.BranchWithProtection, await app.call("GET", "branches/main"))
    check(models.GitRef, await app.call("POST", "git/refs", {"ref": "refs/heads/side", "sha": head}))
    check(models.FileCommit, await app.call("PUT", "contents/docs/new.md", content))
    check(models.ContentFile, await app.call("GET", "contents/docs/new.md", params={"ref": "side"}))
    check(list[models.ContentDirectoryItems], await app.call("GET", "contents/.github"))
    check(list[models.Label], await app.call("GET", "labels"))
    run = {
        "name": "review",
        "head_sha": head,
        "conclusion": "neutral",
        "output": {"title": "t", "summary": "s"},
    }
    check(models.CheckRun, await app.call("POST", "check-runs", run))


async def test_issue_replies(app, maintainer):
    check(models.Issue, await maintainer.open_issue("Crash", labels=["bug"], assignees=["oz-agent"]))
    check(models.IssueComment, await app.comment(1, "Looking"))
    check(models.Issue, await maintainer.edit(1, title="Crash on start"))
    labeled, assigned, renamed = await app.call("GET", "issues/1/events")
    check(models.LabeledIssueEvent, labeled)
    check(models.AssignedIssueEvent, assigned)
    check(models.RenamedIssueEvent, renamed)
    check(models.Issue, await maintainer.close(1, "not_planned"))


async def test_pull_request_replies(app, maintainer, pull):
    check(models.PullRequest, pull)
    check(models.Issue, await app.issue(1))
    reviewers = {"reviewers": ["collaborator"], "team_reviewers": ["maintainers"]}
    check(models.PullRequestSimple, await app.call("POST", "pulls/1/requested_reviewers", reviewers))
    check(models.PullRequestReviewRequest, await app.call("GET", "pulls/1/requested_reviewers"))
    check(list[models.DiffEntry], await app.files(1))
    check(list[models.Commit], await app.call("GET", "pulls/1/commits"))
    review = await app.review(1, "One remark", comments=[{"path": "numbers.txt", "line": 5, "body": "Why?"}])
    check(models.PullRequestReview, review)
    inline = await app.call("GET", f"pulls/1/reviews/{review['id']}/comments")
    check(list[models.ReviewComment], inline)
    check(models.PullRequestReviewComment, await maintainer.reply(1, inline[0]["id"], "Because"))
    check(models.PullRequestMergeResult, await maintainer.merge(1))
    check(models.PullRequest, await app.pull(1))


@pytest.mark.parametrize(
    ("event", "action", "model"),
    [
        ("issues", "opened", "WebhookIssuesOpened"),
        ("issues", "labeled", "WebhookIssuesLabeled"),
        ("issue_comment", "created", "WebhookIssueCommentCreated"),
        ("pull_request", "opened", "WebhookPullRequestOpened"),
        ("pull_request", "synchronize", "WebhookPullRequestSynchronize"),
        ("pull_request_review", "submitted", "WebhookPullRequestReviewSubmitted"),
        ("pull_request_review_comment", "created", "WebhookPullRequestReviewCommentCreated"),
        ("push", None, "WebhookPush"),
    ],
)
async def test_webhook_payloads(github, repo, maintainer, pull, event, action, model):
    await maintainer.open_issue("Crash", labels=["bug"])
    await maintainer.comment(2, "Again")
    await maintainer.review_comment(1, "Why?", "numbers.txt", 5)
    await maintainer.commit("topic", {"more.txt": "more"})
    check(getattr(models, model), github.webhooks.deliveries(repo, event, action)[-1].payload)
